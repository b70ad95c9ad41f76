# SPDX-License-Identifier: GPL-2.0-only
"""One guest of a lab."""

import contextlib
import json
import signal
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..base.report import UsageError
from ..fabric import live
from ..guests import layout, qmp
from ..guests.node import Node as Guest
from . import counters
from .errors import CommandFailed, is_expected
from .process import SECONDS, CommandLine, Process, Result, Word, as_words

if TYPE_CHECKING:
    from .lab import Lab

__tracebackhide__ = is_expected

# Each try takes an emulated CPU from the work that is awaited, so the pauses grow to half a second.
_POLL = """roce_ms=50; until {}
do sleep $((roce_ms))e-3; roce_ms=$((roce_ms < 333 ? roce_ms * 3 / 2 : 500)); done"""


def _port(number: int) -> int:
    if not isinstance(number, int) or not 0 < number < 1 << 16:
        raise UsageError(f"{number!r} is not a port's number, from 1 to 65535")
    return number


class Node:
    """One guest. A command is a script for `sh -e`, or a list of words."""

    def __init__(self, lab: "Lab", index: int) -> None:
        self.name = f"node{index}"
        self.nic = lab.options.nics[index]
        self.addresses = [str(live.address(lab.options.fabric, index, each.number).ip)
                          for each in layout.interfaces(lab.options)]
        self.address = self.addresses[0]
        self._lab = lab
        self._index = index

    def __repr__(self) -> str:
        return f"<{self.name}: {self.nic} at {self.address}>"

    @property
    def guest(self) -> Guest:
        """The layer below, which is no part of the API."""
        return self._lab.cluster.nodes[self._index]

    def start(self, command: CommandLine) -> Process:
        """Start a command in the background."""
        process = Process(self, command)
        self._lab.processes.append(process)
        return process

    @contextlib.contextmanager
    def _during(self, command: CommandLine) -> Iterator[Process]:
        """The caller gets no Process, and so could not end one that is left running."""
        process = self.start(command)
        try:
            yield process
        finally:
            if process.running:
                process.send_signal(signal.SIGKILL)

    def run(self, command: CommandLine, timeout: float | None = SECONDS,
            check: bool = True) -> Result:
        """Run a command to its end, or kill it at the timeout."""
        with self._during(command) as process:
            return process.wait(timeout, check)

    def env(self, name: str) -> str:
        """Return the present value of a variable such as ROCE_DEV, or "" if it is not set."""
        if not (name.isascii() and name.isidentifier()):
            raise UsageError(f"{name!r} is not a variable's name")
        return self.run(f'printf %s "${name}"').stdout

    def _poll(self, condition: str, what: str, process: Process | None,
              timeout: float | None) -> None:
        with self._during(_POLL.format(condition)) as poll:
            try:
                if process:
                    process.wait_for(lambda: not poll.running, what, timeout)
            except CommandFailed:
                # It may have met the condition just before it ended.
                if self.run(f"if {condition}\nthen exit 0; fi; exit 1", timeout, False).status:
                    raise
            else:
                poll.wait(timeout)

    def wait_until(self, condition: str, process: Process | None = None,
                   timeout: float | None = SECONDS) -> None:
        """Wait until a line of shell succeeds. If the process ends first, raise CommandFailed."""
        self._poll(condition, f"success of {condition!r}", process, timeout)

    def wait_for_tcp(self, port: int, process: Process | None = None,
                     timeout: float | None = SECONDS) -> None:
        """Wait until something listens on a TCP port."""
        self._poll(f"grep -qsE ':{_port(port):04X} 0+:0000 0A' /proc/net/tcp /proc/net/tcp6",
                   f"a listener on TCP port {port}", process, timeout)

    def wait_for_rdma_cm(self, port: int | None = None, process: Process | None = None,
                         timeout: float | None = SECONDS) -> None:
        """Wait until something listens through rdma_cm, on this port or on any."""
        place = "" if port is None else f".* src-addr [^ ]*:{_port(port)}( |$)"
        self._poll(f"rdma resource show cm_id | grep -qE 'LISTEN{place}'",
                   "a listener on rdma_cm" + (f" port {port}" if port else ""), process, timeout)

    def fault(self, *words: Word) -> Any:
        """Do what `roce-lab fault` does. For "status", return the faults in force as a dict."""
        output = self._lab.cluster.fault(self._index, as_words(words))
        return json.loads(output) if output.startswith("{") else output or None

    def migrate(self) -> float:
        """Do what `roce-lab migrate` does, and return for how many seconds the node stood still."""
        return self._lab.cluster.migrate(self._index)

    def counters(self, interface: int = 0) -> dict[str, int]:
        """Return the counters of an interface's RDMA device and of its Ethernet port, by name."""
        if not isinstance(interface, int) or not 0 <= interface < len(self.addresses):
            raise UsageError(f"there is no interface {interface!r}; give a number from 0 to "
                             f"{len(self.addresses) - 1}")
        # Not among the lab's processes, where its output would bury the test's own.
        return counters.of_node(Process(self, counters.script(interface)).wait().stdout)

    def console(self) -> str:
        """Return what the kernel has printed at the level of a warning or above."""
        return self._lab.consoles()[self._index]

    def qmp(self, command: str, **arguments: object) -> Any:
        """Run a QEMU monitor command and return its answer. The cards are "nic", "nic1"..."""
        return qmp.execute(self.guest.qmp, command, arguments)
