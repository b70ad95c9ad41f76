# SPDX-License-Identifier: GPL-2.0-only
"""Moves nodes to new QEMU processes while they work."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from lib import labs, moving, switches, traffic
from lib.cluster import on
from roce_lab.base.report import LabError
from roce_lab.guests import streams


@on(labs.PLAIN, labs.RXE, labs.NETDEV, labs.JITTER, labs.IOMMU, labs.LOSSLESS)
def test_verified_traffic_goes_on_through_a_migration_of_each_end(lab):
    lossless = lab.options.link == "cable" and "rxe" not in lab.options.nics
    before = [lossless and node.run(moving.SCARS).stdout for node in lab]
    options = {"ack_timeout": traffic.PATIENT} if lossless else {}
    if "rxe" in lab.options.nics:
        options["ops"] = traffic.UNFENCED
    processes = traffic.start(lab, until_signal=True, qps=2, sizes=[1, 4097, 300_000], **options)
    for index in (0, 1):
        lab[0].run(moving.FLOWING)
        old = lab[index].guest.emulator.service
        assert lab[index].migrate() > 0
        assert not old.running()
    lab[0].run(moving.FLOWING)
    processes[1].send_signal(signal.SIGUSR1)
    assert [report["status"] for report in traffic.reports(processes)] == ["success"] * 2
    assert [lossless and node.run(moving.SCARS).stdout for node in lab] == before


@on(labs.PLAIN, labs.NETDEV)
def test_a_full_link_outlasts_migrations_that_fail_in_their_pause_and_one_that_does_not(
        lab, monkeypatch):
    def finish_and_fail(monitor, finish=streams.finish):
        finish(monitor)
        raise LabError("made to fail")

    server, client = switches.writes(lab[0], lab[1], "-b -q 4 -n 5000000 --noPeak -u 18")
    for node in lab:
        node.run(moving.FLOWING)
        old = node.guest.emulator
        with monkeypatch.context() as patch, pytest.raises(LabError, match="made to fail"):
            patch.setattr(streams, "finish", finish_and_fail)
            node.migrate()
        assert node.guest.emulator is old
    traffic.exchange(lab, sizes=[5000], ack_timeout=traffic.PATIENT)
    lab[0].migrate()
    traffic.exchange(lab, sizes=[5000], ack_timeout=traffic.PATIENT)
    assert server.running and client.running
    server.kill()
    client.kill()


def test_open_files_output_and_faults_outlast_a_migration(lab):
    node = lab[0]
    (lab.folder / "inner").mkdir()
    (lab.folder / "inner/read").write_text("first\nsecond\n")
    worker = node.start("""
        cp /usr/bin/dash shell; cd inner
        exec ../shell -ec '
            exec 3<read 4>written 5>>appended; read -r line <&3; stat -c %i read . >&2
            count=0
            until [ -e stop ]; do
                count=$((count + 1)); echo $count; echo $count >&4; echo $count >&5
            done
            cat <&3 >&2; stat -c %i read . >&2; ls >&2'""")
    worker.wait_for_more(r"\d+\n", 5)
    node.fault("module", "temperature", 71)
    faults = node.fault("status")
    lab[0].migrate()
    worker.wait_for_more(r"\d+\n", 5)
    (lab.folder / "inner/stop").touch()
    done = worker.wait()
    assert done.stdout.split() == [str(n + 1) for n in range(len(done.stdout.split()))]
    for name in ("written", "appended"):
        assert (lab.folder / "inner" / name).read_text() == done.stdout
    inodes = done.stderr.split()[:2]
    assert done.stderr.split()[2:] == ["second", *inodes, "appended", "read", "stop", "written"]
    assert node.fault("status") == faults
    node.fault("clear")


def test_many_can_wait_for_the_monitor_of_a_node_that_migrates(lab):
    def ask():
        statuses = {lab[0].qmp("query-status")["status"]}
        while not migration.done():
            statuses.add(lab[0].qmp("query-status")["status"])
        return statuses

    with ThreadPoolExecutor(9) as threads:
        migration = threads.submit(lab[0].migrate)
        askers = [threads.submit(ask) for _ in range(8)]
    assert migration.result() > 0
    assert [each.result() for each in askers] == [{"running"}] * 8


def test_a_deleted_file_that_is_open_refuses_a_migration_and_harms_nothing(lab):
    (lab.folder / "gone").write_text("still here\n")
    reader = lab[0].start("exec 3<gone; echo open; until [ -e read ]; do sleep 0.05; done; "
                          "read -r line <&3; echo $line")
    reader.wait_for_output("open")
    os.unlink(lab.folder / "gone")
    with pytest.raises(LabError, match="node0 has the shared file 'gone' open"):
        lab[0].migrate()
    (lab.folder / "read").touch()
    assert reader.wait().stdout == "open\nstill here\n"


@pytest.mark.ruins_lab
def test_an_empty_slot_migrates_and_then_takes_a_card(lab):
    lab[0].fault("unplug", "surprise")
    lab[0].migrate()
    assert lab[0].fault("status") == {"plugged": False}
    lab[0].fault("plug")
    lab[0].wait_until("roce-port-up")
    traffic.exchange(lab)
