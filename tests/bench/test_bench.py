# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's parsers, statistics and command line. Nothing here is timed."""

import argparse
import contextlib
import json
import os
import re
import subprocess
from collections import defaultdict

import pytest

from roce_dev import bench, manual, pairs
from roce_dev.bench import instructions, perftest, programs, storage, tables, usage
from roce_lab.base.report import LabError, UsageError

LATENCY = (
    " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
    "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] \n"
    " 2       20000          9.01           812.50       12.90    \t       14.11       \t-nan   "
    "\t\t31.75   \t\t95.00  \n")
BANDWIDTH = (
    " #bytes     #iterations    BW peak[MiB/sec]    BW average[MiB/sec]   MsgRate[Mpps]\n"
    " 65536      500              0.00               26.50  \t\t   0.000424\n---\n")
PROFILE = """\
events: Ir
fn=count_post
10 5000
cfn=post
calls=1000 40
+1 120000
fi=inlined.h
+2 3000
cfn=unlock
calls=1000 7
* 1000
fn=post
40 120000
cfn=host_dma_read
calls=1000 3
41
"""


@pytest.mark.parametrize("value, text", [
    (0, "0"), (0.5204, "0.520"), (9.996, "10.0"), (12.94, "12.9"), (32591.4, "32591")])
def test_a_number_has_three_digits_and_no_exponent(value, text):
    assert tables.number(value) == text


def test_an_outlier_shows_in_the_range_and_not_in_the_median():
    assert tables.spread([11, 900, 10]) == "11.0 (10.0-900)"
    assert tables.spread([11]) == "11.0"


class Fixed(bench.Session):
    """Boots nothing. Each figure of the Nth trial is N."""

    def plain(self, nic):
        return None

    def boot(self, *words):
        return contextlib.nullcontext()

    def interleave(self, trials, default_runs=1):
        return {name: defaultdict(lambda value=value: [value])
                for value, name in enumerate(trials, 1)}


@pytest.mark.parametrize("part, only, titles, first_row", [
    ("headline", None, "Median (range)|roce_nic|Soft-RoCE|Ratio",
     "WRITE latency, 2 B (us)|1.00|2.00|2.00x"),
    ("headline", "rxe", "Median (range)|Soft-RoCE", "WRITE latency, 2 B (us)|1.00"),
    ("switch", None, "Median (range)|Direct|Through a switch|Ratio",
     "WRITE latency, 2 B (us)|1.00|2.00|2.00x"),
    ("scale", None, "WRITE, 64 KiB|MiB/s|Ratio", "100 busy QPs|1.00"),
    ("mtu", None, "Median (range)|MTU 4096|MTU 1024|Ratio",
     "WRITE bandwidth, 64 KiB (MiB/s)|1.00|2.00|2.00x"),
    ("capture", None, "Median (range)|Direct|With ``--pcap``|Ratio",
     "WRITE latency, 2 B (us)|1.00|2.00|2.00x"),
    ("post", None, "Mean time in a post (us)|Default|``--no-busy-poll``|Ratio|Whole round",
     "The peer answers after 30 us|1.00|2.00|0.500x|0.500x"),
    ("threads", None, "WRITEs (1000/s)|One thread|Two threads|Ratio", "8 B|131|262|2.00x"),
    ("crowded", None, "Two guests, one core|Default|``--no-busy-poll``",
     "WRITE latency, 2 B (us)|1.00|2.00"),
    ("paging", None, "Median (range)|Pinned|On demand|Ratio",
     "Register 1 GiB in 4 KiB pages (ms)|1.00|2.00|2.00x"),
    ("memory", None, "Bytes in the model|New|After use", "RC QP, ``max_dest_rd_atomic`` 1|7|8")])
def test_a_table_holds_what_was_measured_and_no_more(part, only, titles, first_row, capsys,
                                                     monkeypatch):
    monkeypatch.setattr(programs, "counted", str)
    monkeypatch.setattr(programs, "on_host", lambda *_: {"new_qp": 7, "used_qp": 8, "region": 9})
    given = argparse.Namespace(brief=False, only=only, output=None, tool=None)
    bench.PARTS[part](Fixed(given, None))
    rows = [re.sub("  +", "|", line) for line in capsys.readouterr().out.splitlines()]
    assert (rows[1], rows[3]) == (titles, first_row)


