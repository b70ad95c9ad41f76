# SPDX-License-Identifier: GPL-2.0-only
"""A cable's end passes from one QEMU to another. No guest runs: the device's trace tells all."""

import contextlib
import itertools
import re
import shutil
import socket
import struct
import subprocess

import pytest

from lib.waiting import until
from roce_lab.artifacts import builds, qemu
from roce_lab.guests import qmp
from roce_lab.host import cache, trees

SECONDS = 60


class Machine:
    def __init__(self, stack, folder, name, *more, end=0):
        self._path, self._log = folder / f"{name}.qmp", folder / f"{name}.log"
        with (socket.create_server(str(self._path), family=socket.AF_UNIX) as monitor,
              open(self._log, "w") as log):
            self._process = stack.enter_context(subprocess.Popen(
                [cache.SCRIPTS / "roce-lab", "qemu", "--", "-machine", "q35", "-nodefaults",
                 "-m", "16", "-display", "none", "-trace", "roce_nic_*", "-mon", "qmp,mode=control",
                 "-chardev", f"socket,id=qmp,fd={monitor.fileno()},server=on,wait=off",
                 "-device", f"roce-nic,cable=cable,cable-end={end}", *more], cwd=folder,
                stdin=subprocess.DEVNULL, stderr=log, pass_fds=[monitor.fileno()]))
        stack.callback(self._process.kill)
        self.qmp("query-status")

    def qmp(self, command, **arguments):
        return qmp.execute(self._path, command, arguments)

    def await_status(self, status):
        until(lambda: self.qmp("query-status")["status"] == status)

    def migrate(self, uri):
        self.qmp("migrate", uri=uri)
        self.await_status("postmigrate")

    def quit(self):
        self._process.terminate()
        assert self._process.wait(SECONDS) == 0

    def traced(self, event):
        """Return the last word of each such event."""
        return re.findall(rf"roce_nic_{event} .*?(\d+)\D*\n", self._log.read_text())


@pytest.fixture
def stack(tmp_path):
    qemu.binary()
    (tmp_path / "cable").touch()
    with contextlib.ExitStack() as exits:
        yield exits


@pytest.mark.parametrize("stopped", [False, True], ids=["running", "stopped"])
def test_each_frame_reaches_one_qemu_of_a_migration(stack, tmp_path, stopped):
    lengths, sent = itertools.count(64), []

    def send():
        for length in itertools.islice(lengths, 20):
            client.sendall(struct.pack("!I", length) + bytes(length))
            sent.append(str(length))

    def send_and_await(*machines):
        send()
        until(lambda: sent[-1] in machines[-1].traced("receive"))
        assert [length for each in machines for length in each.traced("receive")] == sent

    wire = stack.enter_context(subprocess.Popen(
        [*trees.on_host(builds.wire()), "cable:cable", "stream:socket"], cwd=tmp_path,
        stdout=subprocess.PIPE))
    stack.callback(wire.terminate)
    assert wire.stdout.readline() == b"ready\n"
    client = stack.enter_context(socket.socket(socket.AF_UNIX))
    client.connect(str(tmp_path / "socket"))

    old = Machine(stack, tmp_path, "old")
    new = Machine(stack, tmp_path, "new", "-S", "-incoming", "unix:migration")
    old.migrate("file:unused")
    send()
    old.qmp("cont")
    send_and_await(old)

    if stopped:
        old.qmp("stop")
    send()
    old.migrate("unix:migration")
    send()
    new.await_status("paused")
    if stopped:
        new.qmp("cont")
        send_and_await(old, new)
    old.quit()
    send()
    new.qmp("cont")
    send_and_await(old, new)


@pytest.mark.parametrize("fresh", [False, True], ids=["copied", "fresh"])
def test_restored_ends_keep_their_link_until_one_leaves(stack, tmp_path, fresh):
    saved = [Machine(stack, tmp_path, f"saved{end}", "-S", end=end) for end in (0, 1)]
    for end, machine in enumerate(saved):
        machine.migrate(f"file:state{end}")
    shutil.copy(tmp_path / "cable", tmp_path / "copy")
    for machine in saved:
        machine.quit()
    (tmp_path / "cable").write_bytes(b"" if fresh else (tmp_path / "copy").read_bytes())

    ends = [Machine(stack, tmp_path, f"end{end}", "-S", "-incoming", f"file:state{end}", end=end)
            for end in (0, 1)]
    for machine in ends:
        until(lambda: machine.qmp("query-migrate").get("status") == "completed")
        machine.qmp("cont")
    ends[0].migrate("file:unused")
    assert [machine.traced("link") for machine in ends] == [[], []]
    ends[0].quit()
    until(lambda: ends[1].traced("link") == ["0"])
