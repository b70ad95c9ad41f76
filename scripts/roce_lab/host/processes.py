# SPDX-License-Identifier: GPL-2.0-only
"""Host processes and folders that cannot outlive the lab, however it ends."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..base.output import Sink
from . import sandbox, trees

GRACE_SECONDS = 10


@contextlib.contextmanager
def scratch_folder(within: Path = Path("/dev/shm")) -> Iterator[Path]:
    """Yield a private folder, by default in memory."""
    folder = tempfile.mkdtemp(prefix="roce-lab-", dir=within)
    # This shell's input ends when this process does, even by SIGKILL.
    with subprocess.Popen(["sh", "-c", 'trap "" INT TERM HUP; read -r _; rm -rf -- "$0"', folder],
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, start_new_session=True):
        yield Path(folder)


class Service:
    """A program in the tree, with no network. The kernel kills it if the starting thread ends."""

    def __init__(self, argv: Sequence[str | Path], binds: Mapping[Path, Path], output: Sink,
                 fds: Sequence[int] = (), readonly: Mapping[Path, Path] | None = None,
                 cwd: Path = Path("/")) -> None:
        reader, writer = os.pipe()
        with open(reader, "rb") as info:
            try:
                self._process = subprocess.Popen(
                    sandbox.command(trees.base(), argv, binds=binds, readonly=readonly, cwd=cwd,
                                    flags=["--info-fd", str(writer)]),
                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                    pass_fds=[writer, *fds], start_new_session=True)
            finally:
                os.close(writer)
            # bubblewrap passes no signal on, so the program's own id is needed.
            self._pid: int | None = json.loads(info.read() or "{}").get("child-pid")
        self._reader = threading.Thread(target=self._read, args=[output], daemon=True)
        self._reader.start()

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, interruption: object, *_: object) -> None:
        self.stop()
        # Its last lines may be waiting for a slow reader.
        self._reader.join(GRACE_SECONDS if interruption else None)

    def _read(self, output: Sink) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            for line in stream:
                output(line)

    def running(self) -> bool:
        """Return whether the program has yet to end."""
        return self._process.poll() is None

    def stop(self, patience: float | None = GRACE_SECONDS) -> int:
        """End the program, by force after so many seconds, and return its status."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self._pid and self.running():
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.kill(self._pid, number)
                    self._process.wait(patience)
        return self._process.wait()
