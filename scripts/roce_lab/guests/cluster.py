# SPDX-License-Identifier: GPL-2.0-only
"""Boots a set of guests, and shuts it down."""

import contextlib
import itertools
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..artifacts import kernels, qemu
from ..base.output import Lines, Sink
from ..base.report import LabError, say
from ..fabric import commands, live
from ..host import cache, sandbox
from ..host.processes import GRACE_SECONDS, Service, scratch_folder
from . import initramfs, machine, shares, wiring
from .agent import Agent
from .barrier import Barrier
from .console import Console, Event
from .explain import Explainer
from .faults import Slot
from .options import Options
from .requests import Request, RequestServer

BOOT_SECONDS = 600
SYNC_SECONDS = 20
CONSOLE_LINES = 60


@dataclass
class Node:
    """One running guest."""

    name: str
    agent: Agent
    console: Console
    qmp: Path
    memory: int     # MiB
    reported: int = 0   # how many events the user has heard of
    _checked: int = 0   # and how many troubles() has looked at

    def _describe(self, event: Event) -> str:
        if event.out_of_memory:
            return (f"{self.name} ran out of memory, and {event.text}; "
                    f"give it more than {self.memory}M with --memory")
        return f"on {self.name}, {event.text}"

    def events(self) -> list[str]:
        """Return a line for each program that has crashed, and each time that memory ran out."""
        return [self._describe(event) for event in self.console.events()]

    def _shortage(self) -> list[str]:
        events = self.console.events()
        start, self._checked = self._checked, len(events)
        return [self._describe(event) for event in events[start:] if event.out_of_memory][-1:]

    def troubles(self) -> list[str]:
        """Return what has gone wrong in the guest's kernel since the last call."""
        splat, found = self.console.new_splat(), self._shortage()
        if splat:
            return [*found, f"{self.name}'s kernel reported a bug:\n{splat.rstrip()}"]
        return found if found or self.agent.alive else [self.failure("stopped unexpectedly")]

    def failure(self, what: str) -> str:
        """Describe a failure, with its cause or else the end of the console."""
        if shortage := self._shortage():
            return f"{self.name} {what}: {shortage[0]}"
        lines = self.console.text().splitlines()[-CONSOLE_LINES:]
        return "\n".join([f"{self.name} {what}" + ("; its console ends:" if lines else ""), *lines])


