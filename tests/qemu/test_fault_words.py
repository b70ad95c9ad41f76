# SPDX-License-Identifier: GPL-2.0-only
"""The lab's words for a fault mean what they mean to the device's text property."""

import contextlib
import json
import re
import socket
import subprocess

import pytest

from roce_lab.artifacts import qemu
from roce_lab.base.report import UsageError
from roce_lab.guests import qmp
from roce_lab.guests.faults import Slot
from roce_lab.host import cache

FAULTS = """
    link down | link down; link up | module out | module dim; module out; module in | module dim
    module dim 8 | module dim 2 -7; module dim 3 -40 | module temperature -40
    module temperature 0x7d | receiver stall | receiver slow 0x10 | receiver stall; receiver resume
    drop | corrupt nth=03 count=4294967295 | mark qp=0xffffff direction=rx opcode=write-last
    drop opcode=0; drop opcode=1 opcode=send direction=tx | commands hang | commands refuse
    commands refuse count=2 nth=3 | fatal | garbage registers | garbage commands | garbage events
    garbage completions | garbage ethernet | garbage ones | drop; link down; commands hang; clear
"""
MISTAKES = """
    melt | link | link down now | module dim 0 | module dim 9 | module dim 1 1 | module dim 1 -3.5
    module dim 1 -9 -9 | module temperature | module temperature 126 | module temperature 1_0
    receiver slow 0 | receiver slow 800001 | receiver slow 4294967295 | drop 3 | drop nth=
    drop count=0 | drop count=4294967296 | drop qp=0 | drop qp=4294967295 | drop opcode=256
    drop opcode=wr | drop direction=both | drop action=mark | commands refuse count=0
    commands refuse qp=1 | garbage | garbage all | aer mild | clear all
""" + f"drop count={'9' * 30}"


def rows(table):
    return [row.strip() for line in table.strip().splitlines() for row in line.split("|")]


class Machine:
    """A QEMU that never starts its CPU, with two cards: "nic" for the lab, and "text"."""

    def __init__(self, stack, folder):
        self.path = folder / "qmp"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.path))
            listener.listen()
            process = stack.enter_context(subprocess.Popen(
                [cache.SCRIPTS / "roce-lab", "qemu", "--", "-machine", "q35", "-S", "-nodefaults",
                 "-display", "none", "-device", "roce-nic,id=nic", "-device", "roce-nic,id=text",
                 "-chardev", f"socket,id=qmp,fd={listener.fileno()},server=on,wait=off",
                 "-mon", "qmp,mode=control"],
                stdin=subprocess.DEVNULL, pass_fds=[listener.fileno()]))
        stack.callback(process.terminate)
        self.slot = Slot(self.path, "roce-nic,id=nic")

    def qmp(self, command, **arguments):
        return qmp.execute(self.path, command, arguments)

    def set_text(self, words, card="text"):
        self.qmp("qom-set", path=card, property="fault", value=words)

    def state(self, card):
        found = {}
        for name in (each["name"] for each in self.qmp("qom-list", path=card)):
            if name.startswith(("fault", "receive-rate")):
                with contextlib.suppress(qmp.Refusal):  # it can only be written
                    found[name] = self.qmp("qom-get", path=card, property=name)
        return found


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    qemu.binary()
    with contextlib.ExitStack() as stack:
        started = Machine(stack, tmp_path_factory.mktemp("qemu"))
        yield started, started.state("nic")


@pytest.fixture
def machine(shared):
    started, _ = shared
    started.qmp("system_reset")
    for card in ("nic", "text"):
        started.set_text("clear", card)
    return started


@pytest.fixture
def healthy(shared):
    return shared[1]


@pytest.mark.parametrize("faults", rows(FAULTS))
def test_both_take(machine, faults):
    for words in faults.split("; "):
        before = machine.state("nic")
        machine.slot.inject(words.split())
        machine.set_text(words)
        assert machine.state("nic") == machine.state("text") != before
    status = json.loads(machine.slot.inject(["status"]))
    assert status == {"plugged": True, **json.loads(machine.state("text")["fault"])}


@pytest.mark.parametrize("words", rows(MISTAKES))
def test_both_refuse(machine, healthy, words):
    with pytest.raises(UsageError):
        machine.slot.inject(words.split())
    with pytest.raises(qmp.Refusal):
        machine.set_text(words)
    assert machine.state("nic") == machine.state("text") == healthy


def test_the_manual_lists_every_typed_property(machine):
    page = (cache.CHECKOUT / "Documentation/faults.rst").read_text()
    names = {each["name"] for each in machine.qmp("qom-list", path="nic")}
    assert set(re.findall(r"(?m)^``(fault-[\w-]+)``", page)) == {
        name for name in names if name.startswith("fault-")}
