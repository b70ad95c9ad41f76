# SPDX-License-Identifier: GPL-2.0-only
"""roce-lab fault, roce-fault and --explain as a user types them, and faults of packets."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from lib import network, tools
from lib.cluster import ROCE_LAB, on
from lib.lab_user import SECONDS
from lib.labs import NETDEV, PLAIN, RXE
from lib.traffic import KIB, exchange


@pytest.mark.parametrize("fault, operation, sign", [
    ("drop opcode=write-first", "write", "packet_seq_err"),
    ("drop opcode=write-middle nth=3 direction=tx", "write", "packet_seq_err"),
    ("drop opcode=send-last", "send", "local_ack_timeout_err"),
    ("drop opcode=ack count=2", "write", "local_ack_timeout_err"),
    ("corrupt opcode=read-response-middle", "read", "rx_icrc_encapsulated"),
    ("mark opcode=write", "write", "rp_cnp_handled"),
])
def test_data_survives_a_fault_of_one_packet(lab, fault, operation, sign):
    try:
        lab[1].run(f"roce-fault {fault}")
        with network.growth(network.counters, lab[1]) as moved:
            exchange(lab, ops=[operation], sizes=[24 * KIB], one_way=True, ack_timeout=16)
        status = json.loads(lab[1].run("roce-fault status").stdout)
    finally:
        lab[1].fault("clear")
    assert moved[sign] > 0
    assert status["packet_faults_waiting"] == 0
    assert status["packets_struck"] == (2 if "count=2" in fault else 1)


def test_ping_shows_a_delay_and_a_loss_that_changes(lab):
    def round_trips():
        said = lab[0].run("ping -c 3 -i 0.01 -w 60 node1").stdout
        return [float(ms) for ms in re.findall(r"time=([\d.]+) ms", said)]

    round_trips()   # so that no ARP is needed later
    try:
        lab[0].run("roce-fault delay 40 ms")
        assert min(round_trips()) >= 80
        lab[0].run("roce-fault delay 0; roce-fault loss 100% direction=rx")
        assert " 0 received" in lab[0].run("ping -c 3 -i 0.01 -W 0.1 node1", check=False).stdout
        assert lab[0].fault("status")["frames_lost"] > 0
        lab[0].run("roce-fault loss 0.2 seed=1")
        said = lab[0].run("ping -q -c 40 -i 0.005 -w 60 node1").stdout
        assert int(re.search(r"(\d+) packets transmitted", said)[1]) > 40
    finally:
        lab[0].fault("clear")


@on(PLAIN, NETDEV, RXE)
def test_rping_survives_flaps_that_both_ends_see(lab):
    netdev = "/sys/class/net/$ROCE_NETDEV"
    before = [int(node.run(f"cat {netdev}/carrier_down_count").stdout) for node in lab]
    server = lab[1].start("rping -s -V")
    lab[1].wait_for_rdma_cm()
    client = lab[0].start(f"stdbuf -oL rping -c -V -v -a {lab[1].address}")
    client.wait_for_output("ping data")
    # With no count, since a guest on a busy host can miss a flap.
    lab[0].run("roce-fault link flap 150ms every=700ms")
    for node, count in zip(lab, before):
        node.wait_until(f"[ $(cat {netdev}/carrier_down_count) -ge {count + 2} ]")
    lab[0].fault("link up")
    client.wait_for_more("ping data", 5)
    assert client.running and not client.stderr
    client.kill()
    server.kill()
    for node in lab:
        node.run("roce-port-up")


def test_a_forced_qp_error_reaches_the_program(lab):
    command = "ibv_rc_pingpong -e -g $ROCE_GID -n 100000000"
    server = lab[0].start(command)
    lab[0].wait_for_tcp(tools.TCP_PORT)
    client = lab[1].start(f"{command} {lab[0].address}")
    lab[1].wait_until("rdma resource show qp type RC | grep -q RTS")
    (qp,) = json.loads(lab[1].run("rdma -j resource show qp type RC").stdout)
    lab[1].run(f"roce-fault qp {qp['lqpn']} error")
    assert "Work Request Flushed Error" in client.wait(check=False).stderr
    server.kill()
    assert "no such QP" in lab[1].run(f"roce-fault qp {qp['lqpn']} error", check=False).stderr
    lab[1].fault("clear")


@pytest.mark.parametrize("words, complaint", [
    ([], "name one of these faults"),
    (["melt"], "'melt' is none of these faults"),
    (["module", "dim", "9"], "LANE is a whole number from 1 to 8"),
    (["aer", "mild"], "no form of 'aer'"),
    (["plug"], "plugged in already"),
    (["link", "down\nquit;"], "name one of these faults"),
])
def test_a_bad_fault_is_refused(lab, words, complaint):
    before = lab[0].fault("status")
    done = lab[0].run(["roce-fault", *words], check=False)
    assert done.status and complaint in done.stderr
    assert lab[0].fault("status") == before


@on(RXE)
def test_soft_roce_has_no_faults(lab):
    assert "Soft-RoCE" in lab[1].run("roce-fault link down", check=False).stderr


def test_a_lab_that_is_up_takes_faults_and_explains_them(tmp_path):
    name = f"test-{os.getpid()}-faults"

    def roce_lab(action, *words, status=0):
        done = subprocess.run([ROCE_LAB, action, "--name", name, *words],
                              cwd=tmp_path, capture_output=True, text=True, timeout=SECONDS)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def pingpong(server_options, client_options):
        server = subprocess.Popen([
            ROCE_LAB, "shell", "--name", name, "0", "--", "sh", "-c",
            f"exec timeout 60 ibv_rc_pingpong -g $ROCE_GID {server_options}"],
            stdin=subprocess.DEVNULL)
        roce_lab("shell", "0", "--", "sh", "-c", "until ss -ltn | grep -q 18515; do sleep .1; done")
        roce_lab("shell", "1", "--", "sh", "-c",
                 f"ibv_rc_pingpong -g $ROCE_GID {client_options} 192.0.2.1", status=1)
        roce_lab("shell", "0", "--", "sh", "-c", "pkill ibv_rc_pingpong; true")
        server.wait(SECONDS)

    # A preset's time scale would stretch the seven retries to a minute.
    (tmp_path / "plain.toml").write_text("format = 1\ntime_scale = 1\n")
    log = re.search(r"explanations go to (.*)", roce_lab(
        "up", "--explain", "--fabric", "plain.toml", "--timeout", str(SECONDS)))[1]
    try:
        pingpong("-s 8192 -m 1024", "-s 8192 -m 4096")
        roce_lab("fault", "1", "drop", "count=1000")
        pingpong("", "")
        roce_lab("fault", "0", "module", "dim", "2", "-7")
        assert json.loads(roce_lab("fault", "0", "status"))["least_dbm"] == -7
        assert "there is no node 2" in roce_lab("fault", "2", "fatal", status=2)
        roce_lab("switch", "set", "mtu=1500")
        roce_lab("shell", "1", "--", "ping", "-c1", "-W1", "-s3000", "192.0.2.1", status=1)
    finally:
        roce_lab("down")

    text = Path(log).read_text()
    for line in (r"\[node0 explain\] QP \d+: refused a 4096-byte send-first .*path MTU is 1024",
                 r"\[node1 explain\] send-first packet from QP \d+: a fault was injected",
                 r"\[node1 explain\] .*a fault was injected \(\d+ more like this\)",
                 r"\[node1 explain\] QP \d+: 7 retries are used up .*no such GID or QP",
                 r"\[fabric explain\] switch .*: mtu: a frame of 3042 bytes.*"):
        assert re.search(f"^{line}$", text, re.MULTILINE), f"{line}\n{text}"
