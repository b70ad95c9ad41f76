# SPDX-License-Identifier: GPL-2.0-only
"""Each kind of system sleep, under a process's traffic."""

import contextlib

import pytest

from lib import network
from lib.card import SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.labs import DEBUG, IOMMU, PLAIN
from lib.tools import TOOLS
from lib.waiting import until
from lib.workloads import Users

# This writes the image, and restores it as a new boot would.
HIBERNATE = """modprobe brd rd_nr=1 rd_size=1000000
    mkswap /dev/ram0; swapon /dev/ram0; cd /sys/power; cat /sys/block/ram0/dev >resume
    echo 1 >pm_debug_messages; echo test_resume >disk; echo disk >state; swapoff /dev/ram0
    dmesg | grep -q 'image restored successfully'"""


@contextlib.contextmanager
def in_use(lab):
    """Yield the node that is to sleep. Its process, its port and the lab must work afterwards."""
    node, card = lab[0], Card(lab[0])
    health, users = card.health(), Users(node, lab[1])
    yield node
    users.victim.wait_for_output("lost")
    network.await_port(node, "ACTIVE")
    assert "works again" in users.stop()
    TOOLS["rping"].run(node, lab[1])
    assert card.health() == health
    node.run("echo awake >woken")
    assert (lab.folder / "woken").read_text() == "awake\n"


def is_in_d3hot(node):
    ports = [each["pci_bridge"] for each in node.qmp("query-pci")[0]["devices"]
             if each["qdev_id"] == "bay"]
    return all(bar["address"] == -1 for bar in ports[0]["devices"][0]["regions"])


# At a wake-up QEMU loads an unpacked kernel again, over the running one. This one is a bzImage.
# The firmware then leaves extended configuration space off, and with it AER.
@pytest.mark.soak
@pytest.mark.ruins_lab
@on(DEBUG)
def test_suspend_to_ram(lab):
    with in_use(lab) as node:
        sleep = node.start("echo deep >/sys/power/mem_sleep; echo mem >/sys/power/state")
        until(lambda: node.qmp("query-status")["status"] == "suspended" or not sleep.running)
        assert is_in_d3hot(node)
        node.qmp("system_wakeup")
        sleep.wait()


@on(PLAIN)
def test_a_port_that_is_down_stays_down_through_a_suspend(lab):
    node = lab[0]
    with network.changed(node, "ip link set $ROCE_NETDEV down", "roce-port-up"):
        node.run(SUSPEND_DEVICES)
        assert "DOWN" in node.run(f"cat {network.PORT}/state").stdout
    TOOLS["rping"].run(node, lab[1])


@pytest.mark.soak
@on(IOMMU)
def test_suspend_to_idle(lab):
    with in_use(lab) as node:
        sleep = node.start("modprobe button; echo freeze >/sys/power/state")
        until(lambda: is_in_d3hot(node))
        # The power button. It may yet abort the sleep, which is all the same to the card.
        node.qmp("system_powerdown")
        sleep.wait(check=False)


@pytest.mark.soak
@pytest.mark.alone      # the alarm must not pass before the guest sleeps
@on(PLAIN, "--kernel oldest")
def test_rtcwake(lab):
    with in_use(lab) as node:
        node.run("rtcwake -m mem -s 10")
        assert node.run("cat /sys/power/pm_wakeup_irq").stdout == "8\n"


@on(PLAIN, "--kernel oldest")
def test_a_hibernation_that_stops_at_the_devices(lab):
    with in_use(lab) as node:
        node.run("cd /sys/power; echo devices >pm_test; echo disk >state; echo none >pm_test")


@pytest.mark.soak
@on("--memory 2048")
def test_hibernation(lab):
    with in_use(lab) as node:
        node.run(HIBERNATE, timeout=600)
