# SPDX-License-Identifier: GPL-2.0-only
"""Takes the state of a whole running lab at one moment, and sets new processes going from it."""

import contextlib
import shutil
import socket
from collections.abc import Sequence
from pathlib import Path

from ..base.report import LabError
from . import faults, machine, migration, qmp, saves, streams, wiring
from .node import RESUME_SECONDS, Node, Power
from .relay import Relay
from .setup import Setup


def _save_guest(monitor: qmp.Monitor, folder: Path, target: Path) -> None:
    """QEMU's sandbox cannot see the target, so the state comes through a socket."""
    path = folder / "saving"
    path.unlink(missing_ok=True)
    try:
        with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
            listener.settimeout(qmp.SECONDS)
            streams.configure(monitor, live=False)
            streams.begin(monitor, f"unix:{machine.RUN / path.name}")
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                connection.settimeout(qmp.SECONDS)
                with open(target, "xb") as file:
                    shutil.copyfileobj(stream, file)
        streams.finish(monitor)
    except BaseException:
        streams.abandon(monitor)
        raise


def save(target: Path, setup: Setup, folder: Path, nodes: Sequence[Node],
         relay: Relay | None) -> None:
    """Write the lab whose own folder is folder. It runs on, whether or not this works."""
    states: list[saves.NodeState] = []
    with saves.writing(target, setup, states) as parts, migration.held(nodes) as monitors:
        # Such a save would be of no use, and might take the place of a good one.
        if lost := [node for node in nodes if node not in monitors and node.power is not Power.OFF]:
            raise LabError(f"{lost[0].name} has stopped; first give it the fault `power on`, "
                           "or `power off` to save the lab without it")
        cards = setup.options.cards
        states += [saves.NodeState(True, faults.plugged(monitors[node], cards), node.boots)
                   if node in monitors else saves.NodeState(False, (True,) * cards, node.boots)
                   for node in nodes]
        with contextlib.ExitStack() as stack:
            stack.enter_context(migration.silent(monitors))
            for node, monitor in monitors.items():
                stack.enter_context(migration.unblocked(node, monitor))
            stack.enter_context(migration.stopped(monitors, relay))
            for node, monitor in monitors.items():
                migration.require_files(node, monitor)
                _save_guest(monitor, folder, parts / saves.state_name(node.index))
            for cable in wiring.cables(folder):
                saves.add(parts / cable.name, cable.read_bytes())
            if relay:
                relay.tell(f"save {machine.RUN / saves.RELAY}")
                saves.add(parts / saves.RELAY, (folder / saves.RELAY).read_bytes())
                (folder / saves.RELAY).unlink()


def restore_cables(saved: saves.Save, folder: Path) -> None:
    """Put the frames that were under way into the new, empty cables."""
    for cable in wiring.cables(folder):
        if cable.name in saved.parts:
            with open(cable, "wb") as file:
                file.writelines(saves.chunks(saved.parts[cable.name]))


def restore(saved: saves.Save, nodes: Sequence[Node], relay: Relay | None) -> None:
    """Load every guest, and then let them all and the frozen relay go on."""
    running = []
    for node, state in zip(nodes, saved.nodes):
        node.boots = state.boots
        if state.running:
            handle = saved.parts[saves.state_name(node.index)].fileno()
            node.begin(["-S", "-incoming", f"file:{machine.inherited(handle)}"], [handle],
                       state.plugged)
            running.append(node)
    with contextlib.ExitStack() as stack:
        monitors: migration.Monitors = {}
        for node in running:
            try:
                monitors[node] = stack.enter_context(qmp.Monitor(node.qmp))
                streams.finish(monitors[node])
            except LabError:
                raise LabError(f"QEMU could not load the state of {node.name}") from None
        migration.everywhere(monitors, "cont")
        if relay:
            relay.tell("thaw")
    for node in nodes:
        if node in running and not node.agent.wake(RESUME_SECONDS, new_host=True):
            raise LabError(node.failure("did not go on"))
        node.set_power(Power.ON if node in running else Power.OFF)
