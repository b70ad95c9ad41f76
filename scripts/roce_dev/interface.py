# SPDX-License-Identifier: GPL-2.0-only
"""`make pin`: records the layouts and numbers in include/, which `make test` then holds fast."""

import argparse
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from roce_lab.base.report import LabError
from roce_lab.host import cache, sandbox, trees

from .commands import capture

HEADERS = cache.CHECKOUT / "include"
PINS = cache.CHECKOUT / "tests/interface.txt"
_PREAMBLE = ("# SPDX-License-Identifier: GPL-2.0-only\n"
             "# The layouts and numbers in include/, as `make pin` recorded them.\n")
_INSIDE = "/run/include"
_GCC = f"gcc -std=gnu11 -w -ftrack-macro-expansion=0 -I{_INSIDE} -I{_INSIDE}/uapi"
_PROBE = "value_of_"
_KEYWORDS = {"structure_type": "struct", "union_type": "union", "enumeration_type": "enum"}

Facts = dict[str, str]


@dataclass
class _Entry:
    """One entry of the compiler's DWARF."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Entry"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def number(self, attribute: str) -> int:
        return int(self.attributes.get(attribute, "0").split()[0], 0)


class _Types:
    """The types of a compiled file, from what readelf prints."""

    def __init__(self, dump: str) -> None:
        self._by_offset: dict[int, _Entry] = {}
        path: list[_Entry] = []
        for line in dump.splitlines():
            if match := re.match(r" <(\d+)><(\w+)>: .*\(DW_TAG_(\w+)\)", line):
                path[int(match[1]):] = [_Entry(match[3])]
                self._by_offset[int(match[2], 16)] = path[-1]
                for parent in path[-2:-1]:
                    parent.children.append(path[-1])
            elif match := re.match(r" +<\w+> +DW_AT_(\w+) *: (?:\(.*\): )?<?([^>]*)", line):
                path[-1].attributes[match[1]] = match[2].strip()
        self.declared = path[0].children

    def _target(self, entry: _Entry) -> _Entry:
        return self._by_offset.get(entry.number("type")) or _Entry("base_type", {"name": "void"})

    def _spell(self, entry: _Entry) -> str:
        if entry.tag in _KEYWORDS:
            return f"{_KEYWORDS[entry.tag]} {entry.name}".strip()
        if entry.name:
            return entry.name
        target = self._spell(self._target(entry))
        if entry.tag == "array_type":
            return target + "".join(
                f"[{each.number('upper_bound') + ('upper_bound' in each.attributes)}]"
                for each in entry.children)
        return f"{target} {entry.tag.removesuffix('_type')}"

    def _members(self, owner: str, entry: _Entry, start: int) -> Iterator[tuple[str, str]]:
        """A type with no name has no facts of its own, so its members count as the owner's."""
        for member in entry.children:
            if member.tag != "member":
                continue
            kind, offset = self._target(member), start + member.number("data_member_location")
            name = f"{owner}.{member.name}" if member.name else owner
            if member.name:
                place = (f"bit {8 * offset + member.number('data_bit_offset')}, {bits} wide"
                         if (bits := member.number("bit_size")) else f"byte {offset}")
                yield name, f"{self._spell(kind)} at {place}{_alignment(member)}"
            while kind.tag == "array_type":
                kind = self._target(kind)
            if not kind.name:
                yield from self._members(name, kind, offset)

    def facts(self, entry: _Entry) -> Iterator[tuple[str, str]]:
        """Yield what a declaration at the top level of a header lays down."""
        if entry.tag == "enumeration_type":
            for each in entry.children:
                yield each.name, _numeral(each.number("const_value"))
        elif entry.tag == "typedef":
            target = self._target(entry)
            size = "" if target.name else f" of {target.number('byte_size')} bytes"
            yield f"typedef {entry.name}", self._spell(target) + size
            if not target.name:
                yield from self._members(entry.name, target, 0)
        elif entry.tag in _KEYWORDS and entry.name:
            yield self._spell(entry), f"{entry.number('byte_size')} bytes{_alignment(entry)}"
            yield from self._members(entry.name, entry, 0)


def _alignment(entry: _Entry) -> str:
    return f", aligned to {entry.number('alignment')}" if "alignment" in entry.attributes else ""


