# SPDX-License-Identifier: GPL-2.0-only
"""Node0's virtual functions, each in a network namespace as Kubernetes gives it to a pod."""

import json
import shlex

from lib import network
from lib.cluster import Node

PF = "/sys/class/net/$ROCE_NETDEV/device"


class Pod(Node):
    """A node whose commands run in the namespace, with the VF in the lab's variables."""

    def __init__(self, lab, vf):
        super().__init__(lab, 0)
        self.host = lab[0]
        self.vf = vf
        self.namespace = f"pod{vf}"
        self.address = f"192.0.2.{100 + vf}"
        self.sysfs, self.netdev, self.device = self.host.run(
            f"cd -P {PF}/virtfn{vf}; pwd; ls net; ls infiniband").stdout.split()
        self.pci = self.sysfs.rpartition("/")[2]
        self._gid = 0

    def start(self, command):
        words = ["sh", "-ec", command] if isinstance(command, str) else command
        return super().start(["ip", "netns", "exec", self.namespace, "env",
                              f"ROCE_DEV={self.device}", f"ROCE_NETDEV={self.netdev}",
                              f"ROCE_GID={self._gid}", *words])

    def enter(self):
        """Do what the SR-IOV and RDMA CNI plugins do."""
        self.host.run(f"""
            ip netns add {self.namespace}
            ip link set {self.netdev} netns {self.namespace}
            rdma dev set {self.device} netns {self.namespace}
            ip -n {self.namespace} -batch - <<EOF
                link set lo up
                link set {self.netdev} mtu {network.MTU} up
                address add {self.address}/24 dev {self.netdev}\nEOF""")
        self.await_port()
        return self

    def await_port(self):
        network.await_port(self, "ACTIVE")
        self._gid = network.gid_index(self, self.address)

    def set(self, *words, check=True):
        """Change the VF from its PF."""
        return self.host.run(f"ip link set $ROCE_NETDEV vf {self.vf} {shlex.join(map(str, words))}",
                             check=check)

    def shown(self):
        """Return what the PF says of the VF."""
        link, = json.loads(self.host.run("ip -j -s link show $ROCE_NETDEV").stdout)
        return link["vfinfo_list"][self.vf]

    def health(self):
        report = self.host.run(f"devlink -j health show pci/{self.pci} reporter device").stdout
        return json.loads(report)["health"][f"pci/{self.pci}"][0]


def set_count(node, count):
    node.run(f"echo {count} >{PF}/sriov_numvfs")


def create(lab, count):
    """Enable so many VFs, and return a pod for each. The kernel refuses until old ones are gone."""
    lab[0].wait_until("rdma system set netns exclusive")
    set_count(lab[0], count)
    return [Pod(lab, vf).enter() for vf in range(count)]


def remove(lab):
    set_count(lab[0], 0)
    lab[0].run("ip -all netns delete")
    lab[1].run("ip neighbour flush all")
