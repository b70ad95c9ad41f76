# SPDX-License-Identifier: GPL-2.0-only
"""What a user adds to a lab: folders, variables, arguments, and a command for each node."""

import json
import os
import shlex
from pathlib import Path

from lib.lab_user import SECONDS, cases, lines_of, roce_lab

TIMEOUT = ("--timeout", str(SECONDS))


def test_shared_folders_appear_in_place_and_a_read_only_one_stays_whole(tmp_path):
    top = tmp_path / "it's a, \"$folder\" é"
    here, sealed, results = top / "here", top / "here/data/sealed", top / "results"
    for folder in (sealed, results):
        folder.mkdir(parents=True)
    for folder in (top, sealed):
        (folder / "kept").write_text("kept\n")
    done = roce_lab("run", *TIMEOUT, "--share", "data/sealed:ro", "--share", "..:ro",
                    "--share", results, "--share", "/etc:ro", "--", "sh", "-ec", """
        cat ../kept data/sealed/kept; cp /run/host/etc/passwd passwd$ROCE_NODE
        exec 3>>../results/both
        roce-barrier
        for number in $(seq 50); do echo $ROCE_NODE $number >&3; done

        refused() { (echo spoilt >"$1") 2>&1 | grep -o Read-only; }
        refused ../kept; refused data/sealed/kept
        mount -o remount,bind,rw data/sealed; refused data/sealed/kept
        umount data/sealed; refused data/sealed/kept
        mv data old 2>&1 | grep -o busy; touch data/new$ROCE_NODE

        [ $ROCE_NODE = 0 ] || exit 0
        rtcwake -m mem -s 8 >/dev/null
        echo 0000 >../results/mapped; mkfifo /tmp/written
        python3 -Sc 'if True:
            import mmap, os, signal
            pages = mmap.mmap(os.open("../results/mapped", os.O_RDWR), 4)
            pages[:] = b"kept"
            open("/tmp/written", "w").close()
            signal.pause()' >/dev/null 2>&1 &
        cat /tmp/written""", cwd=here)
    assert done.returncode == 0, done.stderr
    for node in (0, 1):
        assert lines_of(node, done.stdout) == ["kept", "kept", *["Read-only"] * 4, "busy"]
        assert (here / f"data/new{node}").exists()
        assert (here / f"passwd{node}").read_bytes() == Path("/etc/passwd").read_bytes()
    for file in (top / "kept", sealed / "kept", results / "mapped"):
        assert file.read_text() == "kept\n"
    assert sorted((results / "both").read_text().splitlines()) == sorted(
        f"{node} {number}" for node in (0, 1) for number in range(1, 51))


def test_each_node_runs_its_own_command_with_the_users_variables_and_arguments(tmp_path):
    (tmp_path / "my disk").write_bytes(b"on the disk\n".ljust(4096))
    wanted = {"PLAIN": "a b='c' $d \\ é", "LONG": "x" * 5000, "EMPTY": "", "PATH": "/nowhere"}
    report = ("/usr/bin/python3 -Sc 'import json, os; print(json.dumps(dict(os.environ)))'; "
              "/usr/bin/cat /sys/module/printk/parameters/time; /usr/bin/head -1 /dev/vdb")
    done = roce_lab(
        "run", "--nic", "rxe", *TIMEOUT, "--junit", "j.xml", "--env", "PLAIN=old", "--env", "HOSTS",
        *(f"--env={name}={value}" for name, value in wanted.items()),
        "--kernel-args", "printk.time=0", "--qemu-args", "-snapshot",
        "--qemu-args", shlex.join(["-drive", "file=my disk,format=raw,if=none,id=mine"]),
        "--qemu-args", "-device virtio-blk-pci,drive=mine",
        "--on", "1", report, "--", "/usr/bin/echo", "the", "rest",
        cwd=tmp_path, env={**os.environ, "HOSTS": "from the host", "PRIVATE": "1"})
    assert done.returncode == 0, done.stderr
    assert lines_of(0, done.stdout) == ["the rest"]
    variables, *rest = lines_of(1, done.stdout)
    seen = json.loads(variables)
    assert seen.items() >= {**wanted, "HOSTS": "from the host", "ROCE_DEV": "rxe0"}.items()
    assert not seen.keys() & {"PRIVATE", "ROCE_DISKS"}
    assert rest == ["N", "on the disk"]
    assert cases(tmp_path / "j.xml")["node0"]["system-out"] == "the rest\n"


def test_an_argument_that_qemu_refuses_ends_the_run_with_its_message():
    done = roce_lab("run", "--nic", "rxe", *TIMEOUT, "--qemu-args", "-device teapot", "--", "true")
    assert done.returncode == 1
    assert "'teapot' is not a valid device" in done.stderr and "did not boot" in done.stderr
