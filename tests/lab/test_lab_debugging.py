# SPDX-License-Identifier: GPL-2.0-only
"""--gdb, the cores of crashed programs, and `roce-lab top`."""

import contextlib
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest

from lib.cluster import ROCE_LAB, SECONDS, Lab
from lib.lab_user import cases, roce_lab
from roce_lab.guests import core_sender, cores, crashes, gauges
from roce_lab.host import cache, debugger

NAME = ("--name", f"debugging-{os.getpid()}")
DRIVER = re.escape(str(debugger.checkout() / "drivers/roce_nic"))
CRASHER = """
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(void)
{
    struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
    struct ibv_cq *cq = ibv_create_cq(context, 4, NULL, NULL, 0);
    char *huge = mmap(NULL, 1L << 36, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    *huge = 1;
    return cq->context->ops.poll_cq(NULL, 1, NULL);
}
"""


@contextlib.contextmanager
def started(*words, **how):
    with subprocess.Popen([ROCE_LAB, *words], **{
            "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT,
            **how}) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_until(fd, pattern):
    text, deadline = "", time.monotonic() + SECONDS
    while not (found := re.search(pattern, text)):
        assert select.select([fd], [], [], max(0, deadline - time.monotonic()))[0], text
        assert (more := os.read(fd, 65536)), text
        text += more.decode(errors="replace")
    return found


def tell(gdb, commands, pattern):
    gdb.stdin.write(f"{commands}\n".encode())
    gdb.stdin.flush()
    return read_until(gdb.stdout.fileno(), pattern)


def succeed(*words, **how):
    done = roce_lab(*words, **how)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextlib.contextmanager
def up(*options, **how):
    debugger.tree()
    succeed("up", *NAME, "--timeout", str(SECONDS), *options, **how)
    try:
        yield
    finally:
        roce_lab("down", *NAME)


def test_gdb_follows_the_driver_through_a_migration_a_reboot_a_reload_and_a_save(tmp_path):
    hit = rf"#0 +rnic_probe \(.* at {DRIVER}/core/pci.c:\d+\n#1 .* in \w*pci\w*probe"
    with up("--nodes", "1", "--gdb", cwd=tmp_path), started("gdb", *NAME, "0") as gdb:
        tell(gdb, "set width 0\nprint rnic_pci_driver.name", '"roce_nic"')
        assert "has a debugger" in roce_lab("gdb", *NAME, "0").stderr
        assert "has a debugger" in roce_lab("migrate", *NAME, "0").stderr
        tell(gdb, "detach", "detached")
        succeed("fault", *NAME, "0", "reboot")
        succeed("migrate", *NAME, "0")
        succeed("save", *NAME, tmp_path / "saved")
        tell(gdb, "roce-attach\nbreak rnic_probe\ncontinue", "Continuing")
        with started("shell", *NAME, "0", "--", "sh", "-c", "rmmod roce_nic; modprobe roce_nic"):
            tell(gdb, "backtrace 2", hit)
            assert re.search("node0 +no answer", succeed("top", *NAME, "--interval", "1ms"))
            succeed("down", *NAME)
    assert list(tmp_path.glob("saved/parts-*/roce_nic.debug"))
    with up("--from", tmp_path / "saved", "--gdb"):
        assert "static int rnic_probe(" in succeed("gdb", *NAME, "0", "--", "-batch",
                                                   "-ex", "list rnic_probe")


