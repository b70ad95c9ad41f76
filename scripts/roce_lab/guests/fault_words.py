# SPDX-License-Identifier: GPL-2.0-only
"""Turns the words of `roce-lab fault` into a property of the device, which checks its value."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..base.report import UsageError

HELP = """faults:
  link down | up                  cut the cable, or mend it
  module out | in                 pull the optical module, or put in a new one
  module dim [LANE [DBM]]         lower the power that a lane receives (default: lane 1, -11 dBm)
  module temperature CELSIUS
  receiver stall | slow MBPS | resume
  drop | corrupt | mark [nth=N] [count=N] [opcode=NAME] [qp=N] [direction=tx|rx]
                                  strike the Nth RoCE packet that matches, and count in all
  commands hang                   run no command until a reset
  commands refuse [nth=N] [count=N]
  fatal                           report a fatal error
  garbage registers | commands | events | completions | ethernet | ones
                                  answer with nonsense until a reset
  aer [correctable | nonfatal | fatal]    report a PCI Express error (default: fatal)
  unplug [surprise] | plug
  clear                           end every fault but a failed or absent card
  status                          show the faults in force, as JSON"""

_DIM_DBM = -11
_NO_RATE_LIMIT = 2**32 - 1
_GARBAGE = ("registers", "commands", "events", "completions", "ethernet", "ones")
_NAMES = ("link", "module", "receiver", "commands", "fatal", "garbage", "aer", "unplug", "plug",
          "clear", "status")


class Property(NamedTuple):
    """A QOM property of the NIC, and the value to give it."""

    name: str
    value: object


def _number(what: str, word: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}|0x[0-9a-f]{1,15}", word):
        raise UsageError(f"{what} is a whole number, not {word!r}")
    return int(word, 16 if word.startswith("0x") else 10)


def _from_one(what: str, word: str, most: int = _NO_RATE_LIMIT) -> int:
    if not 1 <= (number := _number(what, word)) <= most:
        raise UsageError(f"{what} is a whole number from 1 to {most}, not {word!r}")
    return number


def _members(words: Sequence[str], keys: Sequence[str]) -> dict[str, int | str]:
    members: dict[str, int | str] = {}
    for word in words:
        key, _, text = word.partition("=")
        if key not in keys or not text:
            raise UsageError(f"{word!r} is not KEY=VALUE, with one of the keys {', '.join(keys)}")
        if key in ("nth", "count"):
            members[key] = _from_one(key, text)
        elif key == "qp" or (key == "opcode" and text[0].isdigit()):
            members[key] = _number(key, text)
        elif key == "direction" and text not in ("tx", "rx"):
            raise UsageError(f"direction is tx or rx, not {text!r}")
        else:
            members[key] = text
    return members


def _dimmed(powers: object, lane: str = "1", dbm: str = str(_DIM_DBM)) -> list[int]:
    assert isinstance(powers, list)
    powers[_from_one("LANE", lane, len(powers)) - 1] = _number("DBM", dbm)
    return powers


def translate(words: Sequence[str], read: Callable[[str], object]) -> Property:
    """Return the property that injects a fault. read() returns one of the NIC's properties."""
    match words:
        case ["link", "down" | "up" as state]:
            return Property("fault-link-down", state == "down")
        case ["module", "out" | "in" as state]:
            return Property("fault-module-out", state == "out")
        case ["module", "dim", *rest] if len(rest) <= 2:
            return Property("fault-rx-power", _dimmed(read("fault-rx-power"), *rest))
        case ["module", "temperature", celsius]:
            return Property("fault-temperature", _number("CELSIUS", celsius))
        case ["receiver", "stall" | "resume" as state]:
            return Property("receive-rate", 0 if state == "stall" else _NO_RATE_LIMIT)
        case ["receiver", "slow", mbps]:
            if not 0 < (rate := _number("MBPS", mbps)) < _NO_RATE_LIMIT:
                raise UsageError(f"MBPS is a rate from 1 to the NIC's top speed, not {mbps!r}")
            return Property("receive-rate", rate)
        case ["drop" | "corrupt" | "mark" as action, *rest]:
            members = _members(rest, ("nth", "count", "opcode", "qp", "direction"))
            return Property("fault-packet", {"action": action, **members})
        case ["commands", "hang"]:
            return Property("fault-commands-hang", True)
        case ["commands", "refuse", *rest]:
            return Property("fault-commands-refuse", _members(rest, ("nth", "count")))
        case ["garbage", kind] if kind in _GARBAGE:
            return Property(f"fault-garbage-{kind}", True)
        case ["fatal" | "clear" as name]:
            return Property(f"fault-{name}", True)
        case ["aer"]:
            return Property("fault-aer", "fatal")
        case ["aer", "correctable" | "nonfatal" | "fatal" as severity]:
            return Property("fault-aer", severity)
    if words[0] in _NAMES:
        raise UsageError(f"that is no form of {words[0]!r}; see these {HELP}")
    raise UsageError(f"{words[0]!r} is none of these {HELP}")
