# SPDX-License-Identifier: GPL-2.0-only
"""Virtual functions, with stock tools. The model's tests have the card's switch in detail."""

import json
import os
import re
import signal
import textwrap
import time

import pytest

from lib import extended, moving, network, pods, switches, traffic
from lib.card import SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.lab_user import SECONDS, roce_lab
from lib.peers import cases_in
from lib.tools import TOOLS
from lib.waiting import until
from lib.workloads import Users
from roce_lab.base.report import UsageError
from roce_lab.guests.gauges import Gauges
from roce_lab.host import cache

OFFERED = 3
VFS = f"--vfs {OFFERED} --iommu --explain"
MAC = "02:00:00:00:00:77"
OTHER_MAC = "02:00:00:00:00:78"

kept = {}   # the two pods of each lab that has them, since making them takes seconds


@pytest.fixture
def two(lab):
    if lab not in kept:
        kept[lab] = pods.create(lab, 2)
    return kept[lab]


def remove_pods(lab):
    kept.pop(lab, None)
    pods.remove(lab)


def await_explanation(lab, text):
    until(lambda: any(text in line for line in lab.explanations()))


def await_recovery(pod, before):
    until(lambda: (now := pod.health())["state"] == "healthy"
          and now["recover"] > before["recover"], 0.3)
    pod.await_port()


def start_traffic(client, server):
    processes = traffic.start([server, client], until_signal=True, qps=2,
                              sizes=[1, 4097, 300_000], ack_timeout=traffic.PATIENT)
    client.run(moving.FLOWING)
    return processes


def finish_traffic(client, processes):
    client.run(moving.FLOWING)
    processes[1].send_signal(signal.SIGUSR1)
    assert [report["status"] for report in traffic.reports(processes)] == ["success"] * 2


@on(VFS)
def test_a_pod_has_only_its_vf_and_reaches_everyone(lab, two):
    first, second = two
    assert first.run("ls /sys/class/infiniband").stdout.split() == [first.device]
    assert lab[0].run("ls /sys/class/infiniband").stdout.split() == [lab[0].env("ROCE_DEV")]
    TOOLS["rping"].run(first, lab[1])
    TOOLS["rping"].run(lab[0], first)
    TOOLS["udaddy"].run(first, second)
    traffic.exchange([first, lab[1]])
    with network.growth(network.port_counters, lab[0]) as on_the_wire:
        traffic.exchange([first, second], sizes=[300_000])
    assert on_the_wire["tx_bytes"] < 100_000


@on(VFS)
def test_a_vfs_qps_have_the_extended_transport_of_its_pf(lab, two):
    assert lab[0].run(f"devlink dev param show pci/{two[0].pci} name recovery", check=False).status
    with extended.enabled(lab.nodes, extended.SPRAY):
        for peer in (lab[1], two[1]):
            with network.growth(network.counters, two[0]) as moved:
                TOOLS["rping"].run(two[0], peer)
                traffic.exchange([two[0], peer], sizes=[1, 300_000])
            assert moved["extended_qps"] == 2


@on(VFS)
def test_multicast_reaches_a_vf_from_its_neighbour_and_from_the_wire(lab, two):
    for sender in (two[1], lab[1]):
        listener = two[0].start(f"stdbuf -oL mckey -m 239.1.2.3 -b {two[0].address} -C 5")
        listener.wait_for_output("receiving data")
        sender.run(f"mckey -s -m 239.1.2.3 -b {sender.address} -C 5")
        assert "return status 0" in listener.wait().stdout


@on(VFS)
def test_the_pf_gives_an_address_which_only_trust_lets_a_vf_change(lab, two):
    pod, usual = two[0], network.mac(two[0])
    assert pod.shown()["address"] == usual != network.mac(two[1])
    change = f"ip link set $ROCE_NETDEV address {OTHER_MAC}"
    assert "not permitted" in pod.run(change, check=False).stderr

    def assert_known_as(mac):
        pod.wait_until(f"grep -q {mac} /sys/class/net/$ROCE_NETDEV/address")
        lab[1].run("ip neighbour flush all")
        pod.await_port()
        TOOLS["rping"].run(pod, lab[1])
        assert mac in lab[1].run(f"ip neighbour show {pod.address}").stdout

    pod.set("mac", MAC)
    assert_known_as(MAC)
    pod.set("trust", "on")
    pod.run(change)
    assert_known_as(OTHER_MAC)
    pod.set("trust", "off")
    pod.wait_until(f"grep -q {MAC} /sys/class/net/$ROCE_NETDEV/address")
    pod.set("mac", "00:00:00:00:00:00")
    assert_known_as(usual)


