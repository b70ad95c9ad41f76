# SPDX-License-Identifier: GPL-2.0-only
"""Tells from the rest of a file whether a name such as "pod1-pod2" is one switch or several."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from . import values

Hosts = Mapping[str, int]   # how many each switch has


class _Form(NamedTuple):
    """A way to write a range that files do not have."""

    pattern: re.Pattern[str]    # gives the stem and the two ends
    count: Callable[[str, str], int]
    advice: str


_FORMS = [
    _Form(re.compile(r"(.*?)([0-9]+)-([0-9]+)"), lambda first, last: int(last) - int(first) + 1,
          r"write \1[\2-\3] for several, or \1\2_\3 for one"),
    _Form(re.compile(r"(.*[^0-9])([0-9]+)-\1([0-9]+)"),
          lambda first, last: int(first) - int(last) + 1,
          r"write the lower number first for several, or \1\2_\1\3 for one"),
    _Form(re.compile(r"(.{2,})([aA])-\1([b-zB-Z])"),
          lambda _, last: ord(last.lower()) - ord("a") + 1,
          r"list them, since only numbers make a range, or write \1\2_\1\3 for one"),
]


def spelt_out(names: Collection[str]) -> dict[str, Sequence[str]]:
    """Return the names that are also ranges with both ends written out, and their members."""
    return {name: members for name in names if (members := values.spelt_out_range(name))}


def beside_own_ends(members: Sequence[str], hosts: Hosts) -> bool:
    """Whether a switch would be a range that starts or ends at another."""
    return members[0] in hosts or members[-1] in hosts


def may_stay_whole(name: str, members: Sequence[str], hosts: Hosts) -> bool:
    """Whether a range that makes no fabric is more likely one switch than a mistake."""
    return len(members) == 2 or (hosts[name] % len(members) > 0
                                 and hosts[name] < sum(hosts.values()))


def _plainly_one(match: re.Match[str], form: _Form, hosts: Hosts) -> bool:
    name, stem, first, last = match.group(0, 1, 2, 3)
    count = form.count(first, last)
    return (count < 2 or len(hosts) == 1 or hosts[name] % count > 0
            or beside_own_ends([stem + first, stem + last], hosts)
            or (count == 2 and 0 < hosts[name] < sum(hosts.values())))


def doubts(hosts: Hosts) -> Iterator[tuple[str, str]]:
    """Yield the switches that may have been meant as ranges, each with what to write instead.

    If one name of a form is plainly one switch, the file names its switches in that way.
    """
    for form in _FORMS:
        matches = [match for match in map(form.pattern.fullmatch, hosts) if match]
        if len({match[1] for match in matches}) == len(matches) and not any(
                _plainly_one(match, form, hosts) for match in matches):
            yield from ((match[0], match.expand(form.advice)) for match in matches)