def test_run_waits_for_gdb_and_reports_a_crash_with_its_core(tmp_path):
    debugger.tree()
    (tmp_path / "crasher.c").write_text(CRASHER)
    succeed("exec", "--", "gcc", "-g", "-o", "crasher", "crasher.c", "-libverbs", cwd=tmp_path)
    script = "cp crasher '/tmp/a\033[2J'; roce-fault qp 1 error; /tmp/a*"
    with started("run", "--nodes", "1", "--gdb", "--explain", "--share", ".:ro", "--junit", "j.xml",
                 "--timeout", str(SECONDS), "--", "sh", "-c", script, cwd=tmp_path) as run:
        port = read_until(run.stdout.fileno(), r"roce-lab gdb (\S+)\n")[1]
        assert re.search(rf"rnic_create_cq \(.* at {DRIVER}/rdma/cq.c:\d+", succeed(
            "gdb", port, "--", "-batch", "-ex", "break rnic_create_cq", "-ex", "continue"))
        said = run.stdout.read().decode()
        assert run.wait() == 128 + signal.SIGSEGV, said
    folder = re.search(r"the core of a\\x1b.* roce-lab gdb (\S+)\n", said)[1]
    assert "65536 MiB in all" in said and "\033" not in said
    failure = cases(tmp_path / "j.xml")["node0"]["failure"]
    for text in (said, failure):
        assert re.search(r"rnic_poll_cq .*/providers/roce_nic/poll.c:\d+\n.* main .*er.c:14", text)
    assert "[node0 explain] QP 1" in failure
    assert sorted(os.listdir(tmp_path)) == ["crasher", "crasher.c", "j.xml"]
    opened = succeed("gdb", folder, "--", "-batch", "-ex", "info sharedlibrary", cwd=tmp_path)
    file, number, line = re.search(r"/(providers/roce_nic/\S+):(\d+)\n\2\t(.*)", opened).groups()
    source = (cache.CHECKOUT / file).read_text().splitlines()
    assert line == source[int(number) - 1] and re.search("Yes .*libibverbs.so.1", opened)


def test_a_peers_failure_ends_neither_a_breakpoint_nor_the_copying_of_a_core(tmp_path):
    debugger.tree()
    crashes_big = "ibv_devinfo; exec perl -e '$x = q(x) x 2e7; kill SEGV, $$'"
    with started("run", "--gdb", "--grace", "0.1", "--timeout", str(SECONDS), "--on", "0",
                 crashes_big, "--on", "1", "until [ -e fail ]; do sleep 0.1; done; exit 7",
                 cwd=tmp_path) as run:
        port = read_until(run.stdout.fileno(), r"roce-lab gdb (\S+0)\n")[1]
        with started("gdb", port) as gdb:
            tell(gdb, "break rnic_query_device\ncontinue", "Breakpoint 1, ")
            (tmp_path / "fail").touch()
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(1)
            assert "rnic_query_device" in tell(gdb, "backtrace 1", "#0 .*")[0]
            tell(gdb, "delete\ncontinue", "Continuing")
            read_until(run.stdout.fileno(), "crashed: Segmentation fault")
            gdb.kill()
        said = run.stdout.read().decode()
        assert run.wait() == 7 and "is lost" not in said, said


def test_cores_are_kept_without_gdb_and_are_limited_in_number(monkeypatch):
    debugger.tree()
    monkeypatch.setattr(crashes, "LIMIT", 2)
    with Lab("--nodes", "1") as lab:
        lab[0].run("sh -c 'kill -ABRT $$' || true")
        monkeypatch.setattr(debugger, "is_cached", lambda: False)
        lab[0].run("for n in 1 2 3; do sh -c 'kill -SEGV $$' || true; done")
        reports = lab[0].guest.reports()
    assert sum("crashed" in line for line in reports) == 4
    assert sum("limit is 2" in line for line in reports) == 1
    first, second = lab.crashes()
    assert "kill" in first.backtrace
    assert first.backtrace.splitlines()[1] in lab.logs()["crashes.txt"]
    assert "the cache lacks gdb" in second.report() and (second.folder / "core").stat().st_size
    assert "kill" in lab.crashes(fetch_gdb=True)[1].backtrace


