# SPDX-License-Identifier: GPL-2.0-only
"""The settings of switches, their ports and NICs: each key, and what it allows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from . import values
from .document import Table
from .values import FLAG, Kind, choice, either, indexed, whole

US, MS, SECOND = 10**3, 10**6, 10**9
MBPS = 10**6
PRIORITIES = 8
MAX_RATE = 800_000 * MBPS
NIC_MEMORY = 32 * 2**20
CC_ONE = 1024

# The values of the keys that were given: bits per second, bytes, nanoseconds, a tuple for a set,
# and a dict for an indexed key. Words such as "auto" stay words.
Settings = dict[str, Any]


def _or_word(kind: Kind[int], word: str) -> Kind[int | str]:
    return either(kind, choice({word: word}))


def _words(*words: str) -> Kind[str]:
    return choice({word: word for word in words})


RATE = values.rate(MBPS, MAX_RATE, MBPS)
MTU = whole(68, 9194)
PAUSE_REACTION = _or_word(values.time(0, MS), "auto")
_PRIORITY = whole(0, PRIORITIES - 1)
_PRIORITY_SET = values.members(PRIORITIES)
_DEPTH = values.size(0, 2**30)
_LIMIT = values.size(1, 2**30)
_WATCHDOG_TIME = values.time(US, 60 * SECOND, US)
_CC_PERIOD = values.time(US, SECOND, US)
_CC_RATE = either(RATE.then(lambda bits: bits // MBPS), choice({"auto": 0}))
_CC_FRACTION = values.fraction(Fraction(1, CC_ONE)).then(lambda part: round(part * CC_ONE))


@dataclass(frozen=True)
class Key:
    """A setting of the switch."""

    kind: Kind[Any]
    spell: Callable[[int], str] = str   # writes one of its numbers as a file would
    plan_suffix: str = ""               # a plan's name for it ends in its unit,
    plan_unit: int = 1                  # which is this many of ours
    fixed: bool = False                 # cannot change in a running switch


def _size(kind: Kind[Any]) -> Key:
    return Key(indexed(PRIORITIES, kind), values.spell_size)


# What a switch's port and a NIC have in common.
_DCB: dict[str, Kind[Any]] = {
    "trust": _words("dscp-pcp", "pcp-dscp", "dscp", "pcp", "none"),
    "dscp_priority": indexed(64, _or_word(_PRIORITY, "none")),
    "pcp_priority": indexed(PRIORITIES, _PRIORITY),
    "roce_priority": _or_word(_PRIORITY, "none"),
    "default_priority": _PRIORITY,
    "traffic_class": indexed(PRIORITIES, _PRIORITY),
    "weight": indexed(PRIORITIES, _or_word(whole(0, 100), "strict")),
    "pfc": _PRIORITY_SET,
}
SWITCH = {
    "buffer": Key(values.size(16384, 2**30), values.spell_size),
    "mac_table": Key(whole(1, 65536), fixed=True),
    "mac_age": Key(values.time(MS, 86400 * SECOND, MS), values.spell_time, "_ms", MS),
    "lldp_interval": Key(values.time(100 * MS, 3600 * SECOND, MS), values.spell_time, "_ms", MS),
    "forwarding_delay": Key(values.time(0, MS), values.spell_time, "_ns", fixed=True),
    "convergence": Key(values.time(0, 60 * SECOND, US), values.spell_time, "_us", US),
}
PORT = {
    "enabled": Key(FLAG),
    "mtu": Key(MTU),
    "vlans": Key(values.members(4096)),
    "dcbx": Key(FLAG),
    **{name: Key(kind) for name, kind in _DCB.items()},
    "xoff": _size(_LIMIT),
    "beta": Key(indexed(PRIORITIES, values.fraction(high=Fraction(1024)))),
    "xon_offset": _size(_DEPTH),
    "headroom": _size(_or_word(_DEPTH, "auto")),
    "queue_limit": _size(_LIMIT),
    "ecn": Key(_PRIORITY_SET),
    "ecn_kmin": _size(_DEPTH),
    "ecn_kmax": _size(_DEPTH),
    "ecn_pmax": Key(indexed(PRIORITIES, values.fraction())),
    "ecn_at": Key(_words("enqueue", "dequeue")),
    "watchdog": Key(Kind('"off" or "drop" or "ignore"', choice(
        {"off": "off", "false": "off", "drop": "drop", "ignore": "ignore"}).read)),
    "watchdog_detect": Key(_WATCHDOG_TIME, values.spell_time, "_us", US),
    "watchdog_restore": Key(_WATCHDOG_TIME, values.spell_time, "_us", US),
}
SWITCH_AND_PORT = {**SWITCH, **PORT}

NIC: dict[str, Kind[Any]] = {
    **_DCB,
    "max_rate": indexed(PRIORITIES, values.rate(0, MAX_RATE, 1000)),
    "priority_buffer": indexed(PRIORITIES, _PRIORITY),
    "buffer_size": indexed(PRIORITIES, values.size(0, NIC_MEMORY)),
    "storm_timeout": values.time(0, 8 * SECOND, MS),
    "tos": whole(0, 255),
}
# In the order of enum rnic_cc_parameter, and in the units of its registers.
DCQCN: dict[str, Kind[Any]] = {
    "np_priorities": _PRIORITY_SET.then(lambda members: sum(1 << each for each in members)),
    "cnp_dscp": whole(0, 63),
    "cnp_priority": _PRIORITY,
    "cnp_interval": values.time(0, SECOND, US).then(lambda time: time // US),
    "rp_priorities": _PRIORITY_SET.then(lambda members: sum(1 << each for each in members)),
    "gain": _CC_FRACTION,
    "initial_alpha": _CC_FRACTION,
    "alpha_period": _CC_PERIOD.then(lambda time: time // US),
    "increase_period": _CC_PERIOD.then(lambda time: time // US),
    "increase_bytes": values.size(4096, 2**31),
    "fast_recovery_steps": whole(1, 255),
    "additive_step": _CC_RATE,
    "hyper_step": _CC_RATE,
    "min_rate": _CC_RATE,
    "clamp_target": FLAG.then(int),
}


def _read(table: Table, kinds: Mapping[str, Kind[Any]]) -> Settings:
    return {name: value for name, kind in kinds.items()
            if (value := table.get(name, kind, None)) is not None}


def read_switch(table: Table, keys: Mapping[str, Key] = SWITCH_AND_PORT) -> Settings:
    """Return those of these settings that a table gives."""
    return _read(table, {name: key.kind for name, key in keys.items()})


def read_nic(table: Table) -> Settings:
    """Return the NIC's settings that a table gives. Those of DCQCN are a dict under "dcqcn"."""
    found = _read(table, NIC)
    dcqcn = _read(table.table("dcqcn"), DCQCN)
    return {**found, "dcqcn": dcqcn} if dcqcn else found


