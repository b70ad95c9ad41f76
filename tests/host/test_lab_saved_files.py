# SPDX-License-Identifier: GPL-2.0-only
"""Saved labs and saved boots as files, with made-up guests."""

import contextlib
import io
import json
import os
import re
import zipfile
import zlib

import pytest

from lib.lab_user import roce_lab
from roce_lab.base.report import LabError
from roce_lab.guests import agent, boots, machine, saves
from roce_lab.host import cache, inventory

PARTS = "parts-0123456789abcdef"


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


def format_1(top, **changes):
    """Write a folder as the first format has it. Every later version must open this."""
    with zipfile.ZipFile(files := io.BytesIO(), "w") as archive:
        archive.writestr("etc/hosts", "hosts")
    parts = {"kernel": b"kernel", "node0.zip": files.getvalue(), "node1.zip": files.getvalue(),
             "node0.state": b"state", "relay": b"switches", "link0": b"frames",
             "fabric.toml": b"format = 1\nmtu = 1500\n"}
    (top / "kept" / PARTS).mkdir(parents=True)
    for name, data in parts.items():
        (top / "kept" / PARTS / name).write_bytes(data)
    (top / "kept/lab.json").write_text(json.dumps({
        "format": 1, "version": "1", "parts": PARTS,
        "checksums": {name: zlib.crc32(data) for name, data in parts.items()},
        "options": ["--nodes=2", "--nic=roce_nic,rxe", "--cpus=2", "--memory=512", "--seed=7",
                    "--link=cable", "--jitter", "--loss=0.25"],
        "kernel": "/a/kernel/that/has/gone", "kvm": False, "processor": machine.processor(),
        "hardware": ["-m", "512"], "images": ["kernel"], "plan": "plan", "relayed": True,
        "nodes": [{"running": True, "plugged": [False], "boots": 3},
                  {"running": False, "plugged": [True], "boots": 1}],
        "folders": [{"host": str(top), "guest": "/mnt/host", "writable": True}], **changes}))
    return top / "kept"


def essence(saved):
    setup = saved.setup
    return (setup.options, setup.hardware, setup.contents, setup.mounts, setup.plan, saved.nodes,
            {name: b"".join(saves.chunks(file)) for name, file in setup.images.items()})


def save_again(saved, folder, failure=None):
    with saves.writing(folder, saved.setup, saved.nodes) as parts:
        for name in ("node0.state", "relay"):
            (parts / name).write_text("newer")
        if failure:
            raise failure


def test_the_first_format_opens_and_is_what_a_save_writes(tmp_path, stack):
    saved = saves.read(stack, folder := format_1(tmp_path))
    options = saved.setup.options
    assert (options.nics, options.cpus, options.memory, options.seed) == (
        ("roce_nic", "rxe"), 2, 512, 7)
    assert options.jitter and options.impairments == {"loss": 0.25} and options.fabric.mtu == 1500
    assert saved.nodes[0] == saves.NodeState(running=True, plugged=(False,), boots=3)
    assert saved.setup.contents[1] == {"/etc/hosts": b"hosts"}

    keys = json.loads((folder / "lab.json").read_text()).keys()
    save_again(saved, folder)
    assert not (folder / PARTS).exists() and len(list(folder.iterdir())) == 2
    assert json.loads((folder / "lab.json").read_text()).keys() == keys
    assert essence(saves.read(stack, folder)) == essence(saved)


def test_the_agents_of_saved_guests_are_still_understood():
    assert [kind.name for kind in sorted(agent.Kind)][:18] == """
        SPAWN SPAWN_TTY INPUT SIGNAL RESIZE ANSWER READY OUTPUT ERRORS TAKEN EXIT REQUEST LEAVE
        CREDIT PUT PAUSE WAKE CLOCK""".split()


def test_a_save_that_fails_leaves_the_earlier_one_and_no_remains(tmp_path, stack):
    saved = saves.read(stack, folder := format_1(tmp_path))
    with pytest.raises(LabError, match="cannot save in .*kept: No space"):
        save_again(saved, folder, OSError(28, os.strerror(28)))
    assert sorted(path.name for path in folder.iterdir()) == ["lab.json", PARTS]
    assert saves.read(stack, folder).parts["relay"].read() == b"switches"


@pytest.mark.parametrize("name", ["notes.txt", "lab.json"])
def test_a_folder_with_other_things_is_not_saved_into(name, tmp_path, stack):
    saved = saves.read(stack, format_1(tmp_path))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    with pytest.raises(LabError, match="neither empty nor a saved lab"):
        save_again(saved, tmp_path / "mine")
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["{}"]


@pytest.mark.parametrize("changes, complaint", [
    ({"format": 2}, "has format 2"),
    ({"processor": "another"}, "another processor"),
    ({"folders": [{"host": "/has/gone", "guest": "/a", "writable": True}]}, "'/has/gone'"),
    ({"folders": []}, "damaged"),
    ({"nodes": [{"running": False, "plugged": [True, True], "boots": 1}] * 2}, "damaged"),
    ({"checksums": {"kernel": 1}}, "kernel has changed"),
    ({"checksums": {"../lab.json": 1}}, "is missing"),
    ({"checksums": {}}, "damaged"),
    ({"nodes": []}, "damaged"),
    ({"parts": ".."}, "damaged"),
    ({"options": ["--qemu-args=-S"]}, "damaged"),
    ({"options": 5}, "damaged")])
def test_a_damaged_or_foreign_folder_is_refused(changes, complaint, tmp_path, stack):
    with pytest.raises(LabError, match=complaint):
        saves.read(stack, format_1(tmp_path, **changes))


def test_from_names_a_folder_that_is_no_lab_and_an_option_that_cannot_change(tmp_path):
    name = ("--name", f"test-{os.getpid()}-nothing")
    done = roce_lab("up", *name, "--from", tmp_path)
    assert done.returncode == 1 and "is not a saved lab" in done.stderr
    done = roce_lab("up", *name, "--from", tmp_path, "--cpus=1")
    assert done.returncode == 2 and "--cpus cannot change" in done.stderr


def test_the_saved_boots_that_were_used_longest_ago_go(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path))
    folders = [cache.entry("boot", [str(age)], lambda _: None) for age in range(boots.LIMIT + 3)]
    other = cache.entry("disk", [], lambda _: None)
    for age, folder in enumerate([*folders, other]):
        os.utime(folder, (1000 - age, 1000 - age))
    boots.make_room()
    assert [folder.exists() for folder in folders] == [True] * boots.LIMIT + [False] * 3
    assert other.exists()
    (folders[0] / inventory.ABOUT).write_text("a saved boot: of a kind")
    assert re.search(rf"MB  {folders[0].name}\n +a saved boot: of a kind\n",
                     roce_lab("cache", "show").stdout)
