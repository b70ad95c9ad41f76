# SPDX-License-Identifier: GPL-2.0-only
"""Host processes and folders that cannot outlive the lab, however it ends."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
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
    """A program in the tree, with no network. The kernel kills it if this process ends."""

    def __init__(self, argv: Sequence[str | Path], binds: Mapping[Path, Path], output: Sink,
                 fds: Sequence[int] = (), readonly: Mapping[Path, Path] | None = None,
                 cwd: Path = Path("/"),
                 ended: Callable[["Service"], None] = lambda _: None) -> None:
        """ended is called after the program's last output."""
        reader, writer = os.pipe()
        started: queue.SimpleQueue[subprocess.Popen[bytes] | Exception] = queue.SimpleQueue()

        # The kernel kills it when the thread that started it ends, so that one stays.
        def attend(line: list[str]) -> None:
            try:
                process = subprocess.Popen(
                    line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT, pass_fds=[writer, *fds], start_new_session=True)
            except Exception as error:
                started.put(error)
                return
            started.put(process)
            with process:
                for text in process.stdout or ():
                    output(text)
            ended(self)

        with open(reader, "rb") as info:
            with open(writer, "wb"):
                self._attendant = threading.Thread(target=attend, daemon=True, args=[
                    sandbox.command(trees.base(), argv, binds=binds, readonly=readonly, cwd=cwd,
                                    flags=["--info-fd", str(writer)])])
                self._attendant.start()
                if isinstance(process := started.get(), Exception):
                    raise process
            self._process = process
            # bubblewrap passes no signal on, so the program's own id is needed.
            self._pid: int | None = json.loads(info.read() or "{}").get("child-pid")

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, interruption: object, *_: object) -> None:
        self.stop()
        # Its last lines may be waiting for a slow reader.
        self._attendant.join(GRACE_SECONDS if interruption else None)

    def running(self) -> bool:
        """Return whether the program has yet to end."""
        return self._process.poll() is None

    def _signal(self, number: int) -> None:
        if self._pid and self.running():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def ask_to_stop(self) -> None:
        """Begin what stop() does, so that several programs can end side by side."""
        self._signal(signal.SIGTERM)

    def kill(self) -> int:
        """End the program at once, and return its status."""
        self._signal(signal.SIGKILL)
        return self._process.wait()

    def stop(self, patience: float | None = GRACE_SECONDS) -> int:
        """End the program, by force after so many seconds, and return its status."""
        self.ask_to_stop()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        return self.kill()