def _buffer_sizes(settings: Settings) -> dict[int, int]:
    return {**dict.fromkeys(range(PRIORITIES), NIC_MEMORY // PRIORITIES),
            **settings.get("buffer_size", {})}


def pfc_buffers(settings: Settings) -> dict[int, int]:
    """Return the size of the receive buffer of each of a NIC's priorities that has PFC."""
    sizes = _buffer_sizes(settings)
    return {priority: sizes[settings.get("priority_buffer", {}).get(priority, priority)]
            for priority in settings.get("pfc", [])}


def check_nic(table: Table, settings: Settings, least_pfc_buffer: int) -> None:
    """Refuse what no NIC would take. The table is the one to blame."""
    weights = [weight for weight in settings.get("weight", {}).values() if weight != "strict"]
    if weights and sum(weights) != 100:
        table.fail("weight", f"the weights sum to {sum(weights)}, and must sum to 100")
    sizes = _buffer_sizes(settings)
    if sum(sizes.values()) > NIC_MEMORY:
        table.fail("buffer_size", f"the buffers take {values.spell_size(sum(sizes.values()))}, "
                                  f"and up to {values.spell_size(NIC_MEMORY)} is allowed")
    for priority, size in pfc_buffers(settings).items():
        if size < least_pfc_buffer:
            table.fail("buffer_size", f"priority {priority} has PFC and {values.spell_size(size)}, "
                                      f"and needs {values.spell_size(least_pfc_buffer)} or more")
