# SPDX-License-Identifier: GPL-2.0-only
"""--virtual-time: how the clock moves, that runs repeat, and what becomes of a guest that stops."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest

from lib.cluster import Lab, on, tshark
from lib.lab_user import lines_of, roce_lab
from roce_dev.bench import usage
from roce_lab import GuestFailed
from roce_lab.base.report import UsageError
from roce_lab.guests import clock, timekeeper
from roce_lab.host import debugger

VIRTUAL = "--virtual-time --explain"
PINGPONG = ("[ $ROCE_NODE = 0 ] || {{ sleep 0.01; server=node0; }}; "
            "ibv_rc_pingpong -e -g $ROCE_GID {} $server")


def date(node):
    return float(node.run("date +%s.%N").stdout) - clock.EPOCH


def run(folder, *words, status=0):
    done = roce_lab("run", "--virtual-time", *words, cwd=folder)
    assert done.returncode == status, done.stderr
    return done


@on(VIRTUAL)
def test_all_share_a_clock_that_jumps_when_idle_and_stands_between_commands(lab):
    before = date(lab[0])
    lab[0].run("sleep 3600")
    time.sleep(0.5)
    assert date(lab[1]) - before == pytest.approx(3600.05, abs=0.05)
    assert date(lab[0]) == pytest.approx(lab.cluster.clock.now() / 1e9, abs=0.005)


@on(VIRTUAL)
def test_a_request_fails_after_its_timeouts_and_explain_says_when(lab):
    server = lab[0].start("ibv_rc_pingpong -e -g $ROCE_GID")
    lab[0].wait_for_tcp(18515)
    lab[1].fault("drop", "opcode=send-only", "count=100")
    said = lab[1].run("date +%s.%N; ibv_rc_pingpong -e -s 8 -g $ROCE_GID node0", check=False)
    lab[1].fault("clear")
    server.kill()
    assert "retry counter exceeded" in said.stderr
    (failed,) = re.findall(r"at ([\d.]+) s: QP \d+.*(?:retr|timeout)", "\n".join(
        lab.explanations()))[-1:]
    # Eight waits, of one, two and then four times 4.096 us << 14
    assert float(failed) - (float(said.stdout.split()[0]) - clock.EPOCH) == pytest.approx(
        27 * 0.0671, abs=0.03)


@on(VIRTUAL)
def test_a_card_and_a_node_can_go_and_come_back(lab):
    lab[1].fault("unplug", "surprise")
    lab[0].wait_until("grep -q 0 /sys/class/net/$ROCE_NETDEV/carrier")
    lab[1].fault("plug")
    lab[1].wait_until("roce-port-up")
    lab[1].run("ping -c 1 -w 10 node0")
    before = date(lab[0])
    lab[1].fault("power", "cycle", "300ms")
    lab[0].run("ping -c 1 -w 10 node1")
    assert date(lab[1]) == pytest.approx(date(lab[0]), abs=0.02)
    assert date(lab[0]) > before + 0.3


@on(VIRTUAL)
def test_saving_and_migration_are_refused_by_name(lab, tmp_path):
    with pytest.raises(UsageError, match="--virtual-time"):
        lab.save(tmp_path / "saved")
    with pytest.raises(UsageError, match="--virtual-time"):
        lab[0].migrate()


def test_a_run_repeats_to_the_byte_with_its_losses_faults_and_barriers(tmp_path):
    def capture(name, seed):
        done = run(tmp_path, "--fabric", "lossless", "--loss", "0.02", "--seed", seed, "--pcap",
                   f"captures/{name}", "--at", "30ms", "fault 1 link down", "--at", "40ms",
                   "fault 1 link up", "--at", "40ms", "switch set ecn_pmax=5%", "--", "sh", "-ec",
                   f"{PINGPONG.format('-n 200')}; roce-barrier; ping -c 2 node0")
        assert "at 40 ms: fault 1 link up" in done.stderr
        return (tmp_path / "captures" / name).read_bytes(), sorted(done.stdout.splitlines())

    (tmp_path / "captures").mkdir()
    assert capture("first", "7") == capture("second", "7") != capture("other", "8")
    times = [float(each) - clock.EPOCH for each in tshark(
        tmp_path / "captures/first", "-T", "fields", "-e", "frame.time_epoch").split()]
    assert times == sorted(times) and 0 <= times[0] < 1 < times[-1] < 30


def test_an_action_that_fails_ends_the_run_and_one_that_is_missed_is_named(tmp_path):
    said = run(tmp_path, "--nodes", "1", "--at", "1ms", "fault 0 nonsense", "--at", "100000s",
               "fault 0 clear", "--", "sleep", "infinity", status=1).stderr
    assert "at 1 ms: fault 0 nonsense: 'nonsense' is none" in said
    assert "this was not done: fault 0 clear" in said


def test_a_node_that_reboots_starts_its_command_again_and_one_that_panics_ends_the_run(tmp_path):
    done = run(tmp_path, "--on", "0", "sleep infinity", "--on", "1",
               "echo $ROCE_BOOT; [ $ROCE_BOOT = 2 ] || { reboot; sleep 9; }; "
               "echo c >/proc/sysrq-trigger", status=1)
    assert lines_of(1, done.stdout) == ["1", "2"]
    assert "sysrq triggered crash" in done.stderr


def test_the_timeout_is_in_real_seconds(tmp_path):
    said = run(tmp_path, "--nodes", "1", "--timeout", "1", "--", "sleep", "infinity", status=124)
    assert "still running after 1 s" in said.stderr


def test_a_qemu_that_stands_still_is_named(monkeypatch):
    before = usage.descendants()
    with contextlib.closing(Lab("--virtual-time")) as lab:
        lab.start()
        monkeypatch.setattr(timekeeper, "STALL_SECONDS", 1)
        (qemu,) = [pid for pid in usage.descendants() - before
                   if "\0node0\0" in Path(f"/proc/{pid}/cmdline").read_text()
                   and Path(f"/proc/{pid}/comm").read_text().startswith("qemu")]
        os.kill(qemu, signal.SIGSTOP)
        with pytest.raises(GuestFailed):
            lab[0].run("true")
        with pytest.raises(GuestFailed, match="node0 stopped.* kept the virtual clock waiting"):
            lab.check()
        monkeypatch.undo()      # the clock also waits while a QEMU starts
        lab[1].run("sleep 1")
        lab[1].fault("power", "cycle", "10ms")


def test_a_crash_leaves_its_core():
    debugger.tree()
    with Lab("--virtual-time", "--nodes", "1") as lab:
        lab[0].run("sh -c 'kill -SEGV $$' || true")
        lab.cluster.crashes.wait()
    assert "kill" in lab.crashes()[0].backtrace


@pytest.mark.parametrize("words", [
    "--nic roce_nic,rxe",
    pytest.param("--cards 2 --ports 2", marks=pytest.mark.soak),
    pytest.param("--cards 2 --ports 2 --cpus 2 --iommu", marks=pytest.mark.soak),
    pytest.param("--cold --cost instruction=4ns", marks=pytest.mark.soak),
    pytest.param("--fabric routed", marks=pytest.mark.soak),
    pytest.param("--kernel debug", marks=pytest.mark.soak)])
def test_verified_traffic_with(words, tmp_path):
    said = run(tmp_path, *words.split(), "--", "sh", "-c", PINGPONG.format("-n 50 -c -s 9000"))
    assert said.stdout.count("50 iters") == 2 and "invalid data" not in said.stdout


@pytest.mark.soak
def test_a_breakpoint_stops_every_node_and_changes_no_frame(tmp_path):
    from test_lab_debugging import read_until, started, succeed

    def capture(name, *commands):
        with started("run", "--virtual-time", "--gdb", "--pcap", f"captures/{name}", "--", "sh",
                     "-c", PINGPONG.format("-n 50"), cwd=tmp_path) as lab:
            port = read_until(lab.stdout.fileno(), r"roce-lab gdb (\S+0)\n")[1]
            said = succeed("gdb", port, "--", "-batch", *(f"-ex={each}" for each in commands))
            assert lab.stdout.read().count(b"50 iters") == 2 and lab.wait() == 0
        return said, (tmp_path / "captures" / name).read_bytes()

    (tmp_path / "captures").mkdir()
    _, undisturbed = capture("first", "detach")
    said, stopped = capture("second", "break rnic_create_cq", "continue", "shell sleep 2")
    assert "Breakpoint 1, " in said and stopped == undisturbed
