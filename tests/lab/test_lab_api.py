# SPDX-License-Identifier: GPL-2.0-only
"""What the Python API adds to running commands, which every other test of guests does with it."""

import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from lib.cluster import on
from lib.lab_user import SECONDS
from lib.labs import LOSSLESS, RXE
from roce_lab import CommandFailed, LabError, TimedOut, UsageError


def pingpong(lab, count):
    line = f"ibv_rc_pingpong -g $ROCE_GID -s 64 -n {count}"
    server = lab[0].start(line)
    lab[0].wait_for_tcp(18515, server)
    lab[1].run(f"{line} node0")
    server.wait()


def test_a_failure_carries_its_result_and_words_stay_whole(lab):
    with pytest.raises(CommandFailed, match="status 3") as failure:
        lab[0].run("echo out; echo err >&2; exit 3")
    result = failure.value.result
    assert (result.status, result.stdout, result.stderr) == (3, "out\n", "err\n")
    assert lab[0].run(["printf", "%s|", "a $b", 7, lab.folder]).stdout == f"a $b|7|{lab.folder}|"


@pytest.mark.parametrize("mistake", [
    lambda node: node.run([]), lambda node: node.run(["echo", "a\0b"]),
    lambda node: node.env("A; reboot"), lambda node: node.wait_for_tcp(1 << 16),
    lambda node: node.wait_for_rdma_cm("any"), lambda node: node.fault("melt")])
def test_a_mistake_is_refused(lab, mistake):
    with pytest.raises(UsageError):
        mistake(lab[0])


def test_a_timeout_ends_what_run_has_started_but_not_what_start_has(lab):
    with pytest.raises(TimedOut, match="sleep 1000"):
        lab[0].run("sleep 1000", timeout=0.1)
    assert lab.processes[-1].wait(check=False).status == 128 + 9
    process = lab[0].start("sleep 1000")
    with pytest.raises(TimedOut):
        process.wait(0.1)
    with pytest.raises(TimedOut, match="TCP port 9"):
        lab[0].wait_for_tcp(9, process, timeout=0.1)
    assert process.running


def test_a_wait_ends_with_its_server(lab):
    with pytest.raises(CommandFailed, match="(?s)TCP port 9 never came.*no such option"):
        lab[0].wait_for_tcp(9, lab[0].start("echo no such option; exit 1"))
    maker = lab[0].start("touch made")
    maker.wait()
    lab[0].wait_until("test -e made", maker)


def test_a_wait_for_rdma_cm_tells_ports_apart(lab):
    server = lab[0].start("rping -s -p 7175")
    lab[0].wait_for_rdma_cm(7175, server)
    with pytest.raises(CommandFailed):
        lab[0].wait_for_rdma_cm(717, lab[0].start("true"))


@on(RXE)
@pytest.mark.parametrize("index", [0, 1], ids=["roce_nic", "rxe"])
def test_counters_are_of_the_device_and_of_the_port(lab, index):
    node = lab[index]
    names = (["rcvd_pkts", "sent_pkts"] if node.nic == "rxe" else
             ["roce_rx_packets", "port_xmit_packets", "rx_frames"])
    before = node.counters()
    pingpong(lab, 20)
    after = node.counters()
    assert [name for name in names if after[name] - before[name] < 20] == []
    # No name hides another.
    assert len(after) == int(node.run("""
        cd /sys/class/infiniband/$ROCE_DEV/ports/1
        { find . -path '*counters/*' ! -name lifespan; ethtool -S $ROCE_NETDEV | tail -n +2; } |
            wc -l""").stdout)
    with pytest.raises(LabError, match="no switch"):
        lab.switch_counters()


@on(LOSSLESS)
def test_the_switchs_counters_are_summed_over_what_is_chosen(lab):
    lab.switch("clear")
    pingpong(lab, 50)
    ports = [lab.switch_counters(peer=node.name) for node in lab]
    assert [port["rx_frames"] >= 100 for port in ports] == [True, True, False]
    whole = lab.switch_counters()
    assert whole["rx_frames"] >= sum(port["rx_frames"] for port in ports)
    assert not lab.switch_counters(priority=5)["rx_frames"]
    assert len([name for name in whole if name.startswith("drops_")]) > 1
    with pytest.raises(UsageError, match="has node0, node1, node2"):
        lab.switch_counters(peer="node3")


def test_the_plugin_keeps_the_logs_of_a_failure(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nroce_lab_options = --nodes 1\n")
    (tmp_path / "test_sample.py").write_text("""if True:
        def test_mtu(roce_lab, tmp_path):
            node = roce_lab[0]
            node.run(["cp", "pytest.ini", tmp_path])
            assert (tmp_path / "pytest.ini").exists()
            node.run("echo '<3>a <word> of warning' >/dev/kmsg")
            server = node.start("ibv_rc_pingpong -g $ROCE_GID -m 256")
            node.wait_for_tcp(18515, server)
            node.run("ibv_rc_pingpong -g $ROCE_GID -m 1024 node0")
        """)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "roce_lab.pytest_plugin", "--junitxml=report.xml",
         f"--basetemp={tmp_path.with_suffix('.base')}"],
        cwd=tmp_path, capture_output=True, text=True, timeout=SECONDS,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})
    assert done.returncode == 1 and " 1 failed in " in done.stdout, done.stdout
    assert "process.py" not in done.stdout
    (kept,) = (tmp_path / "roce-lab-results").iterdir()
    report = ElementTree.parse(tmp_path / "report.xml").find(".//failure").text
    for name, pattern in [("node0-console.txt", "a <word> of warning"),
                          ("explain.txt", r"\[node0 explain\] .*path MTU is 256"),
                          ("commands.txt", "node0: ibv_rc_pingpong .* -m 256")]:
        for text in (kept / name).read_text(), done.stdout, report:
            assert re.search(pattern, text), text