@on(VFS)
def test_a_forged_source_and_a_pause_are_stopped_and_explained(lab, two):
    pod, own = two[0], network.mac(two[0]).replace(":", "")
    forged = "ff" * 6 + MAC.replace(":", "") + "88b5" + "00" * 46
    pause = f"0180c2000001{own}88080001ffff" + "00" * 42

    def send(*frames):
        with network.growth(network.port_counters, pod) as moved:
            pod.run(["roce-inject", pod.netdev, *frames])
            network.ping(pod, lab[1].address)
        return moved["tx_forbidden"]

    before = pod.shown()["stats"]
    assert send(forged, pause) == 2
    after = pod.shown()["stats"]
    assert after["tx"]["dropped"] - before["tx"]["dropped"] == 2
    assert after["rx"]["packets"] > before["rx"]["packets"]
    await_explanation(lab, f"VF 0: outgoing frame from {MAC}")
    pod.set("spoofchk", "off")
    assert send(forged, pause) == 1
    pod.set("spoofchk", "on")
    assert network.port_counters(lab[1])["rx_pause_ctrl_phy"] == 0


@on(VFS)
def test_the_pfs_vlan_is_hidden_from_the_vf(lab, two):
    pod, peer = two[0], "198.51.100.2"
    pod.set("vlan", 100, "qos", 3)
    assert pod.shown()["vlan_list"] == [{"vlan": 100, "qos": 3}]
    assert "not permitted" in pod.run("ip link add link $ROCE_NETDEV name v up type vlan id 5",
                                      check=False).stderr
    with (network.changed(lab[1], f"""
              ip link add link $ROCE_NETDEV name tagged up type vlan id 100
              ip address add {peer}/24 dev tagged""", "ip link del tagged"),
          network.changed(pod, "ip address add 198.51.100.1/24 dev $ROCE_NETDEV",
                          "ip address del 198.51.100.1/24 dev $ROCE_NETDEV"),
          network.growth(network.port_counters, lab[1]) as moved):
        network.gid_index(lab[1], peer)
        TOOLS["rping"].run(lab[1], pod, peer)
    assert moved["rx_prio3_packets"] >= 40
    pod.set("vlan", 0)


@on(VFS)
def test_a_rate_holds_a_vf_back(lab, two):
    two[0].set("max_tx_rate", 100)
    assert two[0].shown()["rate"]["max_tx"] == 100

    def sent():
        return network.counters(two[0])["roce_tx_bytes"]

    # perftest's own figure is 0 if a busy host disturbs the calibration of its clock.
    processes = switches.writes(lab[1], two[0], f"--run_infinitely -u {traffic.PATIENT}")
    two[0].run(moving.FLOWING)
    began, before = time.monotonic(), sent()
    until(lambda: sent() > before + 24 * traffic.MIB)
    bits, seconds = 8 * (sent() - before), time.monotonic() - began
    for process in processes:
        process.kill()
    two[0].set("max_tx_rate", 0)
    # A busy host can only make it slower.
    assert bits / seconds < 105e6


@on(VFS)
def test_the_pf_decides_a_vfs_link(lab, two):
    first, second = two
    first.set("state", "disable")
    network.await_port(first, "DOWN")
    first.set("state", "enable")
    lab[0].fault("link", "down")
    network.await_port(second, "DOWN")
    second.set("state", "enable")
    second.await_port()
    TOOLS["rping"].run(first, second)
    lab[0].fault("link", "up")
    for pod in two:
        pod.set("state", "auto")
        pod.await_port()
    network.await_port(lab[1], "ACTIVE")


@on(VFS)
def test_impossible_settings_are_refused(lab, two):
    before = two[0].shown() | {"stats": None}
    for words in ("mac 01:00:5e:00:00:01", "vlan 4095", "vlan 5 qos 8", "vlan 5 proto 802.1ad",
                  "max_tx_rate 800001", "min_tx_rate 10"):
        assert two[0].set(*words.split(), check=False).status
    assert two[0].shown() | {"stats": None} == before
    assert lab[0].run("ip link set $ROCE_NETDEV vf 2 trust on", check=False).status


