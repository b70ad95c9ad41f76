# SPDX-License-Identifier: GPL-2.0-only
"""Stops a whole lab for a moment, and moves a node to a new QEMU process in that moment."""

import contextlib
import secrets
import socket
import time
from collections.abc import Iterator, Sequence

from ..base.report import LabError, UsageError
from . import faults, machine, netdevs, power, qmp, streams
from .node import Node
from .options import Options
from .relay import Relay

PAUSE_SECONDS = 60
LIVE_PASSES = 3     # over the guest's memory, before it is stopped for the rest
_LONGEST_DOWNTIME_MS = 2_000_000

Monitors = dict[Node, qmp.Monitor]


def require_savable(options: Options, action: str) -> None:
    """Refuse a lab whose state QEMU's stream would not hold."""
    if options.qemu:
        raise UsageError(f"cannot {action} with --qemu, since vfio-user does not carry the card's "
                         "state")
    if options.virtual:
        raise UsageError(f"cannot {action} with --virtual-time, whose clock is no part of a saved "
                         "state; the same command repeats the run")
    if options.qemu_arguments:
        raise UsageError(f"cannot {action} with --qemu-args, whose disks and devices the lab "
                         "does not know")


@contextlib.contextmanager
def held(nodes: Sequence[Node]) -> Iterator[Monitors]:
    """Keep faults out, and yield a monitor for each node that runs."""
    with contextlib.ExitStack() as stack:
        for node in nodes:
            node.settle()
            stack.enter_context(node.lock)
        yield {node: stack.enter_context(qmp.Monitor(node.qmp)) for node in nodes if node.running}


@contextlib.contextmanager
def silent(monitors: Monitors) -> Iterator[None]:
    """Leave no message under way between the host and these nodes' agents."""
    for node, monitor in monitors.items():
        if (status := monitor.execute("query-status")["status"]) != "running":
            raise LabError(f"{node.name} is {'suspended' if status == 'suspended' else 'halted'}")
    with contextlib.ExitStack() as stack:
        for node in monitors:
            if not stack.enter_context(node.agent.paused(PAUSE_SECONDS)):
                raise LabError(f"{node.name} does not answer")
        yield


def everywhere(monitors: Monitors, command: str) -> None:
    """Run a command in all QEMUs at as nearly the same time as can be."""
    for monitor in monitors.values():
        monitor.send(command)
    failures = []
    for node, monitor in monitors.items():
        try:
            monitor.answer()
        except LabError as error:
            failures.append(f"{node.name}: {error}")
    if failures:
        raise LabError(failures[0])


@contextlib.contextmanager
def stopped(monitors: Monitors, relay: Relay | None) -> Iterator[None]:
    """Stop the time of all guests and switches, so that nobody's timeout runs while one waits."""
    with contextlib.ExitStack() as stack:
        if relay:
            relay.tell("freeze")
            stack.callback(relay.tell, "thaw")
        stack.callback(everywhere, monitors, "cont")
        everywhere(monitors, "stop")
        yield


@contextlib.contextmanager
def unblocked(node: Node, monitor: qmp.Monitor) -> Iterator[None]:
    """Let a guest that stops within the block be saved whatever its link is doing.

    virtio-net forgets a frame that waits for room in its netdev, and its queue then hangs.
    A buffer takes every frame at once.
    """
    def remove(buffer: str) -> None:
        with contextlib.suppress(LabError):     # the guest has left this QEMU
            monitor.execute("object-del", {"id": buffer})

    with contextlib.ExitStack() as stack:
        for netdev in (port.interface.netdev_id
                       for card in node.cards if card.is_virtio for port in card.netdevs):
            monitor.execute("object-add", {"qom-type": "filter-buffer", "id": f"spill-{netdev}",
                                           "netdev": netdev, "queue": "rx", "interval": 1000})
            stack.callback(remove, f"spill-{netdev}")
        yield


def require_files(node: Node, monitor: qmp.Monitor) -> None:
    """Refuse a guest that has a shared file open which another QEMU could not open."""
    for share in machine.SHARE_STATES:
        if path := monitor.execute("qom-get", {"path": share, "property": "obstacle"}):
            name = path.split("/", 1 if share == machine.SHARE_STATES[0] else 2)[-1]
            raise LabError(f"a program on {node.name} has the shared file {name!r} open, which "
                           "has since been deleted, replaced or made inaccessible")


