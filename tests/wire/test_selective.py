# SPDX-License-Identifier: GPL-2.0-only
"""The extended transport in each mode, a user's algorithm among them, over a link with faults."""

import os
import shutil
import signal
from types import SimpleNamespace

import pytest

from lib import extended, moving, network, traffic
from lib.cluster import Lab
from lib.extended import OFF, SELECTIVE, SPRAY, TIMELY, dissected
from lib.lab_user import SECONDS, roce_lab
from lib.labs import SERVED
from lib.peers import cases_in, run_case
from lib.traffic import EDGE_SIZES, KIB, exchange
from roce_lab.host import cache

FAULTS = ["--loss", "0.01", "--reorder", "0.01", "--duplicate", "0.01"]
ACK_TIMEOUT = 14    # 1.3 s at the fabric's time scale
SAMPLE = 3001
WRITE_MIDDLE, WRITE_LAST, ACK, PROBE = "0x07", "0x08", "0x11", "0x1e"
EXTENDED = 0xc0
HPCC = SELECTIVE | {"cc": "custom"}
MODES = {"selective": SELECTIVE, "spray": SPRAY, "timely": TIMELY, "hpcc": HPCC}
FABRIC = """format = 1
rate = "25G"
time_scale = 20
nic = {{ recovery = "selective", cc = "{}" }}
"""
FIXED_RATE = """#include <math.h>
#include <roce_cc.h>
static void start(struct roce_cc_qp *qp, void *state)
{{
    qp->rate_bps = round(pow(qp->line_bps / 25e9, qp->mtu) * {}e6);
}}
const struct roce_cc roce_cc = {{ .version = ROCE_CC_VERSION, .start = start }};
"""


def fabric_with(folder, name):
    path = folder / "fabric.toml"
    path.write_text(FABRIC.format(name))
    return ["--fabric", path]


def agreed_traffic(lab, **options):
    """Start endless traffic from node0, and return its processes once no QP is still plain.

    If both ends sent READs, a lost offer would not be made again.
    """
    processes = traffic.start(lab, client=0, one_way=True, until_signal=True,
                              ack_timeout=ACK_TIMEOUT, **options)
    lab[0].run(moving.FLOWING)
    for node in lab:
        node.run("while rdma -dd resource show qp | grep -q 'transport plain'; do :; done")
    return processes


def moved_by(lab, **options):
    """Return how far some traffic has moved the counters of both nodes together.

    A connection's first round trip is plain, so that is left out.
    """
    processes = agreed_traffic(lab, **options)
    lab[0].run(moving.FLOWING)
    with (network.growth(network.counters, lab[0]) as first,
          network.growth(network.counters, lab[1]) as second):
        lab[0].run(moving.FLOWING * 8)
    processes[0].send_signal(signal.SIGUSR1)
    assert [report["status"] for report in traffic.reports(processes)] == ["success"] * 2
    return {name: first[name] + second[name] for name in first}


def in_each_mode(lab):
    moved = {}
    for mode, settings in MODES.items():
        extended.configure(lab, OFF | settings)
        exchange(lab, sizes=EDGE_SIZES, ack_timeout=ACK_TIMEOUT)
        moved[mode] = moved_by(lab, mtu=1024, sizes=[100 * KIB + 1], sges=16)
    return moved


def in_each_format(lab):
    """A lost packet with none behind it draws a probe. The link may lose any one QP's offer."""
    with network.ipv6(lab) as ipv6:
        # A QP waits for only one neighbour solicitation, which the link may lose.
        network.ping(lab[1], ipv6[0])
        for addresses, version in (([node.address for node in lab], 1), (ipv6, 2), (None, 2)):
            lab[1].fault("drop", "opcode=write-last", "direction=tx", "nth=7", "count=3")
            exchange(lab, addresses=addresses, version=version, ops=["write"], one_way=True,
                     mtu=1024, sizes=[SAMPLE], qps=3, rounds=4, ack_timeout=ACK_TIMEOUT)
    lab[1].fault("clear")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One lab does it all. Its algorithm's file is gone once it runs."""
    folder = tmp_path_factory.mktemp("selective")
    seen = SimpleNamespace(capture=folder / "all.pcap", saved=folder / "saved")
    source = shutil.copy(cache.CHECKOUT / "examples/cc/hpcc.c", folder)
    with Lab(*fabric_with(folder, "hpcc.c"), *FAULTS, "--pcap", seen.capture) as lab:
        os.unlink(source)
        seen.moved = in_each_mode(lab)
        in_each_format(lab)
        run_case(lab, cases_in("peers/xrc.c")[0])
        # The rest would only make tshark slow.
        seen.frames = ["-c", str(lab.switch_counters()["rx_frames"])]

        processes = agreed_traffic(lab, qps=2, sizes=[1, 5000])
        lab[0].migrate()
        lab[0].run(moving.FLOWING)
        seen.agreed = extended.agreed(lab[0])
        processes[0].send_signal(signal.SIGUSR1)
        seen.reports = traffic.reports(processes)

        line = (f"roce-traffic --one-way --until-signal --ack-timeout {ACK_TIMEOUT} {{}} "
                ">/tmp/report 2>&1 &")
        lab[0].run(line.format(""))
        lab[0].wait_for_tcp(traffic.TCP_PORT)
        lab[1].run(line.format(lab[0].address) + moving.FLOWING)
        lab.save(seen.saved)
        seen.shared = lab.folder
    return seen