@pytest.mark.parametrize("measure, advantage", [
    (perftest.WRITE_LATENCY, 50), (perftest.WRITE_BANDWIDTH, 1 / 50)])
def test_less_latency_and_more_bandwidth_are_better(measure, advantage):
    samples = {measure.test.name(lab): {measure.figure: values}
               for lab, values in {"small": [9, 10, 700], "large": [400, 500, 501]}.items()}
    assert measure.advantage(samples, "small", "large") == pytest.approx(advantage)


def test_a_table_is_restructured_text():
    assert tables.render([["Size", "us"], [tables.size(65536), "1.5"], [tables.size(1536)]]) == (
        "======  ===\nSize    us\n======  ===\n64 KiB  1.5\n1536 B\n======  ===")


def test_perftests_columns_are_found_by_title():
    assert pairs.column(LATENCY, "t_typical[usec]") == 12.9
    assert pairs.column(LATENCY, "99% percentile[usec]") == 31.75
    assert pairs.column(BANDWIDTH, "BW average[MiB/sec]") == 26.5
    for report in (LATENCY, "Completion with error at client\n"):
        with pytest.raises(LabError, match="printed no MsgRate"):
            pairs.column(report, "MsgRate[Mpps]")


@pytest.mark.parametrize("brief, full, amount", [
    (False, 1000, 1000), (True, 1000, 50), (False, 4, 5), (True, 20, 5)])
def test_a_trial_never_gets_fewer_iterations_than_its_tool_takes(brief, full, amount):
    session = bench.Session(argparse.Namespace(brief=brief, only=None, output=None), None)
    assert session.amount(full, least=5) == amount


def test_a_programs_figures_are_found_among_other_output():
    assert programs.figures("warning 1 of 2\nbandwidth 3259.5\ndoorbell_us 5e-01\n") == {
        "bandwidth": 3259.5, "doorbell_us": 0.5}
    with pytest.raises(LabError, match="no figure"):
        programs.figures("bandwidth nan\n")


def test_only_what_a_function_calls_is_counted():
    assert instructions.cost_of_callees(PROFILE) == {"count_post": 121000, "post": 0}


def test_fios_first_job_gives_the_latency_and_its_second_the_rate():
    jobs = [{"read": {"iops": iops, "lat_ns": {"percentile": {"50.000000": median}}}}
            for iops, median in ((2000, 450000), (7000, 4000000))]
    assert storage.read_report("note: a remark\n" + json.dumps({"jobs": jobs})) == {
        "latency": 450, "reads": 7000}
    with pytest.raises(LabError, match="lacks a figure"):
        storage.read_report(json.dumps({"jobs": jobs[:1]}))


def test_the_manual_has_the_recipes_that_the_storage_part_runs():
    assert "losetup" in manual.blocks("applications")["nvme-target"]
    assert "nvme connect" in manual.blocks("applications")["nvme-connect"]


def test_a_grandchild_is_a_descendant():
    with subprocess.Popen(["sh", "-c", "sh -c 'echo $$; read -r _'; true"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        grandchild = int(child.stdout.readline())
        found = usage.descendants()
    assert {child.pid, grandchild} <= found and os.getpid() not in found


@pytest.mark.parametrize("words, complaint", [
    ("latency", "no part 'latency'"), ("--nic rxe", "chooses its nodes"),
    ("--runs 0", "whole number"), ("incast --fabric nowhere", "nowhere"),
    ("switch --tool ib_send_bw", "does not run ib_send_bw"),
    ("instructions --output /dev/null/folder", "cannot create")])
def test_a_mistake_is_refused_before_anything_boots(words, complaint):
    with pytest.raises(UsageError, match=complaint):
        bench.main(words.split())


@pytest.mark.soak
@pytest.mark.alone
@pytest.mark.parametrize("part, row", [("threads", "64 KiB"), ("crowded", "WRITE latency, 2 B")])
def test_a_part_runs_in_guests(part, row, capsys):
    assert bench.main([part, "--brief", "--runs", "1"]) == 0
    assert re.search(rf"(?m)^{row}.*  [\d.]*[1-9]", capsys.readouterr().out)
