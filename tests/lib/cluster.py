# SPDX-License-Identifier: GPL-2.0-only
"""What a test uses to boot guests and run commands in them.

    @on("", "--nic roce_nic,rxe")       # once for each set of lab options
    def test_pingpong(lab):
        server = lab[0].start("ibv_rc_pingpong -g $ROCE_GID")
        lab[0].wait_for_tcp(18515)
        lab[1].run(f"ibv_rc_pingpong -g $ROCE_GID {lab[0].address}")
        assert "1000 iters" in server.wait().stdout

Tests with the same options share one cluster, so each puts back what it changes.
"""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from roce_lab.artifacts import builds
from roce_lab.guests import cluster, initramfs, options, qmp
from roce_lab.host import cache

# Limits on a hang, far above what anything needs on a slow and busy host.
SECONDS = 180
KILL_SECONDS = 30
ROCE_LAB = cache.SCRIPTS / "roce-lab"

booted = []     # every Lab that is running, for the runner to check after each test
forbidden = False   # under `make check`


@dataclass
class Result:
    """How a command ended."""

    status: int
    stdout: str
    stderr: str


class Process:
    """A command that has been started in a guest. It is killed when its test ends."""

    def __init__(self, node, command):
        self._name = f"{node.name}: {command if isinstance(command, str) else shlex.join(command)}"
        self._stdout, self._stderr = bytearray(), bytearray()
        argv = ["sh", "-ec", command] if isinstance(command, str) else command
        self._command = node.guest.agent.spawn(argv, self._stdout.extend, self._stderr.extend)

    @property
    def stdout(self):
        """What it has printed so far."""
        return self._stdout.decode(errors="replace")

    @property
    def stderr(self):
        return self._stderr.decode(errors="replace")

    @property
    def running(self):
        return self._command.status is None

    def __str__(self):
        state = "still running" if self.running else f"status {self._command.status}"
        return f"{self._name}\n({state})\n{self.stdout[-4000:]}{self.stderr[-4000:]}"

    def wait(self, timeout=SECONDS, check=True):
        """Return its Result. The test fails on a timeout, or if check and the status is not 0."""
        __tracebackhide__ = True
        status = self._command.wait(timeout)
        if status is None:
            pytest.fail(f"no end after {timeout} s: {self}")
        if self._command.lost:
            pytest.fail(f"the guest stopped during {self}")
        if check and status:
            pytest.fail(str(self))
        return Result(status, self.stdout, self.stderr)

    def _wait_for(self, has_come, what):
        __tracebackhide__ = True
        deadline = time.monotonic() + SECONDS
        while True:
            last_look = not self.running or time.monotonic() > deadline
            if has_come():
                return
            if last_look:
                pytest.fail(f"{what} never came from {self}")
            self._command.wait(0.02)

    def wait_for_output(self, text):
        """Wait until it has printed the text. A C program may need `stdbuf -oL` in front."""
        __tracebackhide__ = True
        self._wait_for(lambda: text in self.stdout or text in self.stderr, repr(text))

    def wait_for_more(self, pattern, count=1):
        """Wait until it has printed so many more matches than it has so far."""
        __tracebackhide__ = True
        enough = len(re.findall(pattern, self.stdout)) + count
        self._wait_for(lambda: len(re.findall(pattern, self.stdout)) >= enough, f"more {pattern!r}")

    def send_signal(self, number):
        """Signal it and its children."""
        self._command.signal(number)

    def kill(self, number=signal.SIGKILL):
        """Signal it and its children, and return its Result."""
        __tracebackhide__ = True
        self._command.signal(number)
        return self.wait(KILL_SECONDS, check=False)