@pytest.mark.parametrize("mode", MODES)
def test_data_stays_exact_and_selective_repeat_resends_only_holes(run, mode):
    moved = run.moved[mode]
    assert moved["retransmitted"] > 0, moved
    if "recovery" in MODES[mode]:
        # One in a hundred is lost, and one may be taken for lost since it is late.
        assert moved["retransmitted"] < 0.05 * moved["roce_tx_packets"], moved
        assert moved["rx_reordered"] >= moved["rx_placed_early"] > 0, moved
    else:
        assert not moved["rx_reordered"], moved


def test_a_users_algorithm_goes_on_through_a_migration(run):
    assert run.agreed == {("selective", "selective", "custom")}
    assert [report["status"] for report in run.reports] == ["success"] * 2


def test_a_saved_lab_comes_back_with_its_algorithm_and_without_the_file(run):
    name = ("--name", f"test-{os.getpid()}-algorithm")
    run.shared.mkdir()
    done = roce_lab("up", *name, "--timeout", str(SECONDS), "--from", run.saved)
    assert done.returncode == 0, done.stderr
    try:
        done = roce_lab("shell", *name, "1", "--", "sh", "-ec", f"""{moving.FLOWING}
            rdma -dd resource show qp; pkill -USR1 roce-traffic
            until [ -s /tmp/report ]; do sleep 0.05; done; cat /tmp/report""", input="")
    finally:
        roce_lab("down", *name)
        run.shared.rmdir()
    assert "cc custom" in done.stdout and '"status": "success"' in done.stdout, done


@pytest.fixture(scope="module")
def packets(run):
    """Each RoCE packet, with what tshark and the dissector say of it."""
    fields = ["frame.protocols", "_ws.lua.error", "_ws.malformed", "infiniband.bth.opcode",
              "infiniband.reth.dmalen", *(f"roce_nic.{name}" for name in (
                  "offer", "operation", "attempt", "index", "length", "reth.length", "ack.missing",
                  "telemetry.speed", "xrceth.srq", "icrc"))]
    return [dict(zip((name.removeprefix("roce_nic.") for name in fields), row))
            for row in dissected(run.capture, "infiniband.bth", *fields, more=run.frames)]


@pytest.mark.parametrize("layers", [":ip:udp:", ":ipv6:udp:", ":ethertype:infiniband"],
                         ids=["ipv4", "ipv6", "v1"])
def test_the_dissector_reads_each_format(packets, layers):
    own = [each for each in packets if layers in each["frame.protocols"]]
    assert "0x03" in {each["offer"] for each in own}
    assert {(WRITE_MIDDLE, False), (WRITE_LAST, True), (ACK, False), (PROBE, True)} <= {
        (each["operation"], each["attempt"] != "0") for each in own}
    # A WRITE's packets count its bytes down, and the switch has stamped them and so their ACKs.
    assert {("0", "1024", str(SAMPLE)), ("1", "1024", str(SAMPLE - 1024)), ("2", "953", "953")} <= {
        (each["index"], each["length"], each["reth.length"]) for each in own}
    assert {WRITE_MIDDLE, ACK} <= {each["operation"] for each in own
                                   if each["telemetry.speed"] == "25000"}


def test_the_dissector_reads_every_extended_packet_to_its_end(packets):
    own = [each for each in packets if int(each["infiniband.bth.opcode"]) >= EXTENDED]
    assert any(each["ack.missing"] for each in own) and any(each["xrceth.srq"] for each in own)
    assert all(each["icrc"] and not each["_ws.malformed"] for each in own)
    assert not any(each["_ws.lua.error"] for each in packets)


def test_the_dissector_leaves_plain_roce_to_wireshark(packets):
    plain = [each for each in packets if int(each["infiniband.bth.opcode"]) < EXTENDED]
    assert str(SAMPLE) in {each["infiniband.reth.dmalen"] for each in plain}
    assert not any(each["operation"] for each in plain)


def test_a_mistake_in_an_algorithm_is_reported_before_any_guest_starts(tmp_path):
    (tmp_path / "own.c").write_text(FIXED_RATE.format("speed * 1"))
    done = roce_lab("run", *fabric_with(tmp_path, "own.c"), "--", "true")
    assert done.returncode and f"{tmp_path}/own.c:5:" in done.stderr and "speed" in done.stderr
    assert "resuming" not in done.stderr and "booting" not in done.stderr


@pytest.mark.parametrize("options, mbps", [
    pytest.param([], 1234, id="built-in"),
    pytest.param(SERVED.split(), 4321, id="served", marks=pytest.mark.soak)])
def test_each_lab_runs_the_file_as_it_is_now(tmp_path, options, mbps):
    """The saved boot is the same as for the lab with HPCC."""
    (tmp_path / "hpcc.c").write_text(FIXED_RATE.format(mbps))
    with Lab(*fabric_with(tmp_path, "hpcc.c"), *options) as lab:
        traffic.start(lab, until_signal=True)
        lab[1].run(moving.FLOWING)
        assert f"rate_kbps {mbps * 1000} " in lab[1].run("rdma -dd resource show qp").stdout
