# SPDX-License-Identifier: GPL-2.0-only
"""Writes gzip on every core. A gzip file may be a series of members, which readers join."""

import collections
import contextlib
import gzip
import io
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

LEVEL = 4
MEMBER_BYTES = 4 << 20


class _Members(io.RawIOBase):
    def __init__(self, file: BinaryIO, pool: ThreadPoolExecutor, backlog: int) -> None:
        self._file = file
        self._pool = pool
        self._backlog = backlog
        self._pending: collections.deque[Future[bytes]] = collections.deque()
        self._buffer = bytearray()
        self._taken = 0

    def tell(self) -> int:
        return self._taken + len(self._buffer)

    def write(self, data: "ReadableBuffer") -> int:
        self._buffer.extend(memoryview(data))
        if len(self._buffer) >= MEMBER_BYTES:
            self.end_member(self._backlog)
        return memoryview(data).nbytes

    def end_member(self, backlog: int) -> None:
        """Start to compress what has been written, and wait until at most so many are left."""
        member, self._buffer = self._buffer, bytearray()
        self._taken += len(member)
        self._pending.append(self._pool.submit(gzip.compress, member, LEVEL, mtime=0))
        while len(self._pending) > backlog:
            self._file.write(self._pending.popleft().result())


@contextlib.contextmanager
def into(file: BinaryIO) -> Iterator[io.RawIOBase]:
    """Yield a stream whose data is in the file, compressed, when the block has ended."""
    cores = min(len(os.sched_getaffinity(0)), 8)    # no more than one writer can keep busy
    with ThreadPoolExecutor(cores) as pool:
        members = _Members(file, pool, 2 * cores)
        yield members
        members.end_member(0)