@on(VFS)
def test_a_vf_has_no_say_in_the_port(lab, two):
    for command in ("dcb pfc set dev $ROCE_NETDEV prio-pfc 3:on", "ethtool -m $ROCE_NETDEV",
                    "ethtool -A $ROCE_NETDEV tx on", "ethtool -s $ROCE_NETDEV speed 25000",
                    "ethtool --set-fec $ROCE_NETDEV encoding off", "ethtool -t $ROCE_NETDEV",
                    f"ip link set $ROCE_NETDEV mtu {network.MTU + 1}"):
        assert two[0].run(command, check=False).status, command
    assert "Speed: 800000Mb/s" in two[0].run("ethtool $ROCE_NETDEV").stdout


@on(VFS)
def test_top_has_a_row_for_each_vf(lab, two):
    gauges, rows = Gauges(lab.options, lab.cluster.nodes, None), {}

    def answered():
        rows.update({each.name: each for each in gauges.read()})
        return rows["node0"].state == "up"

    network.ping(two[1], lab[1].address)
    until(answered)
    assert sorted(rows) == ["node0", "node0/vf0", "node0/vf1", "node1"]
    assert rows["node0/vf1"].state == "up" and rows["node0/vf1"].figures["out"] > 0


@on(VFS)
def test_a_vfs_failure_and_reset_touch_no_other(lab, two):
    victim, other = two
    healths = Card(lab[0]).health(), other.health()
    processes = start_traffic(other, lab[1])
    before = victim.health()
    lab[0].fault("vf", 0, "drop", "count=3", "qp=4000")
    assert lab[0].fault("vf", 0, "status")["packet_faults_waiting"] == 1
    assert lab[0].fault("vf", 1, "status")["packet_faults_waiting"] == 0
    lab[0].fault("vf", 0, "clear")
    lab[0].fault("vf", 0, "fatal")
    await_recovery(victim, before)
    await_explanation(lab, "VF 0: fatal error")
    lab[0].run(f"echo 1 >{victim.sysfs}/reset")
    victim.await_port()
    finish_traffic(other, processes)
    TOOLS["rping"].run(victim, lab[1])
    assert (Card(lab[0]).health(), other.health()) == healths

    for words, complaint in (("2 fatal", "no such VF"), ("2 status", "no such VF"),
                             ("64 fatal", "from 0 to 63"), ("0 link down", "strikes the port")):
        with pytest.raises(UsageError, match=complaint):
            lab[0].fault("vf", *words.split())


@on(VFS)
@pytest.mark.parametrize("cause", ["reset", "fatal", pytest.param("aer", marks=pytest.mark.soak),
                                   pytest.param("sleep", marks=pytest.mark.soak)])
def test_vfs_come_back_with_their_settings_after_the_pf(lab, two, cause):
    pod, card = two[0], Card(lab[0])
    two[1].set("vlan", 7)
    users = Users(pod, lab[1])
    if cause in ("reset", "sleep"):
        lab[0].run(card.reset if cause == "reset" else SUSPEND_DEVICES)
    else:
        with card.recovering():
            lab[0].fault(cause)
    users.victim.wait_for_output("lost")
    for each in two:
        each.await_port()
    assert "works again" in users.stop()
    with network.growth(network.port_counters, lab[1]) as moved:
        assert two[1].run(f"ping -c 1 -W 0.5 {lab[1].address}", check=False).status
    assert moved["rx_filtered"] > 0
    two[1].set("vlan", 0)
    two[1].run("ip neighbour flush all")
    TOOLS["rping"].run(pod, two[1])


@on(VFS)
def test_traffic_through_a_vf_goes_on_through_a_migration(lab, two):
    before = two[0].run(moving.SCARS).stdout, two[0].health()
    processes = start_traffic(two[0], lab[1])
    lab[0].migrate()
    finish_traffic(two[0], processes)
    TOOLS["rping"].run(two[0], two[1])
    assert (two[0].run(moving.SCARS).stdout, two[0].health()) == before


@pytest.mark.soak
@on(VFS)
def test_every_case_of_the_verbs_passes_on_a_vf(lab, two):
    for case in cases_in("cases/*.c"):
        two[0].run(["roce-cases", case])


