# SPDX-License-Identifier: GPL-2.0-only
"""Starts a set of guests and what joins them, and shuts it down."""

import collections
import contextlib
import dataclasses
import functools
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..artifacts import builds
from ..base.output import Lines, Sink
from ..base.report import LabError, UsageError, say
from ..fabric import commands, live
from ..host import cache, memory
from ..host.processes import scratch_folder
from . import (boots, capacity, faults, machine, migration, power, saves, served, setup, shares,
               snapshot, wiring)
from .barrier import Barrier
from .carrier import Carrier
from .clock import Clock, Hold, VirtualClock
from .crashes import Crashes
from .debuggers import Debuggers
from .emulator import Emulators
from .explain import Explainer
from .gauges import Gauges
from .node import Node, Power
from .options import MANY_NODES, Options
from .relay import Relay
from .requests import Request
from .timekeeper import Timekeeper

SYNC_SECONDS = 20


class Cluster:
    """The guests and what joins them. Use boot() or restore() to get one."""

    def __init__(self, stack: contextlib.ExitStack, wanted: setup.Setup,
                 logs: Sequence[Sink], saved: saves.Save | None = None) -> None:
        """Start all but the guests. The stack undoes it."""
        self.options = options = wanted.options
        self.kvm = wanted.kvm
        self.folder = folder = stack.enter_context(scratch_folder())
        self.barrier = Barrier(len(options.nics))
        self.clock = (VirtualClock(folder / wiring.CONTROL, options.seed) if options.virtual else
                      Clock())
        self.switches = (live.Switches(options.fabric, folder / wiring.CONTROL, self.clock.stopped)
                         if options.fabric else None)
        self.closing = False    # its owner has begun to shut it down
        self.crashes = Crashes(options.offline)
        self.shared = wanted.mounts[0].share.folder
        self._moving = threading.Lock()     # held through a migration or a save
        self._setup = wanted
        self._explainer = Explainer(_print_cause, options.cards > 1, options.ports > 1)
        self._relay: Relay | None = None
        self._helpers: list[Relay] = []    # that, and the tap
        self._timekeeper: Timekeeper | None = None

        plan = stack.enter_context(wiring.plan(options, folder, wanted.plan, wanted.relayed, [
            image.fileno() for name, image in wanted.images.items()
            if name.startswith(machine.ALGORITHM)]))
        capacity.require_space(folder, len(wiring.cables(folder)))
        if saved:
            snapshot.restore_cables(saved, folder)
        if wanted.script:
            (folder / wiring.SCRIPT).write_text(wanted.script)
        if plan.relay:
            state = [saved.parts[saves.RELAY].fileno()] if saved else []
            origin = [word for each in state for word in ("--from", machine.inherited(each))]
            self._relay = stack.enter_context(Relay(
                plan.relay, [*origin, *plan.arguments], folder, options.pcap,
                functools.partial(self._filtered, "fabric"), state))
            self._helpers.append(self._relay)
        if plan.tapped:
            self._helpers.append(stack.enter_context(Relay(
                builds.tap(), [str(wiring.CAPTURE), *plan.tapped], folder, options.pcap,
                lambda log: log)))
        for each in self._helpers:
            each.wait_until_ready()

        emulators = stack.enter_context(Emulators(wanted, folder))
        logs = logs or [_qemu_log(node) for node in range(len(options.nics))]
        self._saved_boot = functools.cache(
            lambda nic: boots.saved(stack, emulators, nic, logs[options.nics.index(nic)]))
        handlers = {"roce-barrier": self.barrier.arrive, "roce-switch": self._answer_switch,
                    "roce-fault": self._answer_fault, "roce-core": self._answer_core}
        self.nodes = [
            Node(index, emulators, cards, self._filtered(f"node{index}", logs[index]),
                 functools.partial(self._saved_boot, options.nics[index]), handlers,
                 self.barrier.withdraw, self._follow, self.clock)
            for index, cards in enumerate(plan.cards)]
        self.gauges = Gauges(options, self.nodes, self.switches)
        self.debuggers = Debuggers(stack, wanted, folder, self.nodes)
        self.slots = [faults.Slots([_slots(node, card) for card in node.cards])
                      for node in self.nodes]
        ends = [[(node, port, slots[card.number][port.interface.port])
                 for card in node.cards for port in card.ports]
                for node, slots in zip(self.nodes, self.slots)]
        self._carrier = Carrier([] if options.fabric else list(zip(*ends)))
        if isinstance(self.clock, VirtualClock) and options.virtual and self._relay:
            self._timekeeper = stack.enter_context(Timekeeper(
                self.clock, options.virtual.actions, self._act, self.debuggers.attached,
                self.nodes))
            self._relay.on_alarm = self._timekeeper.alarm

    def start(self, stack: contextlib.ExitStack, saved: saves.Save | None) -> None:
        """Start the guests, and wait until they take commands."""
        options = self.options
        if saved:
            snapshot.restore(saved, self.nodes, self._relay)
            for node in self.nodes:
                self._follow(node)
        else:
            resumed = all([self._saved_boot(nic) for nic in options.nics])
            cpu = "virtual time" if options.virtual else "KVM" if self.kvm else "emulated CPU"
            say(f"{'resuming' if resumed else 'booting'} {_listed(options.nics)} on the "
                f"{options.kernel} kernel ({cpu})")
            Node.start(self.nodes)
        if options.explain:
            self._explainer.start()
            stack.callback(self._explainer.stop)
        self.debuggers.offer_symbols(None if saved else options.kernel)
        if self._timekeeper:
            self._timekeeper.begin()

    def _require_savable(self, action: str) -> None:
        migration.require_savable(self.options, action)
        if self.closing:
            raise LabError("the lab is shutting down")
        self.debuggers.require_none(action)

    @property
    def explanations(self) -> list[str]:
        """The latest lines of --explain."""
        return list(self._explainer.lines)

    @property
    def wire_counts(self) -> str:
        """The relay's last line, once it has stopped."""
        return self._relay.counts if self._relay else ""

    @property
    def last_troubles(self) -> list[str]:
        """What went wrong only in the shutdown."""
        return [trouble for part in self._helpers for trouble in part.last_troubles]

    def troubles(self) -> list[str]:
        """Return what has gone wrong since the last call, apart from commands failing."""
        found = [trouble for node in self.nodes for trouble in node.troubles()]
        return found + [trouble for part in (*self._helpers, self._timekeeper) if part
                        for trouble in part.troubles()]

    def intact(self) -> bool:
        """Return whether no guest has died, nor what joins them."""
        return (not any(node.dead for node in self.nodes)
                and all(part.running() for part in self._helpers)
                and not (self._timekeeper and self._timekeeper.failed))

    def report_events(self) -> None:
        """Report the nodes' events that are new, and the progress of virtual time."""
        if self._timekeeper:
            self._timekeeper.show_progress()
        for node in self.nodes:
            for line in node.reports()[node.reported:]:
                say(line)
                node.reported += 1

    def sync(self) -> list[str]:
        """Have the guests write out the files that are still mapped. Return any troubles."""
        with self._moving:
            self.debuggers.release()
        self.crashes.wait()
        deadline = time.monotonic() + SYNC_SECONDS
        # By its path, since --env may have changed PATH.
        argv = ["/usr/bin/sync", "-f", ".", *[str(shares.OTHERS)] * (len(self._setup.mounts) > 1)]
        with Hold(self.clock):
            started = {node: node.agent.spawn(argv, lambda _: None, Lines(node.name, 2))
                       for node in self.nodes if node.running}
        return [f"{node.name} may not have written all its files to the shared folder"
                for node, command in started.items()
                if command.wait(deadline - time.monotonic()) != 0 and not command.lost]

    def summary(self) -> list[str]:
        """Return what there is to say once it has shut down."""
        lines = [f"wire: {self.wire_counts}"] if self.options.impairments else []
        lines += [f"simulated {self._relay.flows}"] if self._relay and self._relay.flows else []
        lines += self._timekeeper.missed() if self._timekeeper else []
        return lines + ([f"capture: {self.options.pcap}"] if self.options.pcap else [])

    def node(self, index: int) -> Node:
        """Return a node that a user has named."""
        if not 0 <= index < len(self.nodes):
            raise UsageError(f"there is no node {index}; give a number from 0 to "
                             f"{len(self.nodes) - 1}")
        return self.nodes[index]

    def fault(self, index: int, words: Sequence[str], hold: Hold | None = None) -> str:
        """Carry out a fault of a node or of a card, and return what there is to print."""
        node, words = self.node(index), " ".join(words).lower().split()
        if words in (["--help"], ["-h"], ["help"]):
            return faults.HELP + "\n"
        # Some faults wait for a guest, as any does for a node that is starting or busy.
        if words == ["power", "off"] or {*power.NAMES, "unplug"}.isdisjoint(words):
            with self.clock.stopped():
                if node.lock.acquire(blocking=False):
                    try:
                        if node.power is not Power.STARTING:
                            return self._strike(node, words)
                    finally:
                        node.lock.release()
        with self.clock.running():
            if hold:
                hold.release()
            return self._strike(node, words)

    def _strike(self, node: Node, words: Sequence[str]) -> str:
        if words and words[0] in power.NAMES:
            power.inject(node, words)
            return ""
        power.require_running(node)
        with node.lock:
            return self.slots[node.index].inject(words)

    def _act(self, words: Sequence[str], hold: Hold) -> str:
        if words[0] == "fault":
            return self.fault(int(words[1]), words[2:], hold)
        return commands.run(self.switches, words[0], words[1:])

    def migrate(self, index: int) -> float:
        """Move a node to a new QEMU process, and return for how many seconds it stood still."""
        with self._moving:
            self._require_savable("migrate a node")
            pause = migration.migrate(self.node(index), self.nodes, self._relay)
        self._carrier.signal()
        return pause

    def save(self, folder: Path) -> None:
        """Write the whole lab to a folder, from which restore() brings it back."""
        with self._moving:
            self._require_savable("save a lab")
            snapshot.save(Path(folder), self._setup, self.folder, self.nodes, self._relay)

    def _follow(self, node: Node) -> None:
        """Tell those who depend on a node that its guest has gone or come."""
        here = node.agent.alive
        if here:
            self.barrier.rejoin(node.index)
        else:
            self.barrier.withdraw_all(node.index)
            if node.power is not Power.STARTING:
                self.barrier.retire(node.index, f"{node.name} stopped")
        self._carrier.signal(node if here else None)

    def _answer_switch(self, request: Request) -> None:
        request.succeed(commands.run(self.switches, request.name, request.arguments))

    def _answer_fault(self, request: Request) -> None:
        request.succeed(self.fault(request.node, request.arguments, request.hold))

    def _answer_core(self, request: Request) -> None:
        self.crashes.answer(self.nodes[request.node], request)

    def _filtered(self, source: str, log: Sink) -> Sink:
        return self._explainer.filter(source, log) if self.options.explain else log