class Cluster:
    """The guests and what joins them. Use boot() to get one."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.slots: list[Slot] = []
        self.nodes: list[Node] = []
        self.barrier = Barrier(len(options.nics))
        self.switches: live.Switches | None = None
        self.kvm = False
        self.wire_counts = ""   # the relay's last line, once it has stopped
        self.last_troubles: list[str] = []  # those that showed only in the shutdown
        self._explainer = Explainer(_print_cause)
        self._relays: dict[str, Service] = {}
        self._mounts: list[shares.Mount] = []

    def troubles(self) -> list[str]:
        """Return what has gone wrong since the last call, apart from commands failing."""
        found = [trouble for node in self.nodes for trouble in node.troubles()]
        for name, relay in list(self._relays.items()):
            if not relay.running():
                found.append(f"{name} stopped unexpectedly")
                del self._relays[name]
        return found

    def intact(self) -> bool:
        """Return whether every guest still runs, and what joins them."""
        return (all(node.agent.alive for node in self.nodes)
                and all(relay.running() for relay in self._relays.values()))

    def report_events(self) -> None:
        """Report the nodes' events that are new."""
        for node in self.nodes:
            for line in node.events()[node.reported:]:
                say(line)
                node.reported += 1

    def sync(self) -> list[str]:
        """Have the guests write out the files that are still mapped. Return any troubles."""
        deadline = time.monotonic() + SYNC_SECONDS
        # By its path, since --env may have changed PATH.
        argv = ["/usr/bin/sync", "-f", ".", *[str(shares.OTHERS)] * (len(self._mounts) > 1)]
        commands = [node.agent.spawn(argv, lambda _: None, Lines(node.name, 2))
                    for node in self.nodes]
        return [f"{node.name} may not have written all its files to the shared folder"
                for node, command in zip(self.nodes, commands)
                if command.wait(deadline - time.monotonic()) != 0 and node.agent.alive]

    def summary(self) -> list[str]:
        """Return what there is to say once it has shut down."""
        lines = [f"wire: {self.wire_counts}"] if self.options.impairments else []
        return lines + ([f"capture: {self.options.pcap}"] if self.options.pcap else [])

    def _switch(self, request: Request) -> None:
        request.succeed(commands.run(self.switches, request.name, request.arguments))

    def _fault(self, request: Request) -> None:
        request.succeed(self.slots[request.node].inject(request.arguments))

    def _filtered(self, source: str, log: Sink) -> Sink:
        return self._explainer.filter(source, log) if self.options.explain else log

    def _connect(self, stack: contextlib.ExitStack, node: int, end: socket.socket) -> Agent:
        handlers = {"roce-barrier": self.barrier.arrive, "roce-switch": self._switch,
                    "roce-fault": self._fault}
        server = RequestServer(node, handlers, self.barrier.withdraw,
                               lambda *message: self.nodes[node].agent.channel.send(*message))
        stack.callback(server.close)
        return Agent(end, server.receive, lambda: self.barrier.retire(f"node{node} stopped"))

    def start(self, stack: contextlib.ExitStack, shared: Path, programs: Sequence[Path],
              logs: Sequence[Sink]) -> None:
        """Build what is stale and boot. The stack undoes it."""
        options = self.options
        stack.enter_context(cache.offline(options.offline))
        # First, so that a mistake in the fabric does not wait for long builds.
        folder = stack.enter_context(scratch_folder())
        plan = wiring.plan(options, folder)

        kernel = kernels.chosen(options.kernel)
        disks = options.extras.disks()
        files = options.extras.files()
        images = [initramfs.build(kernel, options, node, programs, files,
                                  options.extras.environment(nic))
                  for node, nic in enumerate(options.nics)]
        program = qemu.binary()
        self.kvm = options.kvm and machine.kvm_works(program, kernels.stock())

        if plan.relay:
            self._start_relay(stack, folder, plan.relay, plan.arguments)
        if options.fabric:
            self.switches = live.Switches(options.fabric, folder / wiring.CONTROL)
        say(f"booting {', '.join(options.nics)} on the {options.kernel} kernel "
            f"({'KVM' if self.kvm else 'emulated CPU'})")
        self._mounts = shares.plan(shared, options.shares, [initramfs.HOME, *files])
        binds, readonly = shares.binds(self._mounts)
        binds[machine.RUN] = folder
        # The user's arguments may name files.
        cwd = shares.CURRENT if options.qemu_arguments else Path("/")
        if self.kvm:
            binds[machine.KVM] = machine.KVM
        for node, port in enumerate(plan.ports):
            # Not in the folder, since a container's /dev/shm is small.
            image = open(os.memfd_create("initramfs"), "wb")
            image.write(images[node])
            image.flush()
            ours, theirs = socket.socketpair()
            self.nodes.append(Node(
                f"node{node}", self._connect(stack, node, ours),
                Console(folder / f"console{node}"), folder / f"qmp{node}", options.memory))
            line = machine.arguments(options, node, kernel, disks, self.kvm, theirs.fileno(),
                                     image.fileno(), port.arguments, self._mounts)
            self.slots.append(Slot(self.nodes[node].qmp, port.arguments[-1]))
            given: list[socket.socket | BinaryIO] = [theirs, image, *port.sockets]
            stack.enter_context(Service([sandbox.inside(program), *line], binds,
                                        self._filtered(f"node{node}", logs[node]),
                                        [end.fileno() for end in given], readonly, cwd))
            for end in given:
                end.close()
        if not options.fabric:
            for near, far in itertools.permutations(self.slots, 2):
                near.face(far)
        self._configure()
        if options.explain:
            self._explainer.start()
            stack.callback(self._explainer.stop)

    def _start_relay(self, stack: contextlib.ExitStack, folder: Path, program: Path,
                     arguments: list[str]) -> None:
        binds = {machine.RUN: folder}
        if pcap := self.options.pcap:
            try:
                pcap.touch()
            except OSError as error:
                raise LabError(f"--pcap: cannot write {pcap}: {error.strerror}") from None
            if pcap.is_fifo():
                say(f"waiting for a reader of {pcap}")
            binds[wiring.CAPTURE] = pcap
        ready = threading.Event()
        complaints = Lines(program.name.removeprefix("roce-"), 2)

        def listen(line: bytes) -> None:
            if line == b"ready\n":
                ready.set()
            elif line.startswith(b"frames="):
                self.wire_counts = line.decode().strip()
            else:
                complaints(line.replace(bytes(wiring.CAPTURE), bytes(pcap or wiring.CAPTURE)))

        def stop(interruption: object, *_: object) -> None:
            # A pipe's reader may need long for the rest of the capture.
            if relay.stop(GRACE_SECONDS if interruption else None) and program.name in self._relays:
                self.last_troubles.append(f"the capture {pcap} is incomplete" if pcap else
                                          f"{program.name} failed")

        relay = Service([sandbox.inside(program), *arguments], binds,
                        self._filtered("fabric", listen))
        stack.enter_context(relay)
        stack.push(stop)
        self._relays[program.name] = relay
        while not ready.wait(0.1):
            if not relay.running():
                raise LabError(f"{program.name} did not start")

    def _configure(self) -> None:
        deadline = time.monotonic() + BOOT_SECONDS
        setup = ["roce-boot", "driver" if self.options.driver else "no-driver",
                 *shares.boot_words(self._mounts)]
        started = []
        for node in self.nodes:
            if not node.agent.settled.wait(deadline - time.monotonic()) or not node.agent.alive:
                raise LabError(node.failure("did not boot"))
            started.append(node.agent.spawn(setup, lambda _: None, Lines(node.name, 2)))
        for node, command in zip(self.nodes, started):
            if command.wait(deadline - time.monotonic()) != 0:
                raise LabError(node.failure("could not set up its port"))


@contextlib.contextmanager
def boot(options: Options, shared: Path, programs: Sequence[Path] = (),
         logs: Sequence[Sink] = ()) -> Iterator[Cluster]:
    """Yield a cluster whose ports are ready.

    The guests work in the shared folder and have the programs on their PATH.
    What each node's QEMU prints goes to its log, by default stderr.
    """
    cluster = Cluster(options)
    with contextlib.ExitStack() as stack:
        cluster.start(stack, shared, programs, logs or [
            _qemu_log(node) for node in range(len(options.nics))])
        yield cluster


def _print_cause(source: str, text: str) -> None:
    Lines(f"{source} explain", 2)(f"{text}\n".encode())


def _qemu_log(node: int) -> Sink:
    lines = Lines(f"node{node} qemu", 2)
    routine = (b"terminating on signal 15", b"has no peer")
    return lambda line: None if any(text in line for text in routine) else lines(line)