def _numeral(value: int) -> str:
    return str(value) if value < 256 else hex(value)


def _run(script: str, source: str, headers: Path) -> str:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(source)
        file.flush()
        done = capture(
            sandbox.command(trees.base(), ["sh", "-ec", script], cwd=Path("/tmp"),
                            binds={Path(_INSIDE): headers, Path("/tmp/all.c"): Path(file.name)}))
    if done.returncode:
        raise LabError(f"the headers do not compile:\n{done.stderr.replace(_INSIDE, 'include')}")
    return done.stdout


def _macros(source: str, headers: Path) -> Facts:
    """Return the text of each macro but the include guards."""
    found, ours = {}, False
    for line in _run(f"{_GCC} -E -dD all.c", source, headers).splitlines():
        if match := re.match(r'# \d+ "(.*)"', line):
            ours = match[1].startswith(_INSIDE)
        elif ours and (match := re.fullmatch(r"#define (\w+)(\S*) ?(.*)", line)):
            if match[3] or not match[1].endswith("_H"):
                found[match[1]] = f"#define{match[2]} {match[3]}".strip()
    return found


def measure(headers: Path = HEADERS) -> Facts:
    """Return what gcc makes of every header in a folder. A macro that is no number is its text."""
    source = "".join(f'#include "{_INSIDE}/{path.relative_to(headers)}"\n'
                     for path in sorted(headers.rglob("*.h")))
    facts = _macros(source, headers)
    probes = {name: f'#line 1 "{_PROBE}{name}"\nenum {{ {_PROBE}{name} = ({name}) }};\n'
              for name, text in facts.items() if text.startswith("#define ")}
    errors = _run(f"{_GCC} -fsyntax-only all.c 2>&1 || true", source + "".join(probes.values()),
                  headers)
    source += "".join(probe for name, probe in probes.items() if f"{_PROBE}{name}:" not in errors)
    output = _run(f"{_GCC} -gdwarf-5 -fno-eliminate-unused-debug-types -S all.c; as -o all.o all.s;"
                  "grep -F .file all.s; readelf --debug-dump=info all.o", source, headers)
    ours = set(map(int, re.findall(rf'(?m)^\t\.file (\d+) "(?:{_INSIDE}|{_PROBE})', output)))
    types = _Types(output)
    for entry in types.declared:
        if entry.number("decl_file") in ours:
            facts.update((name.removeprefix(_PROBE), fact) for name, fact in types.facts(entry))
    return facts


def pinned(path: Path = PINS) -> Facts:
    """Return the recorded facts."""
    return {name: fact for name, _, fact in (
        line.partition(": ") for line in path.read_text().splitlines() if line[:1] not in "#")}


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Describe what has changed or gone, and what has been added."""
    return ([f"{name}: was {fact}; is {new.get(name, 'gone')}"
             for name, fact in old.items() if new.get(name) != fact],
            [f"{name}: {fact}" for name, fact in new.items() if name not in old])


def complaint(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Return how the headers depart from the record and what to do, or nothing if they do not."""
    changed, added = differences(old, new)
    lines = [*(f"changed: {line}" for line in changed), *(f"added: {line}" for line in added)]
    if changed:
        lines.append("This change to include/ can break what was built against the old headers. "
                     "If it is meant, run: make pin PIN=--changes")
    elif added:
        lines.append("To record these additions to include/, run: make pin")
    return "\n".join(lines)


def record(headers: Path, path: Path, changes: bool) -> str:
    """Write the record, and return what is new in it."""
    old, new = pinned(path), measure(headers)
    changed, added = differences(old, new)
    if changed and not changes:
        raise LabError(f"nothing was recorded:\n{complaint(old, new)}")
    path.write_text(_PREAMBLE + "".join(f"{name}: {fact}\n" for name, fact in new.items()))
    return "\n".join([*changed, *added, f"{len(changed)} changed, {len(added)} added"])


def main(arguments: list[str]) -> int:
    """Record additions, and on request changes too."""
    parser = argparse.ArgumentParser(prog="roce-dev pin", description=__doc__)
    parser.add_argument("--changes", action="store_true",
                        help="also record what has changed or gone, and not only additions")
    print(record(HEADERS, PINS, parser.parse_args(arguments).changes))
    return 0
