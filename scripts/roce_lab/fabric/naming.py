# SPDX-License-Identifier: GPL-2.0-only
"""Tells from the rest of a file whether a name such as "pod1-pod2" is one switch or several."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from . import values

Hosts = Mapping[str, int]   # how many each switch has


@dataclass(frozen=True)
class RangeName:
    """A switch whose name could stand for several."""

    match: re.Match[str]    # of the stem and the two ends
    count: int

    @property
    def name(self) -> str:
        """Return it as it was written."""
        return self.match[0]

    def beside_own_end(self, hosts: Hosts) -> bool:
        """Whether the range would start or end at another switch."""
        return any(self.match[1] + end in hosts for end in self.match.group(2, 3))

    def has_some(self, hosts: Hosts) -> bool:
        """Whether it has hosts, and so has another switch."""
        return 0 < hosts[self.name] < sum(hosts.values())

    def uneven(self, hosts: Hosts) -> bool:
        """Whether the range could not share its hosts."""
        return hosts[self.name] % self.count > 0


def _rising(first: str, last: str) -> int:
    return int(last) - int(first) + 1


def _spans(pattern: re.Pattern[str], count: Callable[[str, str], int],
           hosts: Hosts) -> list[RangeName]:
    return [RangeName(match, count(match[2], match[3]))
            for match in map(pattern.fullmatch, hosts) if match]


def ranges(hosts: Hosts) -> list[RangeName]:
    """Return the switches whose names are also ranges, with both ends written out."""
    return [span for span in _spans(values.BOTH_ENDS, _rising, hosts) if span.count > 1]


# Ways to write a range that files do not have: the pattern, its length, and what to write.
_NO_RANGES: list[tuple[re.Pattern[str], Callable[[str, str], int], str]] = [
    (re.compile(r"(.*?)([0-9]+)-([0-9]+)"), _rising,
     r"write \1[\2-\3] for several, or \1\2_\3 for one"),
    (values.BOTH_ENDS, lambda first, last: _rising(last, first),
     r"write the lower number first for several, or \1\2_\1\3 for one"),
    (re.compile(r"(.{2,})([aA])-\1([b-zB-Z])"), lambda _, last: ord(last.lower()) - ord("a") + 1,
     r"list them, since only numbers make a range, or write \1\2_\1\3 for one"),
]


def _plainly_one(span: RangeName, hosts: Hosts) -> bool:
    return (span.count < 2 or len(hosts) == 1 or span.uneven(hosts) or span.beside_own_end(hosts)
            or (span.count == 2 and span.has_some(hosts)))


def ambiguous(hosts: Hosts) -> Iterator[tuple[str, str]]:
    """Yield the switches that may have been meant as ranges, each with what to write instead.

    A file names single switches in such a form if two share a stem, or if one is plainly so.
    """
    for pattern, count, advice in _NO_RANGES:
        spans = _spans(pattern, count, hosts)
        if len({span.match[1] for span in spans}) == len(spans) and not any(
                _plainly_one(span, hosts) for span in spans):
            yield from ((span.name, span.match.expand(advice)) for span in spans)
