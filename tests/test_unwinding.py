# SPDX-License-Identifier: GPL-2.0-only
"""Each allocation and each device command fails in turn: in probe, a restart and the verbs."""

import contextlib
import itertools

import pytest

import network
from aids import DEBUGFS, assert_no_leak, assert_nothing_mapped
from card import DRIVER, Card
from cluster import on
from labs import DEBUG
from traffic import exchange

SWEEP_SECONDS = 3600
WITHOUT_COMMANDS = {"open_device", "alloc_pd", "open_xrcd", "create_ah", "alloc_dm"}
# DMA debugging and kmemleak give up when an allocation of their own fails.
SPARE_THE_AIDS = f"""set -e; cd /sys/kernel/slab
    for cache in *; do
        case $cache in radix_tree_node | kmemleak*) ;; *) echo 1 >"$cache/failslab" ;; esac
    done
    echo Y >{DEBUGFS}/failslab/cache-filter"""


@contextlib.contextmanager
def allocations_can_fail(node):
    """Even those that may sleep, and without a stack trace for each."""
    def settings(spare_sleepers, verbose):
        return (f"cd {DEBUGFS}; for kind in failslab fail_page_alloc; do "
                f"echo {spare_sleepers} >$kind/ignore-gfp-wait; echo {verbose} >$kind/verbose; "
                "done; echo 0 >fail_page_alloc/min-order")

    node.run(SPARE_THE_AIDS)
    with network.changed(node, settings("N", 0), settings("Y", 2)):
        yield


def sweep_verbs(node, what):
    """Return for each verb how many steps it has, and how many of them made it fail."""
    lines = node.run(["roce-unwind", what], SWEEP_SECONDS).stdout.splitlines()
    print(*lines, sep="\n")
    return {name: (int(steps), int(failures)) for name, steps, failures in map(str.split, lines)}


def probe_failing_allocation(card, nth):
    """Return whether probe got as far as its nth allocation, and whether it succeeded."""
    # The shell's own commands, on open files, so that the countdown is all but probe's alone.
    left, *bound = card.node.run(f"""
        exec 3>{DRIVER}/bind 4>/proc/self/fail-nth 5</proc/self/fail-nth
        echo {nth} >&4; echo {card.address} >&3 2>/dev/null; read -r left <&5; echo 0 >&4
        echo $left
        if [ -e {card.sysfs}/driver ]; then echo bound; {card.unbind}; fi
        """).stdout.split()
    return left == "0", bool(bound)


def sweep_probe_allocations(card, numbers):
    refusals = 0
    for nth in numbers:
        struck, bound = probe_failing_allocation(card, nth)
        if not struck:
            assert bound
            break
        refusals += not bound
    print(f"probe has fewer than {nth} allocations; {refusals} of those tried made it fail")
    assert refusals > 0


def sweep_probe_commands(card):
    refusals = 0
    for nth in itertools.count(1):
        card.node.fault("commands refuse", f"nth={nth}")
        bound = card.node.run(card.bind, check=False).status == 0
        struck = not card.node.fault("status")["refusals_waiting"]
        card.node.fault("clear")
        if bound:
            card.node.run(card.unbind)
        if not struck:
            assert bound
            break
        refusals += not bound
    print(f"probe has {nth - 1} commands; {refusals} of them made it fail")
    assert refusals > 0


@contextlib.contextmanager
def unbound(lab):
    card = Card(lab[0])
    card.node.run(card.unbind)
    yield card
    assert_nothing_mapped(card.node)
    assert_no_leak(card.node)
    card.node.run(f"{card.bind} && roce-port-up")
    exchange(lab)


def ever_sparser():
    """The driver's own allocations come early, and the RDMA core's thousands after them."""
    nth = 1
    while True:
        yield nth
        nth += 3 + nth // 3


@on(DEBUG)
def test_verbs_and_a_sample_of_probe(lab):
    card = Card(lab[0])
    health = card.health()
    with allocations_can_fail(lab[0]):
        assert all(failures > 0 for _, failures in sweep_verbs(lab[0], "allocations").values())
        commands = sweep_verbs(lab[0], "commands")
        assert {name for name, (steps, _) in commands.items() if not steps} == WITHOUT_COMMANDS
        # The core queries the QP before it attaches it, and can do without the answer.
        assert {name for name, (steps, failures) in commands.items()
                if failures != steps} == {"attach_mcast"}
        assert card.health() == health

        with unbound(lab):
            sweep_probe_commands(card)
            sweep_probe_allocations(card, ever_sparser())


@pytest.mark.soak
@on(DEBUG)
def test_every_allocation_of_probe(lab):
    with allocations_can_fail(lab[0]), unbound(lab) as card:
        sweep_probe_allocations(card, itertools.count(1))


@pytest.mark.soak
@on(DEBUG)
def test_every_command_of_a_restart(lab):
    node, card = lab[0], Card(lab[0])
    for nth in itertools.count(1):
        before = card.health()
        node.fault("commands refuse", f"nth={nth}")
        node.fault("fatal")
        card.await_recovery(before)
        if node.fault("status")["refusals_waiting"]:
            break
    node.fault("clear")
    print(f"a restart has {nth - 1} commands")
    assert nth > 1
    node.run("roce-port-up")
    exchange(lab)
    assert_no_leak(node)
