# SPDX-License-Identifier: GPL-2.0-only
"""What the lab promises inside a guest. Node 1 has Soft-RoCE."""

import contextlib
import signal
import sqlite3

import pytest

from lib import network
from lib.cluster import on
from lib.labs import RXE

pytestmark = on(RXE)


def test_each_node_knows_itself_and_has_a_ready_port(lab):
    for index, node in enumerate(lab):
        facts = node.run("""
            port=/sys/class/infiniband/$ROCE_DEV/ports/1
            echo $ROCE_NODE/$ROCE_NODES; uname -n; id -u; pwd
            cat /sys/class/net/$ROCE_NETDEV/mtu $port/state $port/gids/$ROCE_GID \
                $port/gid_attrs/types/$ROCE_GID""").stdout
        assert facts.splitlines() == [
            f"{index}/2", f"node{index}", "0", str(lab.folder), "4200", "4: ACTIVE",
            f"0000:0000:0000:0000:0000:ffff:c000:020{index + 1}", "RoCE v2"]


def test_the_port_is_the_only_way_out(lab):
    assert lab[0].run("ls /sys/class/net").stdout.split() == [lab[0].env("ROCE_NETDEV"), "lo"]
    assert lab[0].run("ip route show default").stdout == ""
    assert "1 received" in lab[0].run("ping -c 1 -s 4172 -M do node1").stdout


def test_a_verbs_program_builds_and_runs_in_the_shared_folder(lab):
    (lab.folder / "app.c").write_text("""
        #include <infiniband/verbs.h>
        #include <stdio.h>
        int main(void) { return puts(ibv_get_device_name(*ibv_get_device_list(NULL))) < 0; }""")
    lab[0].run("gcc -o app app.c -libverbs")
    lab[1].run("strace -o calls ./app >name")
    assert (lab.folder / "name").read_text() == lab[1].env("ROCE_DEV") + "\n"
    assert "infiniband" in (lab.folder / "calls").read_text()


def python(node, script):
    return node.start(["python3", "-Sc", f"if True:{script}"])


def test_a_shared_mapping_agrees_with_reads_and_writes_and_reaches_the_host(lab):
    assert python(lab[0], """
        import mmap, os
        fd = os.open("mapped", os.O_RDWR | os.O_CREAT)
        os.ftruncate(fd, 6)
        pages = mmap.mmap(fd, 6)
        pages[:2] = b"ab"
        os.pwrite(fd, os.pread(fd, 2, 0).upper(), 2)
        pages[4:] = pages[2:4]""").wait().status == 0
    assert (lab.folder / "mapped").read_text() == lab[1].run("cat mapped").stdout == "abABAB"


def test_a_mapping_is_written_in_place_while_its_file_is_open_for_appending(lab):
    python(lab[0], """
        import mmap
        with open("grown", "a+b") as file:
            file.truncate(4)
            pages = mmap.mmap(file.fileno(), 4)
        pages[:2] = b"ab"
        pages.close()
        with open("grown", "r+b") as file, mmap.mmap(file.fileno(), 4) as pages:
            with open("grown", "ab") as tail:
                pages[2:] = b"cd"
                pages.flush()
                tail.write(b"ef")""").wait()
    assert (lab.folder / "grown").read_text() == "abcdef"


def test_a_script_runs_straight_after_an_append(lab):
    assert lab[0].run("""
        echo '#!/bin/sh' >script; chmod +x script
        for round in 1 2 3 4; do echo echo ran >>script; ./script; done""").stdout == "ran\n" * 10


def test_sqlite_keeps_the_rows_of_processes_that_share_a_write_ahead_log(lab):
    python(lab[0], """
        import os, sqlite3
        first = sqlite3.connect("rows.db")
        assert first.execute("pragma journal_mode=wal").fetchone() == ("wal",)
        first.execute("create table rows(number)")
        first.close()
        child = os.fork()
        base = sqlite3.connect("rows.db", timeout=120)
        for number in range(bool(child), 20, 2):
            with base:
                base.execute("insert into rows values(?)", [number])
        base.close()
        assert not child or os.wait()[1] == 0""").wait()
    with contextlib.closing(sqlite3.connect(lab.folder / "rows.db")) as base:
        assert sorted(base.execute("select * from rows")) == [(number,) for number in range(20)]


def test_a_lock_holds_among_a_nodes_processes(lab):
    script = "exec 9>>lock; flock 9; flock -n lock true || echo held; exec 9>&-; flock -n lock true"
    assert lab[0].run(script).stdout == "held\n"


def test_open_files_see_each_others_writes_and_appends_do_not_collide(lab):
    script = """
        exec 3>>both 4<both
        roce-barrier
        for number in $(seq 50); do echo $ROCE_NODE $number >&3; done
        roce-barrier
        cat <&4"""
    lines = sorted(f"{node} {number}" for node in (0, 1) for number in range(1, 51))
    for process in [node.start(script) for node in lab]:
        assert sorted(process.wait().stdout.splitlines()) == lines


