# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab sim`, as a user runs it: its results, its events and its failures."""

import glob
import os
import re
import signal
import subprocess
import time

import pytest

from roce_lab import cache
from roce_lab.sim import results

LAB = cache.SCRIPTS / "roce-lab"
TABLES = {f"{table}.csv" for table in results.TABLES}
# Of a line's rate, with 4096 bytes in a packet.
GOODPUT = 4096 / (4096 + 58 + 24)
CONGESTED = """
    duration = "2 ms"
    rate = "40G"
    switch = [{ name = "leaf0-1", hosts = "0-7" }, { name = "spine0-3" }, { pfc = [0], ecn = [0] }]
    link = { from = "leaf0-1", to = "spine0-3" }
    nic.pfc = [0]
    flow = { from = "0-3", to = "4-5" }
"""
TWO_HOSTS = 'duration = "4 ms"\nrate = "10G"\nhosts = 2\n'


class Sim:
    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "test-results"

    def start(self, text, *options):
        (self.folder / "test.toml").write_text(f"format = 1\n{text}")
        return subprocess.Popen([LAB, "sim", "test.toml", *options], cwd=self.folder, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def __call__(self, text, *options, status=0, plot=False):
        with self.start(text, *options, *["--no-plot"] * (not plot)) as process:
            self.stdout, self.stderr = process.communicate(timeout=900)
        assert process.returncode == status, self.stderr
        return self

    def files(self):
        return {path.name: path.read_bytes() for path in self.out.iterdir()}

    def rows(self, table, **wanted):
        return [row for row in results.rows(self.out, table)
                if all(row[column] == str(value) for column, value in wanted.items())]

    def total(self, table, column, **wanted):
        return results.total(self.rows(table, **wanted), column)

    def flow(self, name="flow1"):
        return self.rows("flow_totals", flow=name)[0]

    def rate(self, name, after_ms, until_ms):
        rates = [float(row["gbps"]) for row in self.rows("flows", flow=name)
                 if after_ms < float(row["time_us"]) / 1000 <= until_ms]
        return sum(rates) / len(rates)


@pytest.fixture
def sim(tmp_path):
    return Sim(tmp_path)


def test_a_seed_decides_every_byte(sim):
    first = sim(CONGESTED, plot=True).files()
    assert first.keys() == TABLES | {"summary.txt", "plot.png"}
    assert first["plot.png"].startswith(b"\x89PNG")
    assert first["summary.txt"].decode() == sim.stdout
    assert sim.total("port_totals", "marks") > 0 < sim.total("host_totals", "cnps_handled")
    assert sim(CONGESTED, plot=True).files() == first

    other = sim(CONGESTED, "--seed", "2").files()
    assert other.keys() == TABLES | {"summary.txt"}, "the plot of other results is gone"
    assert all(other[name] != first[name] for name in TABLES)
    assert sim(f"seed = 2\n{CONGESTED}").files() == other


@pytest.mark.parametrize("verb", ["write", "send", "read"])
def test_one_flow_fills_a_long_link(sim, verb):
    sim(f"""
        duration = "2 ms"
        measure_from = "1 ms"
        rate = "100G"
        cable = "20 km"
        hosts = 2
        flow = {{ from = 0, to = 1, verb = "{verb}" }}
    """)
    assert float(sim.flow()["gbps"]) == pytest.approx(100 * GOODPUT, rel=0.01)


def test_sampling_does_not_change_what_happens(sim):
    often = sim(f'sample = "3 us"\n{CONGESTED}').files()
    seldom = sim(f'sample = "2 ms"\n{CONGESTED}').files()
    assert often["flow_totals.csv"] == seldom["flow_totals.csv"]
    assert often["host_totals.csv"] == seldom["host_totals.csv"]


@pytest.mark.parametrize("verb", ["write", "read", "send"])
def test_a_flow_fills_an_800g_link_and_delivers_its_size(sim, verb):
    sim(f'duration = "1 ms"\nrate = "800G"\nhosts = 2\n'
        f'flow = {{ from = 1, to = 0, verb = "{verb}", size = 50000001 }}')
    flow = sim.flow()
    assert (flow["state"], flow["bytes"]) == ("finished", "50000001")
    assert float(flow["gbps"]) == pytest.approx(800 * GOODPUT, rel=0.002)
    assert sim.total("host_totals", "packets_sent", host=1) == 12208


def test_a_round_trip_takes_the_cables_and_the_frames_time(sim):
    sim(TWO_HOSTS + 'cable = "1 km"\nflow = { from = 0, to = 1, size = 4096, start = "1 ms" }')
    # Each of the WRITE and its ACK crosses two cables, with 24 bytes of the wire's own.
    expected = 1000 + 4 * 5 + 2 * (4096 + 74 + 24 + 62 + 24) * 8 / 10_000
    assert float(sim.flow()["end_us"]) == pytest.approx(expected, abs=0.004)


def test_flows_start_and_stop(sim):
    sim(TWO_HOSTS + 'measure_from = "1510 us"\n'
        'flow = { from = 0, to = 1, count = 2, start = "1 ms", stagger = "1 ms", stop = "3 ms" }')
    first, second = sim.rows("flow_totals")
    assert [(flow["state"], flow["start_us"], flow["end_us"]) for flow in (first, second)] == [
        ("stopped", "1000.000", "3000.000"), ("stopped", "2000.000", "3000.000")]
    assert float(first["gbps"]) == pytest.approx(10 * GOODPUT * 0.99 / 1.49, rel=0.01)
    assert float(second["gbps"]) == pytest.approx(5 * GOODPUT, rel=0.02)
    together = float(re.search(r"(?m)^flow1 +\S+ +(\S+)", sim.stdout)[1])
    assert together == pytest.approx(10 * GOODPUT, rel=0.01)
    assert not any(float(row["line_gbps"]) for row in sim.rows("ports")
                   if float(row["time_us"]) > 3050)


def test_ecmp_uses_every_spine_and_keeps_order(sim):
    sim(CONGESTED.replace('to = "4-5"', 'to = "4-7", count = 4'))
    for spine in range(4):
        assert float(sim.rows("port_totals", device=f"spine{spine}", peer="leaf1",
                              priority=0)[0]["line_gbps"]) > 10
    assert sim.total("host_totals", "out_of_sequence") == 0


@pytest.mark.parametrize("rate, cable", [("800G", "300 m"), ("25G", "10 km")])
def test_computed_headroom_loses_nothing_and_less_loses_frames(sim, rate, cable):
    # With the receiver stalled, the switch must hold all that is on its way.
    text = f"""
        duration = "2 ms"
        rate = "{rate}"
        cable = "{cable}"
        mtu = 4200
        hosts = 2
        nic = {{ pfc = [0], buffer_size.0 = "340 KB" }}
        flow = {{ from = 0, to = 1, count = 8 }}
        event = {{ at = 0, hosts = 1, receive_rate = 0 }}
        [switch]
        pfc = [0]
    """
    computed = 3 * (4200 + 46) + 84 + {"800G": 300_000, "25G": 312_500}[rate]
    needed = sim(text).total("port_totals", "headroom_peak", peer="host0")
    assert sim.total("port_totals", "drops") == 0
    assert sim.total("port_totals", "pauses_sent", device="host1") > 0
    assert computed - 3 * 4246 - 0.01 * computed < needed <= computed

    assert sim(f"{text}headroom = {needed}").total("port_totals", "drops") == 0
    assert sim(f"{text}headroom = {needed - 1}").total("port_totals", "drops", peer="host0") > 0


@pytest.mark.parametrize("where, senders", [("nic", (1, 1, 1)), ("switch", (1, 2, 3))])
def test_ets_shares_follow_the_weights(sim, where, senders):
    weights = {1: 10, 2: 30, 3: 60}
    sim('duration = "5 ms"\nmeasure_from = "1 ms"\nrate = "100G"\nhosts = 4\n'
        + "".join(f'[{table}]\npfc = "1-3"\ndscp_priority = {{ 1 = 1, 2 = 2, 3 = 3 }}\n'
                  + "weight = { 1 = 10, 2 = 30, 3 = 60 }\n" * (table == where)
                  for table in ("nic", "switch"))
        + "".join(f'[[flow]]\nfrom = {sender}\nto = 0\ndscp = {dscp}\nmessage = {size}\n'
                  'depth = 256\n'
                  for sender, dscp, size in zip(senders, weights, (65536, 1000, 4096))))
    for priority, weight in weights.items():
        port, = sim.rows("port_totals", peer="host0", priority=priority)
        assert float(port["line_gbps"]) == pytest.approx(weight, abs=2)


def test_a_slow_receiver_slows_its_sender_without_loss(sim):
    sim(TWO_HOSTS + """
        switch = { pfc = [0], xoff = "20 KB" }
        nic = { pfc = [0], buffer_size.0 = "40 KB" }
        flow = { from = 0, to = 1 }
        event = [{ at = "3 ms", hosts = 1, receive_rate = "unlimited" },
                 { at = "1 ms", hosts = 1, receive_rate = "2G" }]
    """)
    assert sim.rate("flow1", 1.1, 3) == pytest.approx(2 * GOODPUT, rel=0.02)
    assert sim.rate("flow1", 3.1, 4) == pytest.approx(10 * GOODPUT, rel=0.02)
    assert sim.total("port_totals", "drops") == 0
    assert float(sim.rows("port_totals", device="host0", priority=0)[0]["paused_us"]) > 1400


def test_a_switch_setting_changes_at_its_time(sim):
    sim("""
        duration = "2 ms"
        hosts = 3
        flow = { from = "1-2", to = 0 }
        switch = { pfc = [0], ecn_at = "dequeue" }
        nic.pfc = [0]
        event = { at = "1 ms", ecn = [0], ecn_kmin = 300000, ecn_kmax = 400000 }
    """)
    marked = [float(row["time_us"]) for row in sim.rows("ports") if int(row["marks"])]
    assert min(marked) == 1010


def test_a_flow_outlasts_a_short_outage_and_a_long_one_is_reported(sim):
    text = TWO_HOSTS + """
        cable = "1 km"
        flow = { from = 0, to = 1, size = "2 MB", ack_timeout = "60 us", retries = 3 }
        [[event]]
        at = "1 ms"
        hosts = 1
        link = "down"
    """
    sim(text + '[[event]]\nat = "1.2 ms"\nhosts = 1\nlink = "up"')
    assert (sim.flow()["state"], sim.flow()["bytes"]) == ("finished", "2000000")
    assert sim.total("host_totals", "packets_resent") > 0

    sim(text, status=3)
    assert sim.flow()["state"] == "failed"
    assert "FAILED: flow1 at 1." in sim.stdout and "retry counter exceeded" in sim.stdout
    assert "1 of 1 flows failed" in sim.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_and_spoils_nothing(sim, number):
    before = sim(CONGESTED).files()
    with sim.start(CONGESTED.replace("2 ms", "60 s")) as process:
        while "% of 60 s simulated" not in (line := process.stderr.readline()):
            assert line
        work, = set(sim.out.iterdir()) - {sim.out / name for name in before}
        tables = os.stat(work / "flows.csv")
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode in (128 + number, -number)

    def in_use():
        return any(same_file(path, tables) for path in glob.glob("/proc/[0-9]*/fd/*"))

    deadline = time.monotonic() + 60
    while work.exists() or in_use():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert sim.files() == before


def same_file(path, status):
    try:
        return os.path.samestat(os.stat(path), status) and "flows.csv" in os.readlink(path)
    except OSError:
        return False


@pytest.mark.parametrize("text, complaint", [
    ("switch.ecn_kmin = 300000", "test.toml: switch switch0 port 0: ecn_kmin"),
    ('event = [{ at = 0, pfc = [1] }, { at = "1 ms", weight.1 = 50 }]', "test.toml: event[2]"),
    ('nic = { pfc = [3], buffer_size.3 = "10 KB" }', "nic (host 0): buffer_size.3 is 10000 bytes"),
])
def test_what_the_models_refuse_names_the_file_and_writes_nothing(sim, text, complaint):
    sim(f"{TWO_HOSTS}flow = {{ from = 0, to = 1 }}\n{text}", status=2)
    assert complaint in sim.stderr
    assert [path.name for path in sim.folder.iterdir()] == ["test.toml"]


def test_a_bad_folder_is_refused_before_the_run(sim):
    assert "'no' is not a folder" in sim(CONGESTED, "--output", "no/such", status=2).stderr
    assert "'test.toml' is not a folder" in sim(CONGESTED, "--output", "test.toml", status=2).stderr