@contextlib.contextmanager
def boot(options: Options, shared: Path, programs: Sequence[Path] = (),
         logs: Sequence[Sink] = ()) -> Iterator[Cluster]:
    """Yield a cluster whose ports are ready.

    The guests work in the shared folder and have the programs on their PATH.
    What each node's QEMU prints goes to its log, by default stderr.
    """
    capacity.require_memory(options, memory.of_host())
    with contextlib.ExitStack() as stack:
        stack.enter_context(cache.offline(options.offline))
        cluster = Cluster(stack, setup.prepare(stack, options, shared, programs), logs)
        cluster.start(stack, None)
        yield cluster


@contextlib.contextmanager
def restore(folder: Path, watching: Options, logs: Sequence[Sink] = ()) -> Iterator[Cluster]:
    """Yield the cluster that was saved in a folder. Of the options, only its watchers' count."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(cache.offline(watching.offline))
        saved = saves.read(stack, folder)
        if watching.pcap and not (saved.setup.relayed or wiring.can_tap(saved.setup.options)):
            raise UsageError("--pcap: this lab was saved with neither a cable nor a switch, so it "
                             "has no place for a capture; save one that has --pcap")
        wanted = dataclasses.replace(saved.setup, options=saved.setup.options.watched_as(watching))
        capacity.require_memory(wanted.options, memory.of_host(), saved=True)
        say(f"bringing back {_listed(wanted.options.nics)}, with the shared folders "
            + ", ".join(repr(str(mount.share.folder)) for mount in wanted.mounts))
        cluster = Cluster(stack, wanted, logs, saved)
        cluster.start(stack, saved)
        yield cluster


def _listed(nics: Sequence[str]) -> str:
    return ", ".join(nics if len(nics) <= MANY_NODES else (
        f"{count} of {nic}" for nic, count in collections.Counter(nics).items()))


def _slots(node: Node, card: wiring.Card) -> list[faults.Slot]:
    if card.server:
        return [served.ServedSlot(node.qmp, card.devices[0], card.number, card.server.control)]
    return [faults.Slot(node.qmp, device, card.number, port)
            for port, device in enumerate(card.devices)]


def _print_cause(source: str, text: str) -> None:
    Lines(f"{source} explain", 2)(f"{text}\n".encode())


def _qemu_log(node: int) -> Sink:
    lines = Lines(f"node{node} qemu", 2)
    routine = (b"terminating on signal 15", b"has no peer")
    lost = False

    def show(line: bytes) -> None:
        nonlocal lost
        # Once a card's server has gone, QEMU complains of every access.
        repeat, lost = lost and b"vfio" in line, lost or b"vfio" in line
        if not (repeat or any(text in line for text in routine)):
            lines(line)

    return show
