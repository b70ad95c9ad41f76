# SPDX-License-Identifier: GPL-2.0-only
"""Labs that resume a saved boot, and nodes that lose power or reboot and come back."""

import hashlib
import os
import re
import time

import pytest

from lib import labs, moving, network, switches, traffic
from lib.cluster import on
from lib.lab_user import SECONDS, cases, lines_of, roce_lab
from roce_lab import GuestFailed
from roce_lab.artifacts import builds, kernels
from roce_lab.base.report import LabError
from roce_lab.host import cache

TIMEOUT = ("--timeout", str(SECONDS))
# What differs from one boot to the next, and then what must not.
PORTRAIT = """
    date +%s.%N; od -An -N16 -tx8 /dev/urandom; cat /proc/sys/kernel/random/boot_id
    hostname; cat here /proc/cmdline /sys/devices/system/clocksource/*/available_clocksource
    env | grep ROCE_ | sort; ip -o link | cut -d: -f2-; cat /sys/class/infiniband/*/node_guid
    cut -d' ' -f1 /proc/modules | sort; cut -d' ' -f2,3 /proc/mounts
    [ -z "$ROCE_MODULE" ] || sha256sum <$ROCE_MODULE"""


def portraits(folder, *options):
    """Return what the lab said, and each node's random and other lines."""
    started = time.time()
    done = roce_lab("run", *TIMEOUT, *options, "--", "sh", "-ec", PORTRAIT, cwd=folder)
    assert done.returncode == 0, done.stderr
    nodes = [lines for node in (0, 1) if (lines := lines_of(node, done.stdout))]
    assert all(started < float(lines[0]) < time.time() for lines in nodes)
    return done.stderr, [line for lines in nodes for line in lines[1:3]], [
        lines[3:] for lines in nodes]


def test_a_resumed_lab_is_like_a_booted_one(tmp_path):
    (tmp_path / "here").write_text("this folder\n")
    nics = ("--nic", "roce_nic,rxe")
    said, cold_random, cold = portraits(tmp_path, *nics, "--cold")
    assert "booting roce_nic, rxe" in said and "resuming" not in said
    _, first_random, first = portraits(tmp_path, *nics)
    said, second_random, second = portraits(tmp_path, *nics)
    assert "resuming roce_nic, rxe" in said and "booting" not in said
    assert cold == first == second
    assert len({*cold_random, *first_random, *second_random}) == 12
    assert second[1][:2] == ["node1", "this folder"]
    (driver,) = builds.modules(kernels.stock())
    assert second[0][-1].split()[0] == hashlib.sha256(driver.read_bytes()).hexdigest()
    assert "a saved boot: rxe, stock kernel, 1 CPU, 1024M" in [
        about.read_text() for about in cache.root().glob("boot-*/.about")]


def test_a_damaged_saved_boot_is_booted_past_and_dropped(tmp_path):
    (tmp_path / "here").write_text("\n")
    # No other test has a lab of this size.
    options = ("--nodes", "1", "--memory", "333M")
    portraits(tmp_path, *options)
    (folder,) = [about.parent for about in cache.root().glob("boot-*/.about")
                 if "333M" in about.read_text()]
    try:
        os.truncate(folder / "state", 1 << 20)
        said, _, _ = portraits(tmp_path, *options)
        assert "could not resume the saved boot" in said
        assert not (folder / cache.STAMP).exists()
    finally:
        (folder / ".about").unlink()


def test_under_run_a_node_comes_back_and_its_command_starts_again(tmp_path):
    server = """
        echo boot $ROCE_BOOT; [ ! -e /tmp/earlier ]; touch /tmp/earlier
        rping -s -v -C 1 & until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
        roce-barrier; wait $!; roce-barrier
        case $ROCE_BOOT in
        1) reboot ;;
        2) roce-fault power cycle 100ms ;;
        3) roce-fault power off ;;
        esac
        exit 9"""
    client = """
        for boot in 1 2 3; do roce-barrier; rping -c -V -C 1 -a 192.0.2.1; roce-barrier; done
        ! roce-barrier"""
    done = roce_lab("run", *TIMEOUT, "--junit", "j.xml", "--on", "0", f"set -e; {server}",
                    "--on", "1", f"set -e; {client}", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"boot (\d)", cases(tmp_path / "j.xml")["node0"]["system-out"]) == list("123")
    assert done.stdout.count("server ping data") == 3
    assert "node0 is powered off" in done.stderr


@pytest.mark.ruins_lab
@on(labs.RXE, labs.NETDEV, labs.LOSSLESS)
def test_a_peer_sees_a_loss_of_power_and_connects_again(lab):
    # A card would give up if the host stalled its peer for a few short timeouts.
    timeout = 8 if lab[1].nic == "rxe" else traffic.PATIENT
    server, client = switches.writes(lab[0], lab[1], f"--run_infinitely -s 4096 -t 4 -u {timeout}")
    lab[0].run(moving.FLOWING)
    lab[0].fault("power", "off")
    assert not server.running
    if not lab.options.fabric:
        network.await_carrier(lab[1], 0)
    if lab[1].nic == "rxe":
        # It resends for ever, and its packets pile up behind ARP.
        lab[1].wait_until("ip neighbour | grep -qE 'INCOMPLETE|FAILED'", client)
    client.kill()
    with pytest.raises(LabError, match="node0 is powered off"):
        lab[0].fault("link", "down")
    with pytest.raises(LabError, match="node1 is running already"):
        lab[1].fault("power", "on")

    # Its peer is still off when it comes back.
    lab[1].fault("reboot")
    if not lab.options.fabric:
        network.await_carrier(lab[1], 0)
    lab[0].fault("power", "on")
    for node in lab.nodes[:2]:
        network.await_carrier(node, 1)
        assert node.env("ROCE_BOOT") == "2"
    traffic.exchange(lab, sizes=[5000])


@pytest.mark.ruins_lab
@on(labs.JITTER)
def test_commands_wait_for_a_node_that_restarts_and_a_crashed_lab_is_not_saved(lab, tmp_path):
    with pytest.raises(GuestFailed):
        lab[0].run("reboot")
    assert lab[0].run("echo $ROCE_BOOT $PWD").stdout == f"2 {lab.folder}\n"

    lab[1].guest.emulator.service.kill()
    lab[1].guest.agent.join()
    with pytest.raises(LabError, match="node1 has stopped; first"):
        lab.save(tmp_path)
    assert not list(tmp_path.iterdir())
    lab[1].fault("power", "on")
    assert "node1 stopped unexpectedly, since its QEMU got signal 9" in lab.cluster.troubles()[0]
    traffic.exchange(lab)
