# SPDX-License-Identifier: GPL-2.0-only
"""`--qemu`: labs whose cards are served over vfio-user. tests/qemu has the server alone."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from lib import network, switches, traffic
from lib.cluster import Lab, on
from lib.labs import LOSSLESS, SERVED
from lib.workloads import Users
from roce_lab.artifacts import stock_qemu
from roce_lab.base.report import UsageError
from roce_lab.guests import machine, setup
from roce_lab.host import cache


@on(SERVED)
def test_every_operation_and_size_arrives_whole(lab):
    assert lab[0].qmp("query-version")["qemu"]["major"] >= stock_qemu.OLDEST[0]
    assert "roce-nic" not in str(lab[0].qmp("qom-list-types"))
    traffic.exchange(lab, sizes=traffic.EDGE_SIZES, qps=2)


@on(SERVED)
def test_faults_reach_the_served_card(lab):
    lab[1].run("roce-fault drop opcode=write-middle")
    with network.growth(network.counters, lab[1]) as moved:
        traffic.exchange(lab, ops=["write"], sizes=[24 * traffic.KIB], one_way=True)
    assert moved["packet_seq_err"] > 0
    assert lab[1].fault("status")["packets_struck"] == 1
    lab[0].fault("link", "down")
    network.await_carrier(lab[1], 0)
    lab[0].fault("clear")
    for node in lab:
        node.run("roce-port-up")


@on(SERVED)
def test_what_vfio_user_cannot_carry_is_refused_by_name(lab, tmp_path):
    for words in ("aer", "unplug surprise", "plug"):
        with pytest.raises(UsageError, match=f"vfio-user cannot carry the fault '{words[:3]}"):
            lab[0].fault(words)
    with pytest.raises(UsageError, match="cannot migrate a node with --qemu"):
        lab[0].migrate()
    with pytest.raises(UsageError, match="cannot save a lab with --qemu"):
        lab.save(tmp_path)
    for option in ("--jitter", "--trace=roce_nic_*"):
        with pytest.raises(UsageError, match=option.partition("=")[0]):
            Lab(*SERVED.split(), option)


def server_of(node):
    """Return the process that has this node's socket in this lab's folder."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text() == "roce-vfio-user\n" and (
                    process / "root/run/lab").samefile(node.guest.qmp.parent) and (
                    f"/nic{node.guest.index}\0" in (process / "cmdline").read_text()):
                return int(process.name)
        except OSError:
            continue
    pytest.fail("the node has no server")


@pytest.mark.ruins_lab
@on(SERVED)
def test_a_guest_loses_its_card_with_the_server_and_has_one_at_its_next_boot(lab):
    users = Users(victim=lab[1], peer=lab[0])
    os.kill(server_of(lab[1]), signal.SIGKILL)
    users.victim.wait_for_output("lost")
    network.await_carrier(lab[0], 0)
    assert lab.cluster.troubles() == [
        "node1 has lost its card, whose server stopped unexpectedly"]
    lab[1].fault("power", "cycle")
    users.peer.kill()
    traffic.exchange(lab)


@pytest.mark.soak
@on(f"{SERVED} {LOSSLESS}")
def test_a_lossless_fabric_pauses_and_drops_nothing(lab):
    lab[0].fault("receiver", "slow", 20000)
    switches.switch(lab, "clear")
    server, client = (f"ib_write_bw -F -x $ROCE_GID --tclass {switches.TOS} -n 300 -u 20 {peer}"
                      for peer in ("", lab[0].address))
    serving = lab[0].start(server)
    lab[0].wait_for_tcp(18515, serving)
    lab[1].run(client)
    counters = lab.switch_counters(priority=switches.DATA)
    assert counters["tx_pauses"] > 0 and counters["drops"] == 0


@pytest.mark.soak
@on(f"{SERVED} --nic roce_nic,rxe", f"{SERVED} --link netdev --iommu")
def test_other_links(lab):
    traffic.exchange(lab, sizes=[1, 9000])
    lab[0].fault("link", "down")
    network.await_carrier(lab[1], 0)
    lab[0].fault("link", "up")
    network.await_carrier(lab[1], 1)


@on(SERVED)
def test_no_qemu_is_built_for_it(lab):
    with cache.recording() as needed, contextlib.ExitStack() as stack:
        setup.prepare(stack, lab.options, lab.folder, ())
        machine.program(lab.options)
    assert [path.name for path in needed if "qemu" in path.name and "stock" not in path.name] == []
    assert any(path.name.startswith("stock-qemu") for path in needed)
