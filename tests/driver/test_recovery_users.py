# SPDX-License-Identifier: GPL-2.0-only
"""Stock programs and the kernel's other RDMA users, through a reset at either end."""

import pytest

from lib import network
from lib.card import SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.labs import PLAIN
from lib.recipes import Roles, carried_by_rdma
from lib.tools import LISTEN_FIRST, TCP_PORT, TOOLS
from lib.waiting import until
from lib.workloads import Disk, await_progress

STORAGE = "--with storage"
ENDLESS = 1_000_000_000
PERFTEST = f"-d $ROCE_DEV -F -s 64 -n {ENDLESS} -N"
# For each, the server, the client without its address, and whether they meet through rdma_cm.
PROGRAMS = {
    "pingpong-e": (*[f"ibv_rc_pingpong -d $ROCE_DEV -g $ROCE_GID -e -n {ENDLESS}"] * 2, False),
    "ib_send_bw-R": (*[f"{LISTEN_FIRST} ib_send_bw -R {PERFTEST}"] * 2, True),
    "rping": ("rping -s -a ::", "rping -c -a", True),
    "rstream": (f"rstream -S 64 -I {ENDLESS}", f"rstream -S 64 -I {ENDLESS} -s", True),
}
# Each echoes numbered blocks, and its client checks them.
RDS = """
import itertools, socket, sys
own = socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET)
own.bind((sys.argv[1], 4000))
print("bound", flush=True)
while len(sys.argv) == 2:
    own.sendto(*own.recvfrom(8000))
for number in itertools.count():
    block = b"%8d" % number * 1000
    own.sendto(block, (sys.argv[2], 4000))
    assert own.recv(8000) == block
    print("progress", flush=True)
"""
SMC_BYTES = 200_000
# Python knows no addresses for AF_SMC, so it is told that the socket is TCP's.
SMC = f"""
import os, socket, sys
own = socket.socket(socket.AF_INET, fileno=socket.socket(43).detach())
if len(sys.argv) == 1:
    own.bind(("", 4000))
    own.listen()
    print("bound", flush=True)
    while True:
        with own.accept()[0] as peer:
            peer.sendall(peer.makefile("rb").read({SMC_BYTES}))
own.connect((sys.argv[1], 4000))
own.sendall(block := os.urandom({SMC_BYTES}))
assert own.makefile("rb").read({SMC_BYTES}) == block
"""


def strikes(lab):
    """Reset the server's card and then the client's, and then suspend each."""
    for suspend in (False, True):
        for node in lab.nodes:
            node.run(SUSPEND_DEVICES if suspend else Card(node).reset)
            for each in lab.nodes:
                network.await_port(each, "ACTIVE")
            yield


@on(PLAIN)
@pytest.mark.parametrize("victim", [0, 1], ids=["server", "client"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_ends_when_its_card_is_reset(lab, name, victim):
    server, client, rdma_cm = PROGRAMS[name]
    processes = [lab[0].start(server)]
    if rdma_cm:
        lab[0].wait_for_rdma_cm()
    else:
        lab[0].wait_for_tcp(TCP_PORT)
    enough = network.counters(lab[0])["roce_rx_packets"] + 100
    processes.append(lab[1].start(f"{client} {lab[0].address}"))
    lab[0].wait_until(f"[ $(cat {network.PORT}/hw_counters/roce_rx_packets) -gt {enough} ]")

    lab[victim].run(Card(lab[victim]).reset)
    processes[victim].wait(check=False)
    processes[1 - victim].kill()
    TOOLS["rping"].run(*lab.nodes)


@pytest.mark.soak
@on(STORAGE)
@pytest.mark.ruins_lab
def test_rds_loses_no_message(lab):
    for node in lab.nodes:
        node.run("modprobe rds_rdma")
    lab[0].start(["python3", "-c", RDS, lab[0].address]).wait_for_output("bound")
    client = lab[1].start(["python3", "-c", RDS, lab[1].address, lab[0].address])
    await_progress(client)
    for _ in strikes(lab):
        with carried_by_rdma(*lab.nodes, size=8000):
            client.wait_for_more("progress", 5)


@pytest.mark.soak
@on(STORAGE)
@pytest.mark.ruins_lab
def test_smc_takes_the_card_again(lab):
    """It falls back on TCP until its server has found the old link dead."""
    def transfer_uses_the_card():
        with network.growth(network.standard_counters, lab[0]) as moved:
            lab[1].run(["python3", "-c", SMC, lab[0].address])
        return moved["port_rcv_data"] * 4 >= SMC_BYTES

    for node in lab.nodes:
        node.run("modprobe smc")
    lab[0].start(["python3", "-c", SMC]).wait_for_output("bound")
    assert transfer_uses_the_card()
    for _ in strikes(lab):
        until(transfer_uses_the_card)


@pytest.mark.soak
@on(STORAGE)
def test_nfs_mounts_again(lab):
    roles = Roles(lab)
    roles.server.run(roles("nfs-server"))
    roles.client.run(roles("nfs-client"))
    for _ in strikes(lab):
        with carried_by_rdma(roles.client, size=1 << 20):
            roles.client.run("dd if=/mnt/nfs/file of=/tmp/copy iflag=direct bs=1M count=1")
        assert (roles.client.run("cksum </tmp/copy").stdout ==
                roles.server.run("head -c 1M /srv/nfs/file | cksum").stdout)
    roles.client.run(roles("nfs-unmount"))
    roles.server.run(roles("nfs-server-stop"))


@pytest.mark.soak
@on(STORAGE)
def test_nvme_keeps_its_shared_receive_queues(lab):
    lab[0].run(Roles(lab)("nvme-srq"))
    lab[1].run("modprobe nvme-rdma")
    disk = Disk(lab)
    for _ in strikes(lab):
        disk.await_progress()
        assert "nvmet_rdma" in lab[0].run("rdma resource show srq").stdout
    disk.close()
    lab[0].run("rmmod nvmet-rdma")
