# SPDX-License-Identifier: GPL-2.0-only
"""A node's card, as its administrator handles it."""

import contextlib
import json

from lib.waiting import until

DRIVER = "/sys/bus/pci/drivers/roce_nic"
# The kernel suspends the devices, and resumes them at once.
SUSPEND_DEVICES = ("echo 0 >/sys/module/suspend/parameters/pm_test_delay; cd /sys/power; "
                   "echo devices >pm_test; echo freeze >state; echo none >pm_test")
LOAD = "insmod $ROCE_MODULE"


class Card:
    def __init__(self, node):
        self.node = node
        path = node.run("readlink -f /sys/class/net/$ROCE_NETDEV/device").stdout.strip()
        self.address = path.rpartition("/")[2]
        self.sysfs = f"/sys/bus/pci/devices/{self.address}"
        self.bind = f"echo {self.address} >{DRIVER}/bind"
        self.reset = f"echo 1 >{self.sysfs}/reset"
        self.unbind = f"echo {self.address} >{DRIVER}/unbind"

    def bind_client(self, name, verb="bind"):
        """Return the command that binds the auxiliary driver "eth" or "rdma"."""
        return (f"basename {self.sysfs}/roce_nic.{name}.* "
                f">/sys/bus/auxiliary/drivers/roce_nic.{name}/{verb}")

    def unbind_client(self, name):
        return self.bind_client(name, "unbind")

    def interfaces(self):
        """Return which of "net" and "infiniband" the card has a device of."""
        return {"net", "infiniband"} & set(self.node.run(["ls", self.sysfs]).stdout.split())

    def devlink(self, verb, *words, check=True):
        """Run a command on the health reporter."""
        return self.node.run(["devlink", "-j", "health", *verb.split(), f"pci/{self.address}",
                              "reporter", "device", *words], check=check)

    def health(self):
        """Return the reporter's state and counts. This waits for a recovery that is under way."""
        return json.loads(self.devlink("show").stdout)["health"][f"pci/{self.address}"][0]

    def diagnosis(self):
        return json.loads(self.devlink("diagnose").stdout)

    def await_health(self, pattern):
        until(lambda: f"state {pattern} " in self.node.run(["devlink", "health"]).stdout, 0.3)

    def await_recovery(self, before):
        """Wait for the recovery that follows an earlier answer of health()."""
        self.await_health(f"healthy error {before['error'] + 1} recover {before['recover'] + 1}")

    @contextlib.contextmanager
    def recovering(self):
        """Wait, after the block, until the card has failed and been recovered."""
        def halts():
            return self.node.console().count("device halted:")

        before, earlier = self.health(), halts()
        yield
        until(lambda: halts() > earlier)
        self.await_recovery(before)

    def await_probe(self):
        """The reporter is the last thing that probe makes."""
        self.await_health("healthy")

    def rdma_device(self):
        """Return the RDMA device's name, GUID and index. The index is new at each registration."""
        device, = json.loads(self.node.run(["rdma", "-j", "dev", "show"]).stdout)
        return device["ifname"], device["node_guid"], device["ifindex"]

    def assert_has_qp1(self):
        """The RDMA core registers a device even if it cannot make the QP that rdma_cm needs."""
        assert "type GSI" in self.node.run(["rdma", "resource", "show", "qp"]).stdout
