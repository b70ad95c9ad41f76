# SPDX-License-Identifier: GPL-2.0-only
"""NVMe over Fabrics and NFS over RDMA, by the manual's recipes."""

import contextlib

import pytest

from lib.cluster import on
from lib.debug_kernel import assert_no_leak
from lib.labs import DEBUG, RXE
from lib.recipes import Roles, both_ways, carried_by_rdma, packets, received
from lib.workloads import drop_listener

STORAGE = "--with storage"
SIZE = 16 << 20     # what the recipes' fio writes, and then reads
DISK = "/dev/nvme0n1"
# Leaves alone the part of the disk that the recipe has written.
ENDLESS_LOAD = (f"fio --name load --filename {DISK} --offset {SIZE} --direct 1 --ioengine libaio "
                "--iodepth 32 --rw randrw --bs 64k --time_based --runtime 1h")


def checksum(node, path):
    return node.run(f"dd if={path} bs=1M count={SIZE} iflag=count_bytes | cksum").stdout


def assert_same_data(roles, remote, local):
    """fio checks what comes back; this checks that it also lies on the server as written."""
    stored = checksum(roles.server, local)
    assert stored.split()[1] == str(SIZE)
    assert checksum(roles.client, remote) == stored


def run_fio(roles, block):
    with carried_by_rdma(roles.server, roles.client, size=SIZE):
        assert "err= 0" in roles.client.run(roles(block)).stdout


def has_srq(node):
    return "nvmet_rdma" in node.run("rdma resource show srq").stdout


@contextlib.contextmanager
def nvme_disk(roles, srq=False, lockdep=False):
    if srq:
        roles.server.run(roles("nvme-srq"))
    roles.server.run(roles("nvme-target"))
    roles.client.run(roles("nvme-connect"))
    assert has_srq(roles.server) == srq
    run_fio(roles, "nvme-fio")
    yield
    assert_same_data(roles, DISK, "/tmp/disk")
    roles.client.run(roles("nvme-disconnect"))
    if lockdep:
        drop_listener(roles.server)
    roles.server.run(roles("nvme-target-stop"))
    for node in (roles.server, roles.client):
        node.wait_until("! rdma resource show qp | grep -q 'type RC'")
    if srq:
        roles.server.run("rmmod nvmet-rdma")


def disconnect_under_load(roles):
    enough = packets(roles.server) + 1000
    load = roles.client.start(ENDLESS_LOAD)
    roles.server.wait_until(f"[ $(cat {received(roles.server)}) -gt {enough} ]")
    assert load.running, str(load)
    roles.client.run(roles("nvme-disconnect"))
    assert "io_u error" in load.wait(check=False).stderr
    roles.client.run(roles("nvme-connect"))


@on(STORAGE)
@pytest.mark.parametrize("srq", [False, True], ids=["own-queues", "srq"])
def test_nvme_with_a_disconnect_under_load(lab, srq):
    roles = Roles(lab)
    with nvme_disk(roles, srq):
        disconnect_under_load(roles)


# `make test` has NVMe-oF on this kernel in test_recovery.py.
@pytest.mark.soak
@on(f"{STORAGE} {DEBUG}")
def test_nvme_leaves_no_report_on_the_debug_kernel(lab):
    roles = Roles(lab)
    with nvme_disk(roles, lockdep=True):
        disconnect_under_load(roles)
    assert_no_leak(*lab.nodes)


@on(f"{STORAGE} {RXE}")
@both_ways
def test_nvme_with_soft_roce(lab, exchanged):
    roles = Roles(lab, exchanged)
    with nvme_disk(roles):
        assert roles.client.run("cat /sys/class/nvme/nvme0/state").stdout == "live\n"


def use_nfs(roles):
    roles.server.run(roles("nfs-server"))
    run_fio(roles, "nfs-client")
    assert_same_data(roles, "/mnt/nfs/file", "/srv/nfs/file")
    roles.client.run(roles("nfs-unmount"))
    roles.server.run(roles("nfs-server-stop"))


@on(STORAGE)
def test_nfs(lab):
    use_nfs(Roles(lab))


@pytest.mark.soak
@on(f"{STORAGE} {RXE}")
@both_ways
def test_nfs_with_soft_roce(lab, exchanged):
    use_nfs(Roles(lab, exchanged))
