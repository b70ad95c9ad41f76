# SPDX-License-Identifier: GPL-2.0-only
"""Each fault strikes on the debug kernel, during a process's traffic and NVMe-oF I/O at once."""

import itertools
import re
import time
from functools import partial

import pytest

from lib import network
from lib.card import LOAD, SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.debug_kernel import assert_checkers_on, assert_no_leak, assert_nothing_mapped
from lib.labs import DEBUG
from lib.tools import TCP_PORT, TOOLS
from lib.waiting import until
from lib.workloads import Disk, Users, stop

SOAK_ROUNDS = 1
JITTERY = f"{DEBUG} --jitter"
CONFIGURE = "dcb pfc set dev $ROCE_NETDEV prio-pfc 5:on"
UNCONFIGURE = "dcb pfc set dev $ROCE_NETDEV prio-pfc all:off"
SETTINGS = ("ip -brief address show $ROCE_NETDEV | cut -c 30-; cd /sys/class/net/$ROCE_NETDEV; "
            "cat ifindex mtu; dcb pfc show dev $ROCE_NETDEV prio-pfc")
# Makes the driver give the device a command.
QUERY_QPS = "rdma resource show qp"
HALT = ["perl", "-e", "syscall(169, 0xfee1dead, 0x28121969, 0xcdef0123, 0)"]   # reboot(2)


class NodeUnderTest:
    """The node that gets the faults, with the traffic that crosses its card."""

    def __init__(self, lab, index, disk):
        self.node, self.peer = lab[index], lab[1 - index]
        self.card = Card(self.node)
        self.disk = disk
        self.configure()

    def configure(self):
        """Give the port a setting, and note all that a reset must keep."""
        self.settings = self.node.run(f"{CONFIGURE} && {SETTINGS}").stdout
        self.device = self.card.rdma_device()

    def users(self):
        return Users(self.node, self.peer)

    def resume(self, users):
        """The process that had the old queues goes on using them. Return what it printed."""
        with network.growth(network.counters, self.node) as moved:
            self.disk.await_progress()
            printed = users.stop()
        assert moved["bad_doorbell"] == 0
        return printed


def unnoticed(dut):
    """Faults that the transport rides out, or that need no action."""
    users = dut.users()
    for fate in ("drop", "corrupt", "mark"):
        struck = dut.node.fault("status")["packets_struck"]
        dut.node.fault(fate, "count=4")
        until(lambda: dut.node.fault("status")["packets_struck"] == struck + 4)
        users.await_progress()
    for fault in ("module dim", "aer correctable"):
        dut.node.fault(fault)
        users.await_progress()
        dut.disk.await_progress()
        dut.node.fault("clear")
    users.stop()
    assert dut.card.rdma_device() == dut.device


def outage(fault, repair, dut):
    """It lasts until both kinds of connection have given up."""
    users = dut.users()
    dut.node.fault(fault)
    users.victim.wait_for_output("flushed")
    users.peer.wait_for_output("flushed")
    dut.disk.await_outage()
    dut.node.fault(repair)
    dut.disk.await_progress()
    users.stop()
    assert dut.card.rdma_device() == dut.device


def kill(dut):
    before = dut.node.run("rdma resource show ctx").stdout
    users = dut.users()
    reader = dut.disk.host.start("while :; do dd if=$(echo /dev/nvme*n1) of=/dev/null "
                                 "iflag=direct bs=256k count=2 || true; done")
    reader.wait_for_output("records in")
    reader.kill()
    users.victim.kill()
    users.peer.wait_for_output("flushed")
    stop(users.peer)
    assert dut.node.run("rdma resource show ctx").stdout == before
    dut.disk.await_progress()


def reset(cause, dut):
    users = dut.users()
    cause(dut)
    users.victim.wait_for_output("lost")
    assert dut.card.rdma_device() == dut.device
    assert dut.node.run(SETTINGS).stdout == dut.settings
    assert "works again" in dut.resume(users)


def failure(fault, reason, trigger=None):
    def cause(dut):
        with dut.card.recovering():
            dut.node.fault(fault)
            triggering = trigger and dut.node.start(trigger.format(peer=dut.peer.address))
        if triggering:
            triggering.kill()
        # No count of these few minutes is so high.
        assert max(network.port_counters(dut.node).values()) < 1 << 32
        assert re.search(reason, dut.card.diagnosis()["last_failure"])

    return partial(reset, cause)


def without_receive_checksums(fault, dut):
    """A garbled checksum is within range, and the kernel rightly reports a card that gives one."""
    switch = "ethtool -K $ROCE_NETDEV rx"
    with network.changed(dut.node, f"{switch} off", f"{switch} on"):
        fault(dut)


def removal(remove, restore, dut):
    users = dut.users()
    remove(dut)
    users.victim.wait_for_output("lost")
    assert_nothing_mapped(dut.node)
    restore(dut)
    dut.card.await_probe()
    dut.node.run("roce-port-up")
    dut.disk.follow_new_device(dut.node)
    dut.resume(users)
    dut.configure()


def rdma_removal(dut):
    """This kernel's NVMe host lets go only when the card is halted, so the card may restart."""
    users = dut.users()
    dut.node.run(dut.card.unbind_client("rdma"))
    users.victim.wait_for_output("lost")
    until(lambda: dut.card.diagnosis()["state"] == "running")
    dut.node.run(f"{dut.card.bind_client('rdma')} && roce-port-up")
    assert dut.node.run(SETTINGS).stdout == dut.settings
    dut.disk.follow_new_device(dut.node)
    dut.resume(users)
    dut.configure()


