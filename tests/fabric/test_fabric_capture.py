# SPDX-License-Identifier: GPL-2.0-only
"""One node learns from the switch by DCBX, one is set up by the file, and tshark reads it all."""

from types import SimpleNamespace

import pytest

from lib import dcb, network, switches
from lib.cluster import Lab, tshark
from lib.switches import CNP, DATA, Incast
from roce_lab.fabric.addresses import mac

pytestmark = pytest.mark.alone

CNP_OPCODE = 0x81
# As in Documentation/fabric.rst.
START_LLDPAD = """
    lldpad -d
    until lldptool -L -i $ROCE_NETDEV adminStatus=rxtx; do sleep 0.2; done
    lldptool -T -i $ROCE_NETDEV -V PFC willing=yes enableTx=yes
    lldptool -T -i $ROCE_NETDEV -V ETS-CFG willing=yes enableTx=yes"""


def settings(node):
    return {name: dcb.show(node, name)
            for name in ("pfc", "ets", "app", "apptrust", "maxrate", "buffer")}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    seen = SimpleNamespace(capture=tmp_path_factory.mktemp("capture") / "fabric.pcap")
    with Lab("--fabric", "tests/fabric/dcbx.toml", "--with", "lldpad",
             "--pcap", seen.capture) as lab:
        seen.before, seen.from_file = settings(lab[1]), settings(lab[2])
        seen.devlink = dcb.parameters(lab[2])
        seen.others = lab[2].run("ethtool --get-tunable $ROCE_NETDEV pfc-prevention-tout; "
                                 "ethtool $ROCE_NETDEV; ip link show $ROCE_NETDEV").stdout

        lab[1].run(START_LLDPAD)
        lab[1].wait_until("dcb pfc show dev $ROCE_NETDEV | grep -q 3:on && "
                          "dcb ets show dev $ROCE_NETDEV tc-bw | grep -q 1:70 && "
                          "dcb -N app show dev $ROCE_NETDEV | grep -q 26:3")
        seen.learned = settings(lab[1])
        with (network.growth(network.port_counters, lab[1]) as seen.willing,
              switches.changed(lab, "ecn=none", "ecn=3"), Incast(lab) as incast):
            incast.until(lambda now: now.total("tx_pauses", DATA, peer="node1"))
            switches.switch(lab, "set ecn=3")
            incast.until(lambda now: now.total("tx_frames", CNP, peer="node1"))
        seen.end = incast.end
    return seen


def fields(run, condition, *names):
    lines = tshark(run.capture, "-Y", condition, "-T", "fields", *(f"-e{name}" for name in names))
    return [tuple(line.split("\t")) for line in lines.splitlines()]


def enabled(pfc):
    return [priority for priority, on in enumerate(pfc["prio_pfc"]) if on]


def test_lldpad_learns_pfc_ets_and_app(run):
    assert (enabled(run.before["pfc"]), enabled(run.learned["pfc"])) == ([], [DATA])
    ets, app = run.learned["ets"], run.learned["app"]
    assert ets["prio_tc"] == [0, 0, 0, 1, 0, 0, 2, 0]
    assert (ets["tc_bw"][:3], ets["tc_tsa"][:3]) == ([30, 70, 0], ["ets", "ets", "strict"])
    assert (app["dscp_prio"], app["dgram_port_prio"]) == ([[26, 3], [48, 6]], [[4791, 3]])


def test_the_nic_follows_what_lldpad_learned(run):
    assert run.willing["tx_prio3_bytes"] > 256 * 1024 > run.willing["tx_prio0_bytes"]
    assert run.willing["rx_prio3_pause"] and run.willing["rx_prio3_pause_duration"]
    assert run.end.total("drops", DATA) == 0


def test_each_setting_of_the_file_reaches_the_nic(run):
    shown = run.from_file
    assert enabled(shown["pfc"]) == [DATA]
    assert shown["apptrust"]["order"] == ["pcp", "dscp"]
    assert shown["app"]["dscp_prio"] == [[26, 3], [48, 6]]
    assert shown["app"]["pcp_prio"] == [[5, 4], [13, 4]]
    assert shown["app"]["default_prio"] == [1]
    assert shown["app"]["dgram_port_prio"] == [[4791, 2]]
    assert shown["ets"]["prio_tc"] == [0, 1, 2, 3, 3, 5, 6, 7]
    assert shown["ets"]["tc_bw"] == [25, 0, 0, 75, 0, 0, 0, 0]
    assert shown["maxrate"]["tc_maxrate"][4:6] == [0, 1_500_000]     # kb/s
    assert shown["buffer"]["prio_buffer"][3:6] == [3, 3, 5]
    assert shown["buffer"]["buffer_size"][3:5] == [6 * 2**20, 2 * 2**20]
    assert all(text in run.others for text in ("tout: 7000", "Speed: 10000Mb/s", "mtu 4500"))
    assert {name.removeprefix("dcqcn_"): value
            for name, value in run.devlink.items() if name.startswith("dcqcn_")} == {
        "np_priority_mask": 0x18, "cnp_dscp": 46, "cnp_priority": 5, "cnp_interval_us": 40,
        "rp_priority_mask": 0x0c, "gain_per_1024": 8, "initial_alpha_per_1024": 512,
        "alpha_period_us": 60, "increase_period_us": 70, "increase_bytes": 5_000_000,
        "fast_recovery_steps": 4, "additive_step_mbps": 50, "hyper_step_mbps": 500,
        "min_rate_mbps": 200, "clamp_target": False}


def test_tshark_finds_nothing_malformed(run):
    assert fields(run, "_ws.malformed || _ws.expert.severity == error", "frame.number") == []


def test_tshark_decodes_pfc(run):
    assert set(fields(run, "macc", "eth.dst", "macc.opcode", "macc.cbfc.enbv",
                      "macc.cbfc.pause_time.c3")) == {
        ("01:80:c2:00:00:01", "0x0101", "0x0008", time) for time in ("65535", "0")}


def test_tshark_decodes_data_marks_and_cnps(run):
    assert set(fields(run, "infiniband && frame.len > 4096", "ip.dsfield.dscp",
                      "ip.dsfield.ecn")) == {("26", "2"), ("26", "3")}
    assert set(fields(run, f"infiniband.bth.opcode == {CNP_OPCODE}", "eth.src", "frame.len",
                      "ip.dsfield.dscp", "infiniband.bth.psn")) == {(mac(0), "74", "48", "0")}


def test_tshark_decodes_dcbx(run):
    wanted = {"ieee.willing": "False,False", "feature.pfc.prio3": "True",
              "feature.pfc.prio4": "False", "feature.pg.per1": "70,70", "ieee.app.prio": "3,3,3,6",
              "feature.app.proto": "0x8915,0x12b7,0x001a,0x0030"}
    assert set(fields(run, f"lldp && eth.src != {mac(1)}",
                      *(f"lldp.dcbx.{name}" for name in wanted))) == {tuple(wanted.values())}
