# SPDX-License-Identifier: GPL-2.0-only
"""Traffic that goes on while faults strike: a pair of processes, and an NVMe-oF disk."""

import re
import signal

from lib.card import Card
from lib.recipes import Roles

NQN = "nqn.2025-01.org.example:disk"
NVMET = "/sys/kernel/config/nvmet"
CONTROLLER = "/sys/class/nvme/nvme*"
# The short times make the host notice an outage, and try again, within seconds.
CONNECTION = (f"transport=rdma,trsvcid=4420,nqn={NQN},queue_size=16,keep_alive_tmo=120,"
              "reconnect_delay=1,ctrl_loss_tmo=-1")


def await_progress(process):
    """Wait for a whole stretch of work that began after this call."""
    process.wait_for_more("progress", 2)


def stop(process):
    """Have a process make its last checks, and return what it printed."""
    process.send_signal(signal.SIGTERM)
    return process.wait().stdout


def drop_listener(target):
    """Take nvmet's listener away with its device, before its port is disabled under lockdep.

    lockdep takes the mutexes of a listener and of a connection for one, and reports a cycle in
    nvmet if it sees both a listening port disabled and a command overtake its connection's RTU.
    """
    card = Card(target)
    target.run(f"{card.unbind} && {card.bind} && roce-port-up")


class Users:
    """roce-outlive on the node that a fault strikes, and on its peer."""

    def __init__(self, victim, peer):
        self.peer = peer.start(["roce-outlive"])
        self.victim = victim.start(["roce-outlive", peer.address])
        self.await_progress()

    def await_progress(self):
        await_progress(self.victim)
        await_progress(self.peer)

    def stop(self):
        """Return what the victim printed."""
        printed = stop(self.victim)
        assert "lost" not in stop(self.peer)
        return printed


class Disk:
    """The manual's target on node0, and roce-diskcheck writing to it from node1."""

    def __init__(self, lab):
        self._roles = Roles(lab)
        self.target, self.host = lab.nodes
        self.target.run(self._roles("nvme-target"))
        self._connect()
        self._writer = self.host.start(["roce-diskcheck", "/dev/nvme*n1"])
        self.await_progress()

    def _connect(self, stale=0):
        """The target may refuse once, as stale, for each of that many old connections."""
        self.host.run(f"""
            refusals() {{ dmesg | grep 'stale conn' | wc -l; }}
            expected=$(refusals)
            most=$((expected + {stale}))
            until echo traddr={self.target.address},{CONNECTION} >/dev/nvme-fabrics; do
                expected=$((expected + 1))
                [ $(refusals) = $expected ]
                [ $expected -le $most ]
            done
            until [ -e {CONTROLLER}/nvme*n1/queue/io_timeout ]; do sleep 0.05; done
            echo 2000 | tee {CONTROLLER}/nvme*n1/queue/io_timeout""")

    def await_progress(self):
        await_progress(self._writer)

    def await_outage(self):
        self.host.wait_until(f"! grep -q live {CONTROLLER}/state")

    def follow_new_device(self, node):
        """The old RDMA device took the target's listener with it, or the host's controller.

        A controller that had closed its queues already is spared, and reconnects by itself.
        A probe gives out again the QP numbers that the target may still hold.
        """
        if node is self.target:
            node.run(f"rm {NVMET}/ports/1/subsystems/{NQN} && "
                     f"ln -s {NVMET}/subsystems/{NQN} {NVMET}/ports/1/subsystems/")
        elif not node.run("ls /sys/class/nvme").stdout:
            held = self.target.run("rdma resource show cm_id").stdout.count("state CONNECT")
            self._connect(stale=held)

    def audit_on_target(self):
        """The host has stopped. What it was told had been written must be on the target's disk."""
        latest = dict(re.findall(r"wrote (\d+):(\d+)\s", self._writer.stdout))
        assert latest
        self.target.run(["roce-diskcheck", "/dev/loop[0-9]", *map(":".join, latest.items())])

    def close(self):
        """Every write that was acknowledged must read back."""
        assert int(stop(self._writer).rpartition("verified")[2]) > 0
        self.host.run(f"echo 1 | tee {CONTROLLER}/delete_controller")
        # This also ends the connections of a host that vanished, which the target still holds.
        drop_listener(self.target)
        self.target.run(self._roles("nvme-target-stop"))
