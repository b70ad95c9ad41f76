# SPDX-License-Identifier: GPL-2.0-only
"""A set of guests, from its boot to its shutdown."""

import contextlib
import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from ..base.report import LabError, UsageError
from ..fabric import commands
from ..guests import cluster, options
from ..guests.crashes import Crash
from . import counters
from .errors import GuestFailed, is_expected
from .node import Node
from .process import Process, Word, as_words

__tracebackhide__ = is_expected


class Lab:
    """Guests with the options of `roce-lab run`. A with block boots them; lab[N] is a Node.

    They work in the folder, by default the current one, and have the programs on their PATH.
    """

    def __init__(self, *words: Word, folder: str | os.PathLike[str] = ".",
                 programs: Sequence[str | os.PathLike[str]] = ()) -> None:
        self.options = options.parse(as_words(words))
        self.folder = Path(folder).resolve()
        self.programs = [Path(program).absolute() for program in programs]
        self.nodes = [Node(self, index) for index in range(len(self.options.nics))]
        self.processes: list[Process] = []
        self._cluster: cluster.Cluster | None = None
        self._latest: cluster.Cluster | None = None     # the same, but it outlasts the shutdown
        self._logs = [bytearray() for _ in self.nodes]
        self._consoles = ["" for _ in self.nodes]   # as they were at the shutdown
        self._forgotten: str | None = None  # the last explanation that forget() has dropped
        self._crashes: list[Crash] = []
        self._expired = False
        self._stack = contextlib.ExitStack()
        self._lock = threading.RLock()  # guards _cluster and _stack against --timeout's thread

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.close()
        else:
            self.stop()

    def __getitem__(self, index: int) -> Node:
        return self.nodes[index]

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def running(self) -> bool:
        """Whether it has booted, and has not shut down."""
        return self._cluster is not None

    @property
    def cluster(self) -> cluster.Cluster:
        """The layer below, which is no part of the API."""
        if running := self._cluster:
            return running
        raise LabError("the lab has reached its --timeout" if self._expired else
                       "the lab is not running; use it in a with block, or call start()")

    def start(self) -> None:
        """Build what is missing, and boot."""
        if self.running:
            raise UsageError("the lab is running already")
        if not self.folder.is_dir():
            raise UsageError(f"{str(self.folder)!r} is not a folder")
        if missing := [str(path) for path in self.programs if not path.is_file()]:
            raise UsageError(f"the program {missing[0]!r} is not a file")
        if len({path.name for path in self.programs}) < len(self.programs):
            raise UsageError("two of the programs have the same name")
        self._logs = [bytearray() for _ in self.nodes]
        self._forgotten, self._expired = None, False
        self._cluster = self._latest = self._stack.enter_context(cluster.boot(
            self.options, self.folder, self.programs, [log.extend for log in self._logs]))
        self._crashes = []
        self._cluster.crashes.on_kept = self._crashes.append
        self._cluster.debuggers.announce()
        if self.options.timeout:
            timer = threading.Timer(self.options.timeout, self._expire)
            timer.daemon = True
            timer.start()
            self._stack.callback(timer.cancel)

    def _expire(self) -> None:
        with self._lock:
            if self.running:
                self._expired = True
                self._sync()
                self.close()

    def _sync(self) -> list[str]:
        return self.cluster.sync()

    def _troubles(self) -> list[str]:
        with self._lock:
            if self._cluster:
                return self._cluster.troubles()
            return [f"the lab was still running after {self.options.timeout} s"] * self._expired

    def check(self) -> None:
        """Raise GuestFailed if anything but a command has failed since the last check."""
        if troubles := self._troubles():
            raise GuestFailed("\n".join(troubles))

    def stop(self) -> None:
        """Let the guests write out their files, shut down, and check."""
        with self._lock:
            running = self._cluster
            try:
                troubles = (self._sync() if running else []) + self._troubles()
            finally:
                self.close()
        if troubles := troubles + (running.last_troubles if running else []):
            raise GuestFailed("\n".join(troubles))

    def close(self) -> None:
        """Shut down, whatever state the guests are in."""
        with self._lock, self._stack:
            self._consoles = self.consoles()
            self._cluster = None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Do what `roce-lab save` does. The lab runs on."""
        self.cluster.save(Path(folder).absolute())

    def switch(self, *words: Word) -> str:
        """Do what `roce-lab switch` does, and return what it prints."""
        return commands.run(self.cluster.switches, "switch", as_words(words))

    def switch_counters(self, switch: str | None = None, peer: str | None = None,
                        priority: int | None = None) -> dict[str, int]:
        """Return the switches' counters by name, summed over all that the arguments leave."""
        if not (switches := self.cluster.switches):
            raise UsageError("this lab has no switch; give it --fabric, or more than two nodes")
        return counters.of_switches(switches.show(), switch, peer, priority)

    def consoles(self) -> list[str]:
        """Return each node's console, also after the shutdown."""
        with self._lock:
            if self._cluster:
                return [node.console.text() for node in self._cluster.nodes]
            return self._consoles

    def explanations(self) -> list[str]:
        """Return the latest lines of --explain."""
        lines = self._latest.explanations if self._latest else []
        # The cluster keeps a limited number, so an index would not stay true.
        return list(itertools.takewhile(lambda line: line is not self._forgotten,
                                        reversed(lines)))[::-1]

    def crashes(self, fetch_gdb: bool = False) -> list[Crash]:
        """Return the crashes whose cores are kept. fetch_gdb allows a download for backtraces."""
        if self._latest and fetch_gdb:
            self._latest.crashes.complete()
        return list(self._crashes)

    def forget(self) -> None:
        """Drop the commands, crashes and explanations so far, which belong to an earlier test."""
        self.processes = []
        if self._latest:
            self._latest.crashes.forget()
        self._crashes.clear()
        if lines := self.explanations():
            self._forgotten = lines[-1]

    def logs(self) -> dict[str, str]:
        """Return what there is to read after a failure, by the name of a file to keep it in."""
        found = {"commands.txt": "".join(f"{process}\n" for process in self.processes),
                 "explain.txt": "".join(f"{line}\n" for line in self.explanations())}
        if crashes := self.crashes():
            found["crashes.txt"] = "".join(f"{each.report(whole=True)}\n" for each in crashes)
        for node, console, log in zip(self.nodes, self.consoles(), self._logs):
            found[f"{node.name}-console.txt"] = console
            found[f"{node.name}-qemu.txt"] = log.decode(errors="replace")
        return found