def test_an_append_keeps_its_folder_umask_user_and_errors(lab):
    done = lab[0].run("""
        mkdir -m 755 inner; chmod 755 .; cd inner
        (umask 027; echo one >>made); stat -c %a made
        echo two >>/dev/stdout
        setpriv --reuid 1000 sh -c 'echo >>made' || (echo >>missing/file) || cat made""")
    assert done.stdout.split() == ["640", "two", "one"]
    assert "Permission denied" in done.stderr and "nonexistent" in done.stderr


def test_a_guest_falls_asleep_while_its_programs_append_to_files(lab):
    """Such an open waits for the lab's agent, and cannot be frozen meanwhile."""
    logger = lab[0].start("echo started; while :; do echo line >>sleepers.log; done")
    logger.wait_for_output("started")
    lab[0].run("""
        delay=/sys/module/suspend/parameters/pm_test_delay; old=$(cat $delay); cd /sys/power
        trap 'echo none >pm_test; echo $old >$delay' EXIT
        echo 0 >$delay; echo freezer >pm_test
        for round in $(seq 10); do sleep 0.1; echo freeze >state; done""")
    assert logger.running
    logger.kill()


def test_a_crash_is_an_event_and_leaves_a_core_only_if_asked(lab):
    before = len(lab[0].guest.events())
    numbers = lab[0].run("""
        cd $(mktemp -d)
        sh -c 'kill -SEGV $$' & wait $! || echo $!; ls
        ulimit -c unlimited
        sh -c 'kill -ABRT $$' & wait $! || echo $!; grep -qa ELF core""").stdout.split()
    assert lab[0].guest.events()[before:] == [
        f"on node0, sh (process {number}) crashed: {cause}"
        for number, cause in zip(numbers, ("Segmentation fault", "Aborted"), strict=True)]


def test_streams_and_statuses_come_back_whole(lab):
    result = lab[0].run("seq 100000; echo oops >&2; exit 7", check=False)
    assert result.stdout.split() == [str(number) for number in range(1, 100001)]
    assert (result.stderr, result.status) == ("oops\n", 7)
    assert lab[0].run(["no-such-program"], check=False).status == 127


def test_a_command_ends_though_its_child_holds_its_output(lab):
    child = lab[0].run("sleep 1000 & echo $!").stdout
    assert lab[0].run(f"kill {child}").status == 0


def test_a_signal_reaches_a_commands_children(lab):
    parent = lab[0].start("sleep 1001 & echo started; wait")
    parent.wait_for_output("started")
    assert parent.kill(signal.SIGTERM).status == 128 + signal.SIGTERM
    lab[0].wait_until("! pgrep -xf 'sleep 1001'")


def test_the_barrier_holds_each_node_until_the_other_comes(lab):
    script = """
        for round in 1 2 3; do
            [ $((round % 2)) = $ROCE_NODE ] || sleep 0.5
            touch round$round-$ROCE_NODE
            roce-barrier
            ls round$round-* | wc -l
        done"""
    for process in [node.start(script) for node in lab]:
        assert process.wait().stdout.split() == ["2", "2", "2"]


def test_a_killed_waiter_leaves_the_barrier(lab):
    assert lab[0].run("timeout 1 roce-barrier", check=False).status == 124
    assert lab[1].run("timeout 1 roce-barrier", check=False).status == 124


def test_roce_port_up_restores_a_port(lab):
    lab[1].run("rdma link delete $ROCE_DEV; ip address flush $ROCE_NETDEV;"
               "ip link set $ROCE_NETDEV down mtu 1500; roce-port-up")
    server = lab[0].start("ibv_rc_pingpong -n 10 -m 4096 -d $ROCE_DEV -g $ROCE_GID")
    lab[0].wait_for_tcp(18515)
    lab[1].run("ibv_rc_pingpong -n 10 -m 4096 -d $ROCE_DEV -g $ROCE_GID node0")
    assert "10 iters" in server.wait().stdout


@pytest.mark.parametrize("fault", ["link down", "module out", "module dim 1 -17"])
def test_soft_roce_loses_its_link_with_the_other_end(lab, fault):
    for words, carrier in ((fault, 0), ("clear", 1)):
        lab[0].fault(words)
        for node in lab:
            network.await_carrier(node, carrier)
    for node in lab:
        node.run("roce-port-up")


def test_the_monitor_can_pull_the_cable(lab):
    for up in (False, True):
        lab[1].qmp("set_link", name="nic", up=up)
        network.await_carrier(lab[1], up)
    lab[1].run("roce-port-up")
    assert "1 received" in lab[0].run("ping -c 1 -w 60 node1").stdout
