# SPDX-License-Identifier: GPL-2.0-only
"""The kinds of value in a fabric file, read as people type them.

Each kind also takes its value as plain text, which is all that a command line can give.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

_NUMBER = r"\+?((?:[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?:e[-+]?[0-9]{1,2})?)"
_DECIMAL = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_RATES = {prefix + unit: factor for prefix, factor in _DECIMAL.items()
          for unit in ("", "b", "be", "b/s", "bps", "bit", "bits", "bit/s", "bits/s", "bit/sec",
                       "bits/sec", "b/sec") if prefix + unit}
# A bare K, M or G is binary, as it is for dcb and tc.
_SIZES = {"": 1, "b": 1, "byte": 1, "bytes": 1,
          **{prefix + unit: base**power for power, prefix in enumerate("kmg", 1)
             for unit, base in (("", 1024), ("i", 1024), ("ib", 1024), ("b", 1000))}}
_TIMES = {"min": 60 * 10**9, "second": 10**9, "seconds": 10**9,
          **{prefix + unit: factor for unit in ("s", "sec", "secs") for prefix, factor in (
              ("n", 1), ("u", 10**3), ("\N{GREEK SMALL LETTER MU}", 10**3), ("m", 10**6),
              ("", 10**9))}}
_LENGTHS = {"cm": 10, "km": 10**6,
            **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1000)}
_FLAGS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


@dataclass(frozen=True)
class Kind(Generic[T_co]):
    """What a key allows. read() raises ValueError for anything else."""

    allowed: str
    read: Callable[[object], T_co]

    def then(self, convert: Callable[[T_co], U]) -> "Kind[U]":
        """Return the same kind, with its values converted."""
        return Kind(self.allowed, lambda value: convert(self.read(value)))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _text(value: object) -> str:
    _require(isinstance(value, (str, int, float)))
    return str(value).strip()


def _quantity(value: object, units: Mapping[str, int | Fraction]) -> Fraction:
    match = re.fullmatch(rf"{_NUMBER}\s*(\S*)", _text(value).casefold())
    # Zero needs no unit.
    if not match or not (match[2] in units or not (match[2] or Fraction(match[1]))):
        raise ValueError
    return Fraction(match[1]) * units.get(match[2], 0)


def _spell(number: int, units: Mapping[str, int]) -> str:
    """Write a number exactly, in the unit that makes it shortest."""
    return min((f"{number / factor:.12g} {unit}" for unit, factor in units.items()
                if number >= factor and number * 1000 % factor == 0), key=len, default="0")


def spell_rate(bits: int) -> str:
    """Write bits per second as a file would."""
    return _spell(bits, {"Gb/s": 10**9, "Mb/s": 10**6, "kb/s": 10**3, "b/s": 1})


def spell_size(size: int) -> str:
    """Write bytes as a file would."""
    return _spell(size, {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "MB": 10**6, "KB": 10**3,
                         "B": 1})


def spell_time(nanoseconds: int) -> str:
    """Write nanoseconds as a file would."""
    return _spell(nanoseconds, {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1})


def spell_length(millimetres: int) -> str:
    """Write millimetres as a file would."""
    return _spell(millimetres, {"km": 10**6, "m": 1000, "cm": 10})


def _measure(what: str, example: str, units: Mapping[str, int], spell: Callable[[int], str],
             low: int, high: int, step: int) -> Kind[int]:
    def read(value: object) -> int:
        number = round(_quantity(value, units))
        _require(low <= number <= high and number % step == 0)
        return number

    steps = f" in steps of {spell(step)}" * (step > 1)
    return Kind(f"{what} from {spell(low)} to {spell(high)}{steps}, such as {example}", read)


def rate(low: int, high: int, step: int = 1) -> Kind[int]:
    """Bits per second."""
    kind = _measure("a rate in bits", '"100G" or "40 Mb/s"', _RATES, spell_rate, low, high, step)

    def read(value: object) -> int:
        # These may well mean bytes.
        _require(not re.search(r"B(/[sS]\w*|ps)?$", _text(value)))
        return kind.read(value)

    return Kind(kind.allowed, read)


def size(low: int, high: int) -> Kind[int]:
    """Bytes."""
    return _measure("a size", '"200 KB" or "12 MiB"', _SIZES, spell_size, low, high, 1)


def time(low: int, high: int, step: int = 1) -> Kind[int]:
    """Nanoseconds."""
    return _measure("a time", '"50 us" or "2 ms"', _TIMES, spell_time, low, high, step)


def length(low: int, high: int) -> Kind[int]:
    """Millimetres."""
    return _measure("a length", '"3 m"', _LENGTHS, spell_length, low, high, 1)


def whole(low: int, high: int) -> Kind[int]:
    """A whole number."""
    def read(value: object) -> int:
        number = _quantity(value, {"": 1})
        _require(number.denominator == 1 and low <= number <= high)
        return int(number)

    return Kind(f"a whole number from {low} to {high}", read)


def fraction(low: Fraction = Fraction(0), high: Fraction = Fraction(1)) -> Kind[Fraction]:
    """A number written as 0.01, "1%" or "1/100"."""
    def read(value: object) -> Fraction:
        above, slash, below = _text(value).partition("/")
        divisor = whole(1, 2**32).read(below) if slash else 1
        number = _quantity(above, {"": 1, "%": Fraction(1, 100)}) / divisor
        _require(low <= number <= high)
        return number

    return Kind(f'a number from {low} to {high}, such as 0.25, "25%" or "1/4"', read)


def choice(meanings: Mapping[str, T]) -> Kind[T]:
    """One of some words."""
    def read(value: object) -> T:
        word = _text(value).casefold()
        _require(word in meanings)
        return meanings[word]

    return Kind(" or ".join(f'"{word}"' for word in meanings), read)


FLAG = Kind("true or false", choice(_FLAGS).read)


def either(first: Kind[T], second: Kind[U]) -> Kind[T | U]:
    """A value of one kind or, failing that, of another."""
    def read(value: object) -> T | U:
        try:
            return first.read(value)
        except ValueError:
            return second.read(value)

    return Kind(f"{first.allowed}, or {second.allowed}", read)


def _items(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    text = _text(value)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1].strip()
    return [] if text.casefold() in ("", "none", "off", "false") else [*text.split(",")]


def numbers(high: int) -> Kind[tuple[int, ...]]:
    """Different numbers from 0 to high, in the order given: 3, [3, 4], "0-15,32" or "none"."""
    number = whole(0, high)

    def read(value: object) -> tuple[int, ...]:
        found: list[int] = []
        for item in _items(value):
            for part in _text(item).split(","):
                ends = [number.read(end) for end in re.split("[-\N{EN DASH}]", part)]
                _require(len(ends) <= 2 and ends[0] <= ends[-1] and len(found) <= high)
                found += range(ends[0], ends[-1] + 1)
        _require(len(set(found)) == len(found))
        return tuple(found)

    return Kind(f'different numbers from 0 to {high}, such as 1, [0, 1] or "0-1"', read)


def indexed(count: int, kind: Kind[T]) -> Kind[dict[int, T]]:
    """A value for each of count indexes: one for all, a full list, or a table for some.

    As text, a table is written "26:3,48:6".
    """
    indexes = numbers(count - 1)

    def some(value: object) -> dict[int, T]:
        if isinstance(value, dict):
            pairs = list(value.items())
        elif all(":" in _text(item) for item in _items(value)):
            pairs = [_text(item).partition(":")[::2] for item in _items(value)]
        else:
            pairs = list(enumerate(_items(value)))
            _require(len(pairs) == count)
        entries = [(index, kind.read(each)) for key, each in pairs for index in indexes.read(key)]
        _require(0 < len(dict(entries)) == len(entries))
        return dict(entries)

    return Kind(f"{kind.allowed}; give one for all, a list of {count}, or KEY.N for N from 0 to "
                f"{count - 1}",
                either(kind.then(lambda value: dict.fromkeys(range(count), value)),
                       Kind("", some)).read)


def members(count: int) -> Kind[tuple[int, ...]]:
    """Some of count things, such as priorities, in rising order."""
    some = numbers(count - 1).then(lambda found: tuple(sorted(found)))
    return either(some, choice({"all": tuple(range(count)), "none": ()}))


def names(limit: int) -> Kind[tuple[str, ...]]:
    """Up to limit different names: "core", ["a", "b"], or "leaf0-3" for leaf0 to leaf3."""
    def read(value: object) -> tuple[str, ...]:
        found: list[str] = []
        for text in map(_text, _items(value)):
            _require(len(found) <= limit)
            if match := re.fullmatch(r"(\w*?[A-Za-z_])([0-9]{1,5})-([0-9]{1,5})", text):
                first, last = int(match[2]), int(match[3])
                _require(0 <= last - first < limit)
                found += [f"{match[1]}{index:0{len(match[2])}}" for index in range(first, last + 1)]
            else:
                found.append(text)
        _require(0 < len(set(found)) == len(found) <= limit and
                 all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,23}", name) for name in found))
        return tuple(found)

    return Kind(f"1 to {limit} different names of up to 24 letters, digits, '_' and '-' that start "
                'with a letter, such as "core", ["a", "b"] or "leaf0-3"', read)
