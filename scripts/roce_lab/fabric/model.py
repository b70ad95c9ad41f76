# SPDX-License-Identifier: GPL-2.0-only
"""Reads constants and tables from the model's C source, so that the lab keeps no copies of them.

It reads text, because a bad fabric file must be refused before anything has been built.
"""

import ast
import functools
import operator
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..host import cache

_HEADERS = ("include/**/*.h", "hw_model/**/*.h")
_NOT_THE_MODEL = {"tests", "fuzz"}
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
# A macro without parameters, or an enumerator with its value.
_DEFINITION = re.compile(r"^(?:#define[ \t]+|\t)([A-Z]\w*)[ \t=]+([^,\n]+)", re.MULTILINE)
_LIMITS = {"UINT32_MAX": 2**32 - 1, "UINT64_MAX": 2**64 - 1}
_OPERATORS: Mapping[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.floordiv, ast.LShift: operator.lshift, ast.BitOr: operator.or_}

Definitions = Mapping[str, set[str]]


def _text(path: Path) -> str:
    return _COMMENT.sub("", path.read_text(encoding="utf-8"))


def _definitions(*paths: Path) -> Definitions:
    found: dict[str, set[str]] = {}
    for path in paths:
        for name, value in _DEFINITION.findall(_text(path)):
            found.setdefault(name, set()).add(value.strip())
    return found


@functools.cache
def _in_headers() -> Definitions:
    return _definitions(*(
        path for pattern in _HEADERS for path in cache.CHECKOUT.glob(pattern)
        if _NOT_THE_MODEL.isdisjoint(path.relative_to(cache.CHECKOUT).parts)))


def _parse(expression: str) -> ast.expr:
    """C's integer expressions are Python's too, once their numbers have lost U and L."""
    plain = re.sub(r"\b(0x[0-9a-fA-F]+|[0-9]+)U?L{0,2}\b", r"\1", expression)
    return ast.parse(f"({plain})", mode="eval").body


def _evaluate(node: ast.expr, known: Definitions) -> int:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.Name(name) if name in _LIMITS:
            return _LIMITS[name]
        case ast.Name(name) if len(known.get(name, ())) == 1:
            return _evaluate(_parse(*known[name]), known)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(left, known), _evaluate(right, known))
    raise LookupError(f"{ast.unparse(node)} is not an integer that the model defines once")


def constant(expression: str) -> int:
    """Return the value of a macro or an enumerator in the headers, or of arithmetic on them."""
    return _evaluate(_parse(expression), _in_headers())


@dataclass(frozen=True)
class Cell:
    """One item of a table's row: a number, a string, a name, or a macro with arguments."""

    _node: ast.expr
    _known: Definitions

    def number(self) -> int:
        """Return its value."""
        return _evaluate(self._node, self._known)

    def word(self) -> str:
        """Return the string, the name, or the macro's name."""
        match self._node:
            case ast.Constant(str(word)) | ast.Name(word) | ast.Call(ast.Name(word)):
                return word
        raise LookupError(f"{ast.unparse(self._node)} is neither a string nor a name")

    def arguments(self) -> list["Cell"]:
        """Return the macro's arguments."""
        nodes = self._node.args if isinstance(self._node, ast.Call) else []
        return [Cell(node, self._known) for node in nodes]


def rows(name: str, pattern: str) -> Iterator[list[Cell]]:
    """Yield the rows of a file's table. The pattern's group is a row's items, between commas."""
    path = cache.CHECKOUT / name
    known = ChainMap(dict(_definitions(path)), dict(_in_headers()))
    for items in re.findall(pattern, _text(path), re.DOTALL | re.MULTILINE):
        yield Cell(_parse(f"row({items})"), known).arguments()