def shell(command):
    return lambda dut: dut.node.run(command.format(card=dut.card))


def inject(fault):
    return lambda dut: dut.node.fault(fault)


GROUPS = {
    "network": {
        "packets": unnoticed,
        "link": partial(outage, "link down", "link up"),
        "module": partial(outage, "module out", "module in"),
        "receiver": partial(outage, "receiver stall", "receiver resume"),
        "kill": kill,
    },
    "resets": {
        "fatal": failure("fatal", "fatal error 3"),
        "hang": failure("commands hang", "timed out", QUERY_QPS),
        "aer-nonfatal": failure("aer nonfatal", "^non-fatal PCI error"),
        "aer-fatal": failure("aer fatal", "^fatal PCI error"),
        "flr": partial(reset, shell("{card.reset}")),
        "suspend": partial(reset, shell(SUSPEND_DEVICES)),
    },
    "garbage": {
        "ones": failure("garbage ones", "all ones"),
        # Garbled, they may show any of the signs of failure.
        "registers": failure("garbage registers", "", "while :; do ethtool -S $ROCE_NETDEV; done"),
        "commands": failure("garbage commands", "garbled answer", QUERY_QPS),
        "events": failure("garbage events", "garbled event"),
        "completions": failure("garbage completions", "bad completion"),
        "ethernet": partial(without_receive_checksums, failure(
            "garbage ethernet", "Ethernet ring", "ping -q -i 0.05 {peer}")),
    },
    "removals": {
        "unbind": partial(removal, shell("{card.unbind}"), shell("{card.bind}")),
        "rmmod": partial(removal, shell("rmmod roce_nic"), shell(LOAD)),
        "unbind-rdma": rdma_removal,
    },
}
# A node's first unplug turns its lockdep off, so these come last.
UNPLUGS = {
    "surprise": partial(removal, inject("unplug surprise"), inject("plug")),
    "unplug": partial(removal, inject("unplug"), inject("plug")),
}


def in_turn(*groups):
    return zip(itertools.chain(*(group.items() for group in groups)), itertools.cycle([0, 1]))


def again_and_again(group):
    return list(itertools.product(group.items(), [1, 0])) * SOAK_ROUNDS


class Rig:
    """Both nodes, and the disk that is written to from the first fault to the last."""

    def __init__(self, lab):
        self.lab = lab
        self.disk = Disk(lab)
        self.duts = [NodeUnderTest(lab, index, self.disk) for index in range(2)]

    def run(self, plan):
        """Each step is a fault's name, the function that injects it, and the node that gets it."""
        for (name, fault), index in plan:
            start = time.monotonic()
            print(f"{name} on {self.lab[index].name}", end=": ", flush=True)
            fault(self.duts[index])
            print(f"{time.monotonic() - start:.1f} s")

    def close(self):
        self.disk.close()
        for node in self.lab.nodes:
            node.run(UNCONFIGURE)
        assert_no_leak(*self.lab.nodes)

    def shut_down(self):
        """The host is halted, not powered off, so a card that was left running would answer."""
        host = self.disk.host
        assert_no_leak(*self.lab.nodes, lockdep=False)
        users = Users(host, self.disk.target)
        self.disk.await_progress()
        host.start(HALT)
        users.peer.wait_for_output("flushed")
        until(lambda: "System halted" in host.console())
        self.disk.audit_on_target()
        # Those of the host can no longer be killed.
        self.lab.processes.clear()


@pytest.mark.apart
@pytest.mark.ruins_lab
@on(DEBUG)
def test_each_fault_on_target_and_host_in_turn_and_then_shutdown(lab):
    rig = Rig(lab)
    rig.run(in_turn(*GROUPS.values()))
    assert_checkers_on(*lab.nodes)
    rig.run(in_turn(UNPLUGS))
    rig.shut_down()


@pytest.mark.soak
@on(DEBUG, JITTERY)
@pytest.mark.parametrize("group", GROUPS)
def test_faults_on_both_again_and_again(lab, group):
    rig = Rig(lab)
    rig.run(again_and_again(GROUPS[group]))
    rig.close()


@pytest.mark.soak
@pytest.mark.ruins_lab
@on(JITTERY)
def test_unplugs_again_and_again_and_then_shutdown(lab):
    rig = Rig(lab)
    rig.run(again_and_again(UNPLUGS))
    rig.shut_down()


@pytest.mark.ruins_lab
def test_removal_ends_perftest_and_rdma_cm_finds_the_new_device(lab):
    """The exception that runs on the stock kernel, where perftest is quick."""
    node, card = lab[1], Card(lab[1])
    command = "ib_write_bw -d $ROCE_DEV -x $ROCE_GID -F -s 4096 -t 4 -n 100000000 -N"
    server = lab[0].start(command)
    lab[0].wait_for_tcp(TCP_PORT)
    enough = network.counters(lab[0])["rx_write_requests"] + 100
    client = node.start(f"{command} {lab[0].address}")
    lab[0].wait_until(f"[ $(cat {network.PORT}/hw_counters/rx_write_requests) -gt {enough} ]")

    node.run(f"echo 1 >{card.sysfs}/remove")
    assert re.search("poll CQ failed|Couldn.t post send", client.wait(check=False).stderr)
    server.kill()
    node.run("echo 1 >/sys/bus/pci/rescan && roce-port-up")
    TOOLS["rping"].run(node, lab[0])
