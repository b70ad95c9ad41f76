# SPDX-License-Identifier: GPL-2.0-only
"""The result of a run as JUnit XML: a test case for each node, and one for the lab itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from ..base import files

# Escaping makes a byte up to four, and libxml2 refuses a text of over ten million.
TAIL_BYTES = 1 << 20
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Tail:
    """A sink that keeps the end of what it is given."""

    def __init__(self) -> None:
        self._tail = bytearray()
        self._total = 0

    def __call__(self, data: bytes) -> None:
        self._total += len(data)
        self._tail += data
        del self._tail[:-TAIL_BYTES]

    def __str__(self) -> str:
        dropped = self._total - len(self._tail)
        return (f"[the first {dropped} bytes are left out]\n" if dropped else "") + (
            self._tail.decode(errors="backslashreplace"))


@dataclass
class Case:
    """How a node's command went, or the lab."""

    name: str
    seconds: float = 0
    failure: str = ""
    causes: str = ""    # what may explain a failure
    output: Tail = field(default_factory=Tail)
    errors: Tail = field(default_factory=Tail)


def _text(value: object) -> str:
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], str(value))


def write(path: Path, title: str, cases: Sequence[Case]) -> None:
    """Write a report whose one suite has this title."""
    name = _text(title)
    totals = {"tests": str(len(cases)), "failures": str(sum(bool(case.failure) for case in cases)),
              "errors": "0", "time": f"{sum(case.seconds for case in cases):.3f}"}
    top = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(top, "testsuite", totals, name=name)
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=name, name=case.name,
                                         time=f"{case.seconds:.3f}")
        if failure := _text(case.failure):
            ElementTree.SubElement(element, "failure", message=failure.partition("\n")[0]).text = (
                f"{failure}\n\n{_text(case.causes[:TAIL_BYTES])}" if case.causes else failure)
        for tag, stream in (("system-out", case.output), ("system-err", case.errors)):
            if text := _text(stream):
                ElementTree.SubElement(element, tag).text = text
    ElementTree.indent(top)
    with files.replacing(path) as file:
        ElementTree.ElementTree(top).write(file, encoding="utf-8", xml_declaration=True)
