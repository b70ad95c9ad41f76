# SPDX-License-Identifier: GPL-2.0-only
"""The optical module, and what its faults do to the link."""

import contextlib

import pytest

from lib import ethtool, network
from lib.traffic import KIB, exchange

HWMON = "/sys/class/net/$ROCE_NETDEV/device/hwmon/hwmon*"


def sensor(node):
    lines = node.run(f"cd {HWMON} && grep . temp1_*").stdout.splitlines()
    return dict(line.removeprefix("temp1_").split(":") for line in lines)


def fec_blocks(node):
    counts = ethtool.show(node, "-I --show-fec")["statistics"]
    return {name: count["total"] for name, count in counts.items()}


def lost_links(node):
    return {"count": int(ethtool.fields(node, "-I")["Link Down Events"])}


@contextlib.contextmanager
def fault(lab, words):
    """Inject a fault at node 0. After the block it is cleared, and the link is back."""
    lab[0].fault(*words.split())
    yield
    lab[0].fault("clear")
    for node in lab.nodes:
        network.await_port(node, "ACTIVE")


def test_ethtool_decodes_the_module(lab):
    module = ethtool.fields(lab[0], "-m")
    assert module["Identifier"].startswith("0x18 (QSFP-DD")
    assert module["Vendor PN"] == "QDD-800G-SR8"
    assert module["Vendor SN"] == network.mac(lab[0]).replace(":", "").upper()
    assert module["Module state"] == "0x03 (ModuleReady)"
    assert module["Laser wavelength"] == "850.0000nm"
    assert module["Module temperature"].startswith("45.00 degrees C")
    assert module["Module voltage"] == "3.3000 V"
    for lane in range(1, 9):
        assert module[f"Laser tx bias current (Channel {lane})"] == "7.000 mA"
        for power in ("Transmit", "Rcvr signal"):
            assert module[f"{power} avg optical power (Channel {lane})"].endswith(" 0.00 dBm")
    assert module["Laser rx power low alarm threshold"].endswith(" -8.00 dBm")
    assert "On" not in module.values()


def test_raw_reads_of_the_module(lab):
    assert ethtool.run(lab[0], "-m raw on page 0 offset 148 length 3").stdout == "QDD"
    across = ethtool.run(lab[0], "-m raw on offset 126 length 11").stdout
    assert across == "\0\0\x18roce_nic"
    for where in ("page 3", "page 17 bank 1", "i2c 0x51"):
        done = ethtool.run(lab[0], f"-m hex on offset 128 length 1 {where}", check=False)
        assert done.status and "the module has no such" in done.stderr, done


def test_hwmon_gives_the_temperature_and_its_limits(lab):
    assert sensor(lab[0]) == {
        "label": "module", "input": "45000", "lcrit": "-5000", "min": "0", "max": "70000",
        "crit": "75000", "lcrit_alarm": "0", "min_alarm": "0", "max_alarm": "0", "crit_alarm": "0"}


@pytest.mark.parametrize("celsius, alarms, text", [
    (71, {"max"}, None), (76, {"max", "crit"}, "high"),
    (-1, {"min"}, None), (-6, {"min", "lcrit"}, "low")])
def test_a_temperature_past_a_limit(lab, celsius, alarms, text):
    with contextlib.ExitStack() as logs:
        if text:
            logs.enter_context(ethtool.logged(lab[0], f"module alarm: temperature too {text}"))
        lab[0].fault("module", "temperature", celsius)
    values = sensor(lab[0])
    assert values["input"] == f"{celsius}000"
    assert {name[:-len("_alarm")] for name, value in values.items() if value == "1"} == alarms
    with ethtool.logged(lab[0], "module alarms have ended") if text else contextlib.nullcontext():
        lab[0].fault("module", "temperature", 45)


@pytest.mark.parametrize("words, state, reason", [
    ("module out", "No cable", "there is no module"),
    ("link down", "Autoneg, No partner detected", "no light comes from the other end"),
    ("module dim 8 -20", "Bad signal integrity", "a lane receives too little light")])
def test_a_lost_link_says_why(lab, words, state, reason):
    with network.growth(lost_links, lab[0]) as lost, contextlib.ExitStack() as faults:
        with ethtool.logged(lab[0], f"link down: {reason}"):
            faults.enter_context(fault(lab, words))
        assert ethtool.fields(lab[0])["Link detected"].startswith(f"no ({state}")
        for node in lab.nodes:
            network.await_port(node, "DOWN")
        assert "PORT_DOWN" in lab[0].run("ibv_devinfo -d $ROCE_DEV").stdout
    assert lost["count"] == 1


def test_a_pulled_module_cannot_be_read(lab):
    with ethtool.logged(lab[0], "module unplugged"):
        lab[0].fault("module", "out")
    assert "there is no module" in ethtool.run(lab[0], "-m", check=False).stderr
    assert "No data available" in lab[0].run(f"cat {HWMON}/temp1_input", check=False).stderr
    with ethtool.logged(lab[0], "module plugged in"):
        lab[0].fault("module", "in")
    for node in lab.nodes:
        network.await_port(node, "ACTIVE")
    exchange(lab)


def test_each_dim_lane_raises_its_alarm(lab):
    with contextlib.ExitStack() as faults:
        for lane in (3, 6):
            with ethtool.logged(lab[0], f"module alarm: receive power too low on lane {lane}"):
                faults.enter_context(fault(lab, f"module dim {lane} -9"))
        module = ethtool.fields(lab[0], "-m")
    powers = [module[f"Rcvr signal avg optical power (Channel {lane})"].split()[-2]
              for lane in range(1, 9)]
    assert powers == ["0.00", "0.00", "-9.00", "0.00", "0.00", "-9.00", "0.00", "0.00"]


def errors_in(lab, light, size):
    """Send RoCE through a dim lane. Return its FEC blocks, bad frames and retransmissions."""
    with network.growth(fec_blocks, lab[0]) as blocks, \
            network.growth(network.port_counters, lab[0]) as port, \
            network.growth(network.counters, lab[1]) as sender, \
            fault(lab, f"module dim 1 {light}"):
        exchange(lab, ops="write", sizes=[size], rounds=4, one_way=True)
    return blocks, port["rx_crc_errors_phy"], sender["retransmitted"]


def test_roce_retransmits_around_a_dim_lane(lab):
    # One block in 512 is lost, of some 13,000.
    blocks, bad_frames, resent = errors_in(lab, -11, 2048 * KIB)
    assert blocks["corrected_blocks"] > blocks["uncorrectable_blocks"] >= bad_frames > 0
    assert resent > 0


def test_fec_hides_the_errors_of_a_lane_that_is_only_weak(lab):
    # One block in 64 has an error, of some 1,600.
    blocks, bad_frames, _ = errors_in(lab, -7, 256 * KIB)
    assert blocks["corrected_blocks"] > 0 and bad_frames == 0
    with ethtool.setting(lab[0], "--set-fec encoding off", "--set-fec encoding auto"):
        assert ethtool.show(lab[0], "--show-fec")["active"] != ["RS"]
        blocks, bad_frames, resent = errors_in(lab, -7, 256 * KIB)
    assert blocks["corrected_blocks"] == 0 and bad_frames > 0 and resent > 0
    assert ethtool.show(lab[0], "--show-fec")["active"] == ["RS"]