def _status_is(event: qmp.Message, *statuses: str) -> bool:
    return event["event"] == "MIGRATION" and event["data"]["status"] in statuses


def _may_switch(event: qmp.Message) -> bool:
    return _status_is(event, "pre-switchover", "failed")


def _has_copied_enough(event: qmp.Message) -> bool:
    return _may_switch(event) or (event["event"] == "MIGRATION_PASS"
                                  and event["data"]["pass"] > LIVE_PASSES)


def _send_the_rest(source: qmp.Monitor) -> None:
    source.execute("migrate-set-parameters", {"downtime-limit": _LONGEST_DOWNTIME_MS})
    if not _status_is(source.event(_may_switch), "failed"):
        source.execute("migrate-continue", {"state": "pre-switchover"})
    streams.finish(source)


def _empty_streams(stack: contextlib.ExitStack, node: Node, source: qmp.Monitor) -> None:
    """Let a new QEMU begin with a whole frame. If the old one stays, it gets the rest back."""
    def await_loop() -> None:
        # Each answer comes from the middle of another pass.
        for _ in range(3):
            source.execute("query-status")

    def refill(far_end: socket.socket, data: bytes) -> None:
        if node.emulator is old:
            far_end.sendall(data)

    old = node.emulator
    for end, far_end in (pair for card in node.cards for pair in card.streams):
        stack.callback(refill, far_end, netdevs.take_from_qemu(end, await_loop))


def _pause(stack: contextlib.ExitStack, node: Node, monitors: Monitors,
           relay: Relay | None) -> None:
    stack.enter_context(unblocked(node, monitors[node]))
    stack.enter_context(stopped(monitors, relay))


def _switch_over(stack: contextlib.ExitStack, node: Node, monitors: Monitors,
                 relay: Relay | None) -> None:
    source, old = monitors[node], node.emulator
    uri = f"unix:{machine.RUN}/migration-{secrets.token_hex(4)}"
    # A virtio-net must not stop at a moment of QEMU's choosing, so all of its copy is a pause.
    # A QEMU reads its streams from the moment that it starts, so then even its start is.
    shares_stream = any(card.streams for card in node.cards)
    live = not shares_stream and not any(card.is_virtio for card in node.cards)
    with contextlib.ExitStack() as pause:
        if shares_stream:
            _pause(pause, node, monitors, relay)
            _empty_streams(pause, node, source)
        new = node.launch(["-S", "-incoming", uri], plugged=faults.plugged(source, len(node.cards)))
        (pause if shares_stream else stack).callback(
            lambda: (old if node.emulator is new else new).service.kill())
        target = stack.enter_context(qmp.Monitor(new.monitor))
        streams.configure(source, live=True)
        source.execute("migrate-set-parameters", {"downtime-limit": 1})
        if live:
            streams.begin(source, uri)
            source.event(_has_copied_enough)
        if not shares_stream:
            _pause(pause, node, monitors, relay)
        try:
            require_files(node, source)
            if not live:
                streams.begin(source, uri)
            _send_the_rest(source)
            streams.finish(target)
        except LabError:
            streams.abandon(source)
            raise
        node.adopt(new)
        monitors[node] = target
        # Until it has gone, it would take frames from a socket.
        if any(card.netdevs for card in node.cards):
            old.service.kill()


def migrate(node: Node, nodes: Sequence[Node], relay: Relay | None) -> float:
    """Move a node, and return for how many seconds it stood still. If this fails, it runs on."""
    power.require_running(node)
    with held(nodes) as monitors, contextlib.ExitStack() as stack:
        if not (source := monitors.get(node)):
            raise LabError(f"{node.name} has just stopped")
        require_files(node, source)
        with silent({node: source}):
            _switch_over(stack, node, monitors, relay)
            resumed = time.time()
        for other in monitors:
            other.agent.set_clock()
    stop = source.event(lambda event: event["event"] == "STOP")["timestamp"]
    return resumed - float(stop["seconds"] + stop["microseconds"] / 1e6)