class Node:
    """One guest. A command is a script for `sh -e`, or a list of words."""

    def __init__(self, lab, index):
        self.guest = lab.cluster.nodes[index]
        self.name = self.guest.name
        self.nic = lab.cluster.options.nics[index]
        self.address = initramfs.address(index)
        self._lab = lab
        self._index = index

    def start(self, command):
        """Start a command in the background, and return its Process."""
        process = Process(self, command)
        self._lab.processes.append(process)
        return process

    def run(self, command, timeout=SECONDS, check=True):
        """Run a command to its end, and return its Result."""
        __tracebackhide__ = True
        return self.start(command).wait(timeout, check)

    def env(self, name):
        """Return the present value of a variable such as ROCE_DEV."""
        return self.run(f'printf %s "${name}"').stdout

    def wait_until(self, condition):
        """Wait until a line of shell succeeds."""
        __tracebackhide__ = True
        self.run(f"until {condition}; do sleep 0.05; done")

    def wait_for_tcp(self, port):
        """Wait until something listens on a TCP port."""
        self.wait_until(f"grep -qE ':{port:04X} 0+:0000 0A' /proc/net/tcp /proc/net/tcp6")

    def wait_for_rdma_cm(self):
        """Wait until something listens through rdma_cm."""
        self.wait_until("rdma resource show cm_id | grep -q LISTEN")

    def console(self):
        """Return what the kernel has printed at the level of a warning or above."""
        return self.guest.console.text()

    def qmp(self, command, **arguments):
        """Run a QEMU monitor command and return its answer. The NIC's id is "nic"."""
        return qmp.execute(self.guest.qmp, command, arguments)

    def fault(self, *words):
        """Do what `roce-lab fault` does. For "status", return the faults in force."""
        output = self._lab.cluster.slots[self._index].inject([str(word) for word in words])
        return json.loads(output) if output else None


class Lab:
    """A cluster; lab[N] is a Node. `with Lab("--pcap", path) as lab:` boots a private one."""

    def __init__(self, *words):
        self.options = options.parse([os.fspath(word) for word in words])
        self.processes = []
        self.logs = [bytearray() for _ in self.options.nics]

    def __enter__(self):
        if forbidden:
            pytest.fail("this test needs a guest, so it is not for `make check`", pytrace=False)
        with contextlib.ExitStack() as stack:
            # The guests' working directory, at the same path on the host.
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="roce-")))
            stack.callback(self._show_logs)
            self.cluster = stack.enter_context(cluster.boot(
                self.options, self.folder, builds.test_programs(),
                [log.extend for log in self.logs]))
            self._stack = stack.pop_all()
        self.nodes = [Node(self, index) for index in range(len(self.options.nics))]
        booted.append(self)
        return self

    def __exit__(self, *_):
        __tracebackhide__ = True
        troubles = self.cluster.troubles()
        self.close()
        troubles += self.cluster.last_troubles
        if troubles:
            pytest.fail("\n".join(troubles), pytrace=False)

    def __getitem__(self, index):
        return self.nodes[index]

    def close(self):
        """Shut down, whatever state the guests are in."""
        booted.remove(self)
        self._stack.close()

    def _show_logs(self):
        for index, log in enumerate(self.logs):
            for line in log.decode(errors="replace").splitlines()[-40:]:
                print(f"[node{index} qemu] {line}")

    @property
    def wire_counts(self):
        """After shutdown, roce-wire's counts: frames, lost, corrupted, reordered, duplicated."""
        pairs = (item.split("=") for item in self.cluster.wire_counts.split())
        return {name: int(count) for name, count in pairs}


def on(*option_sets):
    """Run a test once for each string of lab options. Without this, `lab` has the defaults."""
    return pytest.mark.parametrize("lab", option_sets, indirect=True, ids=[
        "-".join(word.lstrip("-") for word in shlex.split(text)) or "default"
        for text in option_sets])


def tshark(capture, *arguments):
    """Return what tshark prints for a capture."""
    # These take short or random payloads, Soft-RoCE's too, for broken messages of their protocols.
    no_guesses = [f"--disable-heuristic={name}"
                  for name in ("rpcrdma_infiniband", "eth_over_ib", "mellanox_eoib")]
    with open(capture, "rb") as frames:
        done = subprocess.run([ROCE_LAB, "exec", "--tools", "--", "tshark", "-n", "-r", "-",
                               *no_guesses, *arguments], stdin=frames, capture_output=True,
                              text=True, timeout=SECONDS)
    assert done.returncode == 0, done.stderr
    return done.stdout
