# SPDX-License-Identifier: GPL-2.0-only
"""Lists the project's files. This needs no git, so that it works in an unpacked archive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from roce_lab.host import cache

KERNEL_CODE = ("drivers/", "include/", "kunit/", "scripts/guest-kernel/")


def _fits(names: Sequence[str], patterns: Sequence[str]) -> bool:
    if not names or not patterns:
        return not names and not patterns
    if patterns[0] == "**":
        return _fits(names, patterns[1:]) or _fits(names[1:], patterns) or len(patterns) == 1
    return fnmatchcase(names[0], patterns[0]) and _fits(names[1:], patterns[1:])


@dataclass(frozen=True)
class _Rule:
    """A line of a folder's .gitignore."""

    folder: Path
    line: str

    def names(self, path: Path) -> bool:
        if self.line.endswith("/") and not path.is_dir():
            return False
        pattern = self.line.removeprefix("!").rstrip("/")
        if "/" not in pattern:
            return fnmatchcase(path.name, pattern)
        return _fits(path.relative_to(self.folder).parts, pattern.lstrip("/").split("/"))


def _walk(folder: Path, rules: Sequence[_Rule]) -> Iterator[Path]:
    if (folder / ".gitignore").exists():
        rules = [*rules, *(_Rule(folder, line.rstrip())
                           for line in (folder / ".gitignore").read_text().splitlines()
                           if line.strip() and not line.startswith("#"))]
    for path in folder.iterdir():
        last = next((rule for rule in reversed(rules) if rule.names(path)), None)
        if path.is_symlink() or (last and not last.line.startswith("!")):
            continue
        yield from _walk(path, rules) if path.is_dir() else [path]


def project_files(top: Path = cache.CHECKOUT) -> list[str]:
    """Return every file that git would not ignore, less symbolic links."""
    return sorted(str(path.relative_to(top)) for path in _walk(top, [_Rule(top, ".git")]))