def test_the_plugin_keeps_the_core_of_a_test_that_fails(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nroce_lab_options = --nodes 1\n")
    (tmp_path / "test_a.py").write_text("def test_a(roce_lab): roce_lab[0].run('kill -SEGV $$')\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "roce_lab.pytest_plugin", "--junit-xml=j.xml"],
        cwd=tmp_path, capture_output=True, text=True, timeout=SECONDS,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})
    (core,) = tmp_path.glob("roce-lab-results/*/crash-*/core")
    for text in (done.stdout, (tmp_path / "j.xml").read_text(),
                 (core.parent.parent / "crashes.txt").read_text()):
        assert f"roce-lab gdb {core.parent}" in text and " in kill ()" in text


def piece(name, offset=0, data=b"x"):
    return core_sender.PIECE.pack(len(name), offset, len(data)) + name + data


@pytest.mark.parametrize("sent", [
    piece(b"/../../out"), piece(b"../out"), piece(b"backtrace.txt"), piece(b"/a\0b"), piece(b"/"),
    piece(b"core", cores.MAX_BYTES), piece(b"omitted"), b"\xff" * 16,
    piece(b"core") + piece(b"link", data=b"core\0/../../out"),
    b"".join(piece(b"/%d" % number) for number in range(core_sender.MAX_FILES + 1)),
], ids=range(10))
def test_a_guest_cannot_write_outside_the_folder_of_its_core_or_fill_it(sent, tmp_path):
    (tmp_path / "crash").mkdir()
    receiver = cores.Receiver(tmp_path / "crash")
    receiver(sent)
    assert receiver.error and os.listdir(tmp_path) == ["crash"]


def test_only_the_latest_cores_stay_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path))
    made = []
    for age in range(cores.KEPT + 2):
        made.append(cores.new_folder("a core"))
        os.utime(made[-1] / cache.STAMP, (age, age))
    assert set(tmp_path.glob("crash-*")) == set(made[2:])


def test_a_node_with_no_counters_has_no_driver():
    assert gauges.of_node("node0", "[bold]: 1\n", 0) == gauges.Reading("node0", "", "no driver")


@contextlib.contextmanager
def top_on_a_terminal(rows, columns):
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    before = termios.tcgetattr(theirs)
    with open(ours), open(theirs), started("top", *NAME, stdin=theirs, stdout=theirs, stderr=theirs,
                                           env={**os.environ, "TERM": "xterm"}) as top:
        read_until(ours, "node0")
        yield top, ours
        top.wait(SECONDS)
        assert termios.tcgetattr(theirs) == before


def test_top_shows_traffic_and_leaves_the_terminal_as_it_was(tmp_path):
    leaves = r"\x1b\[\?1049l"
    with up("--nic", "roce_nic,rxe,rxe", "--fabric", "lossless", cwd=tmp_path):
        assert "start it with --gdb" in roce_lab("gdb", *NAME, "0").stderr
        succeed("fault", *NAME, "2", "power", "off")
        with started("shell", *NAME, "0", "--", "ping", "-i", "0.05", "-s", "900", "node1") as ping:
            read_until(ping.stdout.fileno(), "bytes from")
            rows = {words[0]: words[1:] for line in succeed("top", *NAME).splitlines()
                    if (words := line.split())}
        for name, first in (("node0", 1), ("node1", 1), ("switch0:0", 2)):
            assert all(re.fullmatch(r"[\d.]+k", rate) for rate in rows[name][first:first + 2]), rows
        assert rows["node0"][3:5] == rows["node1"][3:5] == ["1", "0"] and rows["node2"][0] == "off"

        with top_on_a_terminal(6, 30) as (top, terminal):
            os.write(terminal, b" ")
            read_until(terminal, "switch0:2")
            os.write(terminal, b"q")
            read_until(terminal, leaves)
        assert top.returncode == 0
        with top_on_a_terminal(24, 80) as (top, terminal):
            top.send_signal(signal.SIGINT)
            read_until(terminal, leaves)
        with top_on_a_terminal(24, 80) as (top, terminal):
            succeed("down", *NAME)
            read_until(terminal, f"(?s){leaves}.*the lab has gone down")
        assert top.returncode == 0