@on(VFS)
def test_a_vf_returns_when_its_pod_dies_and_goes_cleanly_under_traffic(lab, two):
    node, (dying, busy) = lab[0], two
    plugin_asks = f"devlink -j dev param show pci/{dying.pci} name enable_rdma"
    parameter, = json.loads(node.run(plugin_asks).stdout)["param"][f"pci/{dying.pci}"]
    assert parameter["values"][0]["value"] is True
    node.run(f"ip netns delete {dying.namespace}")
    node.wait_until(f"[ -e {dying.sysfs}/net/* -a -e {dying.sysfs}/infiniband/{dying.device} ]")
    assert node.run(f"""
        cd {dying.sysfs}
        cat physfn/sriov_totalvfs physfn/sriov_numvfs device numa_node
        basename $(readlink driver); cat infiniband_verbs/*/ibdev""").stdout.split() == [
            str(OFFERED), "2", "0x10f1", "-1", "roce_nic", dying.device]

    processes = start_traffic(busy, lab[1])
    remove_pods(lab)
    for process in processes:
        process.kill()
    assert node.run("ls /sys/bus/pci/drivers/roce_nic | grep -c :").stdout == "1\n"
    TOOLS["rping"].run(node, lab[1])


@on(VFS)
def test_a_vf_binds_to_vfio_in_a_group_of_its_own(lab):
    node = lab[0]
    remove_pods(lab)
    pods.set_count(node, 1)
    vf = pods.Pod(lab, 0)

    def bind(driver):
        node.run(f"""
            cd {vf.sysfs}
            echo {driver} >driver_override
            echo {vf.pci} >driver/unbind
            echo {vf.pci} >/sys/bus/pci/drivers/{driver}/bind""")

    node.run("modprobe vfio-pci")
    bind("vfio-pci")
    assert node.run(f"ls {vf.sysfs}/iommu_group/devices").stdout.split() == [vf.pci]
    node.run(f"[ -c /dev/vfio/$(basename $(readlink {vf.sysfs}/iommu_group)) ]")
    vf.set("mac", MAC)
    bind("roce_nic")
    assert node.run(f"cat {vf.sysfs}/net/*/address").stdout.strip() == MAC
    remove_pods(lab)


@pytest.mark.soak
@on(VFS, "--vfs 2 --kernel debug --cpus 2", "--vfs 2 --jitter")
@pytest.mark.parametrize("how", ["rmmod", "unplug", "unplug surprise"])
def test_the_card_goes_with_its_vfs_at_work(lab, two, how):
    node = lab[0]
    before = two[0].health()
    node.run(Card(node).reset)
    await_recovery(two[0], before)
    processes = start_traffic(two[0], lab[1])
    if how == "rmmod":
        for process in processes:
            process.kill()
        node.run("rmmod roce_nic; insmod $ROCE_MODULE")
    else:
        node.fault(*how.split())
        for process in processes:
            process.kill()
        node.fault("plug")
    node.wait_until("roce-port-up")
    Card(node).await_probe()
    remove_pods(lab)
    TOOLS["rping"].run(pods.create(lab, 1)[0], lab[1])
    remove_pods(lab)


@pytest.mark.soak
@on("--vfs 64 --memory 2G")
def test_all_64_vfs_work(lab):
    lab[0].wait_until("rdma system set netns exclusive")
    pods.set_count(lab[0], 64)
    assert len(set(lab[0].run(f"cat {pods.PF}/virtfn*/net/*/address").stdout.split())) == 64
    first, last = (pods.Pod(lab, vf).enter() for vf in (0, 63))
    traffic.exchange([last, lab[1]])
    TOOLS["rping"].run(first, last)
    pods.remove(lab)


@pytest.mark.soak
def test_the_manuals_pod_carries_traffic_through_a_saved_lab(tmp_path):
    page = (cache.CHECKOUT / "Documentation/sriov.rst").read_text()
    recipe = textwrap.dedent(re.search(r"(?s)    rdma system set.*?rping -s", page)[0])

    def must(action, *words):
        done = roce_lab(action, "--name", f"test-{os.getpid()}-vfs", *words, cwd=tmp_path, input="")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def shell(node, script):
        return must("shell", str(node), "--", "sh", "-ec", script)

    must("up", "--timeout", str(SECONDS), "--vfs", "4")
    try:
        shell(0, f"""{recipe} >/dev/null 2>&1 &
            until ip netns exec pod rdma resource show cm_id | grep -q LISTEN; do sleep 0.05; done
            ip link set $ROCE_NETDEV vf 1 vlan 9""")
        shell(1, f"rping -c -V -a 192.0.2.100 >/dev/null 2>&1 & {moving.FLOWING}")
        must("save", "kept")
    finally:
        must("down")
    must("up", "--timeout", str(SECONDS), "--from", "kept")
    try:
        shell(1, f"{moving.FLOWING}; pgrep rping")
        assert "vlan 9" in shell(0, "ip link show $ROCE_NETDEV")
        assert shell(0, "devlink health").count("state healthy error 0") == 3
    finally:
        must("down")
