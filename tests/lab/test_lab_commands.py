# SPDX-License-Identifier: GPL-2.0-only
"""run, up, shell and down as a user types them. These use Soft-RoCE, to test the lab alone."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from scapy.layers.inet import ICMP
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader

from lib.cluster import ROCE_LAB
from lib.lab_user import SECONDS, cases, failures, lines_of, read_slowly, roce_lab
from roce_lab.cli.client import FAULT, address
from roce_lab.host import cache

ONE = ("--nic", "rxe", "--nodes", "1")
TWO = ("--nic", "rxe")
WARN = "echo 'WARNING: CPU: 0 PID: 1 at a test' >/dev/kmsg"
POWER_OFF = "syscall(169, 0xfee1dead, 0x28121969, 0x4321fedc, 0)"   # reboot(2)


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_run_passes_its_words_and_folder_exactly_and_a_failure_back(tmp_path):
    folder = tmp_path / "it's a, \"$folder\" é"
    folder.mkdir()
    words = ["two words", "", "'", '"', "$HOME", "*", "a\\b;c", "--nodes", "--", "é"]
    script = """
        nproc; grep MemTotal /proc/meminfo; ls /sys/class/iommu
        printf "<%s>\\n" "$@"; pwd >from$ROCE_NODE; echo aside >&2; printf unfinished
        [ $ROCE_NODE = 0 ] || exit 42
        roce-barrier 2>/dev/null || touch freed"""
    done = roce_lab("run", *TWO, "--cpus", "2", "--memory", "600M", "--iommu", "--junit", "j.xml",
                    "--grace", str(SECONDS), "--", "sh", "-c", script, "sh", *words, cwd=folder)
    assert done.returncode == 42, done.stderr
    assert "node1's command ended with status 42" in done.stderr
    assert (folder / "freed").exists()
    assert failures(folder / "j.xml") == {"node1": "node1's command ended with status 42"}
    assert all(line.startswith("[node") for line in done.stdout.splitlines())
    for node in (0, 1):
        cpus, memory, iommu, *rest = lines_of(node, done.stdout)
        assert (cpus, iommu) == ("2", "dmar0")
        assert 450 < int(memory.split()[1]) // 1024 <= 600
        assert rest == [f"<{word}>" for word in words] + ["unfinished"]
        assert lines_of(node, done.stderr) == ["aside"]
        assert (folder / f"from{node}").read_text() == f"{folder}\n"
        case = cases(folder / "j.xml")[f"node{node}"]
        assert case["system-out"].splitlines() == lines_of(node, done.stdout)
        assert case["system-err"] == "aside\n"


def test_a_kernel_warning_fails_a_run_whose_commands_pass_and_loss_is_counted(tmp_path):
    done = roce_lab("run", *TWO, "--loss", "1", "--junit", tmp_path / "j.xml", "--", "sh", "-c",
                    f"{WARN}; ! ping -c 1 -W 1 node$((1 - ROCE_NODE)) && roce-barrier")
    assert done.returncode == 1
    assert "at a test" in done.stderr
    ((name, text),) = failures(tmp_path / "j.xml").items()
    assert name == "lab" and "at a test" in text
    frames, lost = map(int, re.search(r"frames=(\d+) lost=(\d+)", done.stderr).groups())
    assert frames == lost > 0


def test_a_panic_ends_the_run_on_every_node(tmp_path):
    done = roce_lab("run", *TWO, "--junit", tmp_path / "j.xml", "--", "sh", "-c",
                    "[ $ROCE_NODE = 0 ] || echo c >/proc/sysrq-trigger; sleep infinity")
    assert done.returncode == 1
    assert "node1's kernel reported a bug" in done.stderr and "Kernel panic" in done.stderr
    assert list(failures(tmp_path / "j.xml")) == ["node0", "node1", "lab"]


def test_powering_off_amid_output_is_no_kernel_bug():
    done = roce_lab("run", *ONE, "--timeout", str(SECONDS), "--", "sh", "-c", f"""
        while :; do echo busy; done &
        perl -e '{POWER_OFF}'""")
    assert done.returncode == 1
    assert "node0 stopped unexpectedly" in done.stderr and "Power down" in done.stderr
    assert "Kernel panic" not in done.stderr


def test_the_first_failure_ends_the_others_and_gives_the_status(tmp_path):
    done = roce_lab("run", "--nic", "rxe,rxe,rxe", "--grace", "5", "--junit", "j.xml", "--",
                    "sh", "-c", """
        trap 'echo last words' TERM
        roce-barrier
        [ $ROCE_NODE != 2 ] || exit 7
        roce-barrier || [ $ROCE_NODE = 1 ] || exit 3
        while :; do sleep 0.1; done""", cwd=tmp_path)
    assert done.returncode == 7, done.stderr
    assert lines_of(1, done.stdout) == ["last words"]
    assert failures(tmp_path / "j.xml") == {
        "node0": "node0's command ended with status 3",
        "node1": "node1's command was ended 5 s after node2's had failed",
        "node2": "node2's command ended with status 7"}


def test_memory_that_runs_out_and_a_crash_are_named_and_no_output_or_mapping_is_lost(tmp_path):
    script = """
        sh -c 'kill -SEGV $$' & wait
        tail /dev/zero
        echo 0000 >mapped; mkfifo /tmp/written
        python3 -Sc 'if True:
            import mmap, os, signal
            pages = mmap.mmap(os.open("mapped", os.O_RDWR), 4)
            pages[:] = b"kept"
            open("/tmp/written", "w").close()
            signal.pause()' &
        cat /tmp/written
        seq 30000"""
    with open(tmp_path / "said", "w+") as errors:
        status, printed = read_slowly(
            [ROCE_LAB, "run", *ONE, "--memory", "256M", "--timeout", str(SECONDS), "--junit",
             "j.xml", "--", "sh", "-c", script], cwd=tmp_path, stderr=errors)
    said = (tmp_path / "said").read_text()
    assert status == 1 and "bug" not in said, said
    (crash,) = re.findall(r"on node0, sh \(process \d+\) crashed: Segmentation fault", said)
    (memory,) = re.findall(r"node0 ran out of memory, .* killed tail .* 256M with --memory", said)
    assert failures(tmp_path / "j.xml") == {"lab": memory}
    assert crash in cases(tmp_path / "j.xml")["lab"]["system-err"]
    assert lines_of(0, printed.decode()) == [str(number) for number in range(1, 30001)]
    assert (tmp_path / "mapped").read_text() == "kept\n"


def test_output_that_cannot_be_written_ends_the_run_with_its_cause(tmp_path):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([ROCE_LAB, "run", *ONE, "--junit", "j.xml", "--", "yes"], stdout=full,
                              stderr=subprocess.PIPE, text=True, cwd=tmp_path, timeout=SECONDS)
    cause = "cannot write to standard output: No space left on device"
    assert done.returncode == 1 and done.stderr.count(cause) == 1
    assert failures(tmp_path / "j.xml")["lab"] == cause


def test_a_timeout_ends_the_run():
    done = roce_lab("run", *ONE, "--timeout", "1", "--", "sleep", "infinity")
    assert done.returncode == 124
    assert "still running after 1 s" in done.stderr


@pytest.mark.parametrize("number, joined", [
    (signal.SIGINT, ("--fabric", "pfc")), (signal.SIGKILL, ())], ids=["SIGINT", "SIGKILL"])
def test_a_signal_leaves_nothing_behind(number, joined, tmp_path):
    with subprocess.Popen([ROCE_LAB, "run", *ONE, "--timeout", str(SECONDS), "--pcap", "a b.pcap",
                           "--junit", "j.xml", *joined,
                           "--", "sh", "-c", "echo up; sleep infinity"], cwd=tmp_path,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as lab:
        try:
            assert lab.stdout.readline() == "[node0] up\n", lab.stderr.read()
            processes = {pid: Path(f"/proc/{pid}/cmdline").read_text()
                         for pid in descendants(lab.pid)}
            (qemu,) = [pid for pid, line in processes.items()
                       if re.match(r"[^\0]*qemu-system", line)]
            assert os.readlink(f"/proc/{qemu}/ns/net") != os.readlink("/proc/self/ns/net")
        finally:
            lab.send_signal(number)
        assert "Traceback" not in lab.stderr.read()
    assert lab.returncode in (128 + number, -number)
    (folder,) = set(re.findall(r"/dev/shm/roce-lab-\w+", "".join(processes.values())))
    deadline = time.monotonic() + SECONDS
    while left := [line for pid, line in processes.items() if alive(pid)]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)
    assert not os.path.exists(folder)
    assert list(failures(tmp_path / "j.xml")) == ["node0", "lab"]


def test_a_pipe_shows_frames_as_they_pass_and_its_reader_may_leave(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = """
        ping -c 1 -W 60 node$((1 - ROCE_NODE))
        until [ -e left ]; do sleep 0.1; done
        ping -c 1 -W 60 node$((1 - ROCE_NODE))
        roce-barrier"""
    with subprocess.Popen([ROCE_LAB, "run", *TWO, "--timeout", str(SECONDS), "--pcap", "pipe",
                           "--", "sh", "-ec", script], cwd=tmp_path, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as lab:
        try:
            assert any("waiting for a reader" in line for line in lab.stderr)
            # A plain open would wait for ever if the wire failed to start.
            with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
                assert select.select([pipe], [], [], SECONDS)[0]
                os.set_blocking(pipe.fileno(), True)
                assert any(ICMP in Ether(frame) for frame, _ in RawPcapReader(pipe))
            (tmp_path / "left").touch()
            said = lab.communicate(timeout=SECONDS)[1]
        finally:
            lab.terminate()
    assert lab.returncode == 0, said
    assert "Broken pipe" in said


def test_a_switch_takes_soft_roce_loss_and_commands_from_a_guest():
    done = roce_lab("run", *TWO, "--fabric", "lossless", "--loss", "0.2", "--", "sh", "-ec", """
        roce-switch set hosts=$ROCE_NODE ecn=$((4 + ROCE_NODE))
        until ping -c 50 -i 0.01 -W 1 node$((1 - ROCE_NODE)) >/dev/null; do :; done
        roce-barrier
        roce-switch show""")
    assert done.returncode == 0, done.stderr
    assert re.findall(r"(node\d) +(\d) +ecn", "\n".join(lines_of(0, done.stdout))) == [
        ("node0", "4"), ("node1", "5")]
    frames, lost = map(int, re.search(r"frames=(\d+) lost=(\d+)", done.stderr).groups())
    assert frames > lost > 0


@contextlib.contextmanager
def lab_up(label, *options):
    name = ("--name", f"test-{os.getpid()}-{label}")
    try:
        done = roce_lab("up", *name, *ONE, *options, "--timeout", str(SECONDS))
        assert done.returncode == 0, done.stderr
        yield name
    finally:
        roce_lab("down", *name)


def check_that_a_terminal_takes_ctrl_c(name):
    ours, theirs = pty.openpty()

    def expect(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], SECONDS)[0], seen
            seen += os.read(ours, 4096)

    with open(ours, "wb", 0) as keys, open(theirs, "wb", 0):
        shell = subprocess.Popen([ROCE_LAB, "shell", *name, "0"], stdin=theirs, stdout=theirs)
        expect(b"root@node0")
        keys.write(b"sh -c 'echo $((6 * 7)) on $(tty); exec sleep infinity'\r")
        expect(b"42 on /dev/pts/")
        keys.write(b"\x03")
        expect(b"root@node0")
        keys.write(b"exit 5\r")
        assert shell.wait(SECONDS) == 5


def check_that_stuck_clients_hold_up_no_other(name):
    count = 1_000_000   # more lines than all the buffers on the way hold
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as halfway, \
            subprocess.Popen([ROCE_LAB, "shell", *name, "0", "--", "seq", str(count)],
                             stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as deaf:
        for client in (silent, halfway):
            client.connect(address(name[1]))
        halfway.send(bytes([FAULT]))
        assert select.select([deaf.stdout], [], [], SECONDS)[0]
        stalled = """
            written() { grep wchar /proc/$(pgrep -x seq)/io; }
            until [ "$(written)" = "$(sleep 0.5; written)" ]; do :; done; pgrep -x seq"""
        assert roce_lab("shell", *name, "0", input=stalled).returncode == 0
        assert deaf.stdout.read().split() == [b"%d" % number for number in range(1, count + 1)]
    assert deaf.returncode == 0


def check_that_a_shell_waits_for_non_blocking_streams(name):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with subprocess.Popen([ROCE_LAB, "shell", *name, "0", "--", "sh", "-c", "echo ready; cat"],
                          stdin=reader, stdout=subprocess.PIPE) as shell:
        os.close(reader)
        with open(writer, "wb") as pipe:
            assert shell.stdout.readline() == b"ready\n"
            pipe.write(b"late")
        assert shell.stdout.read() == b"late"


def listed(*names):
    rows = [line.split(maxsplit=4) for line in roce_lab("list").stdout.splitlines()]
    return [row for row in rows if ("--name", row[0]) in names]


def test_two_labs_that_are_up_are_independent_and_give_shells():
    with lab_up("a") as first, lab_up("b", "--fabric", "pfc", "--env", "PATH=/none") as second:
        assert listed(first, second) == [
            [name[1], "up", "rxe", "stock", os.getcwd()] for name in (first, second)]
        assert "no switch" in roce_lab("switch", *first, "show").stderr
        assert roce_lab("switch", *second, "set", "pfc=4").returncode == 0
        assert roce_lab("switch", *second, "set", "pfc=8").returncode == 2
        shown = json.loads(roce_lab("switch", "show", "--json", *second).stdout)
        assert shown["switches"][0]["ports"][0]["settings"]["pfc"] == [4]

        assert "already up" in roce_lab("up", *first, *ONE).stderr
        assert "from 0 to 0" in roce_lab("shell", *first, "1").stderr

        data = os.urandom(300_000)
        assert roce_lab("shell", *first, "0", "--", "tee", "/root/kept",
                        input=data, text=False).stdout == data
        for name, status in ((first, 0), (second, 3)):
            script = "test -s /root/kept || exit 3"
            assert roce_lab("shell", *name, "0", input=script).returncode == status
        check_that_a_terminal_takes_ctrl_c(first)
        check_that_stuck_clients_hold_up_no_other(first)
        check_that_a_shell_waits_for_non_blocking_streams(first)
        done = roce_lab("shell", *first, "0", input="sh -c 'kill -BUS $$' & wait")
        assert done.returncode == 0 and "crashed: Bus error" in done.stderr

        done = roce_lab("down", *first)
        assert done.returncode == 0 and "crashed: Bus error" in done.stderr
        assert "no lab is up" in roce_lab("shell", *first, "0").stderr
        assert [row[0] for row in listed(first, second)] == [second[1]]
        assert roce_lab("shell", *second, "0", input=WARN).returncode == 0
        done = roce_lab("down", *second)
        assert done.returncode == 1 and "at a test" in done.stderr


def test_the_suite_fails_a_splat_and_a_skip_and_carries_on(tmp_path):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(cache.CHECKOUT / name, tmp_path)
    (tmp_path / "test_sample.py").write_text(f"""if True:
        import pytest
        from lib.cluster import on
        @on({" ".join(ONE)!r})
        def test_splat(lab): lab[0].run({WARN!r})
        @on({" ".join(ONE)!r})
        def test_after(lab): assert "at a test" not in lab[0].console()
        def test_skip(): pytest.skip()
        """)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "test_sample.py"], cwd=tmp_path, capture_output=True,
        text=True, timeout=SECONDS, env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})
    assert done.returncode == 1
    assert sorted(re.findall(r"^FAILED \S+::(\w+)", done.stdout, re.MULTILINE)) == [
        "test_skip", "test_splat"]
    assert done.stdout.splitlines()[-1] == "1 passed, 2 failed"


@pytest.mark.parametrize("words", [
    ("exec", "--", "sh", "-c", "echo ready; read -r _"),
    ("qemu", "--", "-machine", "none", "-display", "none", "-qmp", "stdio")], ids=["exec", "qemu"])
def test_a_program_that_replaces_the_lab_keeps_the_cache_in_use(words):
    with subprocess.Popen([ROCE_LAB, *words], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline()
            processes, held = [str(program.pid)], []
            for pid in processes:
                with open(f"/proc/{pid}/task/{pid}/children") as children:
                    processes += children.read().split()
                held += [os.path.realpath(each) for each in os.scandir(f"/proc/{pid}/fd")]
            assert str(cache.root() / "locks/in-use") in held
        finally:
            program.terminate()
            program.wait(SECONDS)
