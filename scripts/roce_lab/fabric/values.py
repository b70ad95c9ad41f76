# SPDX-License-Identifier: GPL-2.0-only
"""The kinds of value in a fabric file, read as people type them.

Each kind also takes its value as plain text, which is all that a command line can give.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

US, MS, SECOND = 10**3, 10**6, 10**9    # in nanoseconds
MBPS = 10**6                            # in bits per second

_NUMBER = r"\+?((?:[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?:e[-+]?[0-9]{1,2})?)"
# Thousands, set off in a way that cannot be a decimal point.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:([\s'_])[0-9]{3}(?:\1[0-9]{3})*(?![0-9])"
                      r"|([.,])[0-9]{3}(?:\2[0-9]{3})+(?![0-9.,]))")
_DASH = r"\s*(?:[-\u2010-\u2015\u2212]|\.\.\.?|\u2026|(?<=\s)to(?=\s))\s*"
_PREFIXES = {"": 0, "k": 1, "kilo": 1, "m": 2, "mega": 2, "meg": 2, "g": 3, "giga": 3, "gig": 3,
             "t": 4, "tera": 4}
_BINARY = {"ki": 1, "kibi": 1, "mi": 2, "mebi": 2, "gi": 3, "gibi": 3, "ti": 4, "tebi": 4}
_RATES = {prefix + unit: 1000**power for prefix, power in _PREFIXES.items()
          for unit in ("", "e", "be", "bps", *(
              bits + per for bits in ("b", "bit", "bits")
              for per in ("", "/s", "/sec", "/second"))) if prefix or unit.startswith("b")}
_SIZES: dict[str, int | Fraction] = {
    **{prefix + unit: base**power * part
       for prefixes, base in ((_PREFIXES, 1000), (_BINARY, 1024))
       for prefix, power in prefixes.items()
       for unit, part in (("b", 1), ("byte", 1), ("bytes", 1), ("bit", Fraction(1, 8)),
                          ("bits", Fraction(1, 8)))},
    # A bare K, M or G is binary, as it is for dcb and tc.
    **{prefix + unit: 1024**power for power, prefix in enumerate("kmgt", 1) for unit in ("", "i")},
    "": 1}
_TIMES = {**{prefix + unit: factor for unit in ("s", "sec", "secs", "second", "seconds")
             for prefix, factor in (
                 ("n", 1), ("nano", 1), ("u", 10**3), ("\N{GREEK SMALL LETTER MU}", 10**3),
                 ("micro", 10**3), ("m", 10**6), ("milli", 10**6), ("", 10**9))},
          **{unit: seconds * 10**9 for units, seconds in (
              ("min mins minute minutes", 60), ("h hr hrs hour hours", 3600), ("d day days", 86400))
             for unit in units.split()}}
_LENGTHS: dict[str, int | Fraction] = {
    "mm": 1, "cm": 10, "m": 1000, "km": 10**6,
    **{prefix + unit: factor for unit in ("metre", "metres", "meter", "meters")
       for prefix, factor in (("centi", 10), ("", 1000), ("kilo", 10**6))},
    **dict.fromkeys(("ft", "foot", "feet"), Fraction(3048, 10))}
_FLAGS = {**dict.fromkeys(("true", "on", "yes", "enable", "enabled", "1"), True),
          **dict.fromkeys(("false", "off", "no", "disable", "disabled", "0"), False)}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,23}")
_SHORT_RANGE = re.compile(rf"(\w*?[A-Za-z_])([0-9]{{1,5}}){_DASH}([0-9]{{1,5}})")
_BRACKETS = re.compile(rf"([\w-]+)[\[{{]([0-9]{{1,5}}){_DASH}([0-9]{{1,5}})[\]}}]")
BOTH_ENDS = re.compile(rf"([\w-]*?[A-Za-z_-])([0-9]{{1,5}}){_DASH}(?i:\1)([0-9]{{1,5}})")


class Ambiguous(ValueError):
    """A value that could be read in two ways, or in a way that was not meant. It says how."""


@dataclass(frozen=True)
class Kind(Generic[T_co]):
    """What a key allows. read() raises ValueError for anything else."""

    allowed: str
    read: Callable[[object], T_co]

    def then(self, convert: Callable[[T_co], U]) -> "Kind[U]":
        """Return the same kind, with its values converted."""
        return Kind(self.allowed, lambda value: convert(self.read(value)))

    def complaint(self, error: ValueError) -> str:
        """Return what to say of a value that read() has refused, after the value itself."""
        return f"is unclear: {error}" if isinstance(error, Ambiguous) else f"is not {self.allowed}"


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _text(value: object) -> str:
    _require(isinstance(value, (str, int, float)))
    return str(value).strip()


def _quantity(value: object, units: Mapping[str, int | Fraction],
              least: int = 0) -> Fraction:
    """Read a number and its unit. Units up to least are too small to need three places."""
    text = _text(value).casefold()
    _require(len(text) <= 80)
    if grouped := _GROUPED.match(text):
        text = re.sub("[^0-9]", "", grouped[0]) + text[grouped.end():]
    if re.match(r"[0-9]+,[0-9]+[^0-9,]*$", text):
        raise Ambiguous("a comma may set off thousands or decimals; write 1500 or 1.5")
    match = re.fullmatch(rf"{_NUMBER}\s*(.*)", re.sub("(?<=[0-9])_(?=[0-9])", "", text))
    if not match:
        raise ValueError
    number, unit = Fraction(match[1]), re.sub(r"\s", "", match[2].replace(" per ", "/"))
    # Zero needs no unit.
    _require(unit in units or not (unit or number))
    if 0 < units.get(unit, 0) <= least:
        if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", match[1]):
            raise Ambiguous(f"the point may set off thousands; write {match[1].replace('.', '')} "
                            "if it does")
        # Part of a byte suggests that the unit was left out, but a time is just rounded.
        _require(number.denominator == 1 or units is _TIMES)
    return number * units.get(unit, 0)


def _format(number: int, units: Mapping[str, int]) -> str:
    """Write a number exactly, in the unit that makes it shortest."""
    return min((f"{number / factor:.12g} {unit}" for unit, factor in units.items()
                if number >= factor and number * 1000 % factor == 0), key=len, default="0")


def format_rate(bits: int) -> str:
    """Write bits per second as a file would."""
    return _format(bits, {"Gb/s": 10**9, "Mb/s": 10**6, "kb/s": 10**3, "b/s": 1})


def format_size(size: int) -> str:
    """Write bytes as a file would."""
    return _format(size, {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "MB": 10**6, "KB": 10**3,
                          "B": 1})


def format_time(nanoseconds: int) -> str:
    """Write nanoseconds as a file would."""
    return _format(nanoseconds, {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1})


def format_length(millimetres: int) -> str:
    """Write millimetres as a file would."""
    return _format(millimetres, {"km": 10**6, "m": 1000, "cm": 10})


def _measure(what: str, example: str, units: Mapping[str, int | Fraction],
             as_text: Callable[[int], str], low: int, high: int, step: int,
             refused: tuple[str, str] | None = None) -> Kind[int]:
    """refused is a pattern for ambiguous units, and the reason."""
    def read(value: object) -> int:
        if refused and re.search(refused[0], _text(value)[-80:]):
            raise Ambiguous(refused[1])
        number = round(_quantity(value, units, least=1))
        # Needless zeros suggest thousands, but times are often printed to three places.
        padded = re.fullmatch(r"([1-9][0-9]{0,2})\.([0-9]00)\s*([^\d\s].*)", _text(value))
        if padded and units is not _TIMES and low <= number <= high // 1000:
            raise Ambiguous("the point may set off thousands; write " + padded.expand(
                r"\1\2 \3 if it does, and otherwise leave the zeros out"))
        _require(low <= number <= high and number % step == 0)
        return number

    steps = f" in steps of {as_text(step)}" * (step > 1)
    return Kind(f"{what} from {as_text(low)} to {as_text(high)}{steps}, such as {example}", read)


def rate(low: int, high: int, step: int = 1) -> Kind[int]:
    """Bits per second."""
    return _measure("a rate in bits", '"100G" or "40 Mb/s"', _RATES, format_rate, low, high, step,
                    (r"B\s*(/\s*[sS]\w*|ps|per \w+)?$|(?i:byte)",
                     'B means bytes, and a rate is in bits; write it as in "100 Gb/s"'))


def size(low: int, high: int) -> Kind[int]:
    """Bytes."""
    return _measure("a size", '"200 KB" or "12 MiB"', _SIZES, format_size, low, high, 1,
                    (r"[0-9.]\s*[KMGT]i?\s*b$",
                     'b means bits, and a size is in bytes; write it as in "12 MB", or "96 Mbit"'))


def time(low: int, high: int, step: int = 1) -> Kind[int]:
    """Nanoseconds."""
    return _measure("a time", '"50 us" or "2 ms"', _TIMES, format_time, low, high, step,
                    (r"[0-9.]\s*[mM]$", "m may be minutes or milliseconds; write min or ms"))


def length(low: int, high: int) -> Kind[int]:
    """Millimetres."""
    return _measure("a length", '"3 m"', _LENGTHS, format_length, low, high, 1)


def whole(low: int, high: int) -> Kind[int]:
    """A whole number."""
    def read(value: object) -> int:
        plain = isinstance(value, str) and len(value) < 20 and value.isascii() and value.isdigit()
        number = int(str(value)) if plain or type(value) is int else _quantity(value, {"": 1}, 1)
        _require(low <= number <= high)
        return int(number)

    return Kind(f"a whole number from {low} to {high}", read)


def fraction(low: Fraction = Fraction(0), high: Fraction = Fraction(1)) -> Kind[Fraction]:
    """A number written as 0.01, "1%" or "1/100"."""
    def read(value: object) -> Fraction:
        above, slash, below = _text(value).partition("/")
        divisor = whole(1, 2**32).read(below) if slash else 1
        number = _quantity(above, {"": 1, "%": Fraction(1, 100),
                                   "percent": Fraction(1, 100)}) / divisor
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


def words(*allowed: str) -> Kind[str]:
    """One of some words, as itself. TOML's false can stand for "off"."""
    meanings = {word: word for word in allowed}
    aliases = {"false": "off"} if "off" in allowed else {}
    return Kind(choice(meanings).allowed, choice(meanings | aliases).read)


FLAG = Kind("true or false", choice(_FLAGS).read)


def either(first: Kind[T], second: Kind[U]) -> Kind[T | U]:
    """A value of one kind or, failing that, of another."""
    def read(value: object) -> T | U:
        try:
            return first.read(value)
        except Ambiguous as ambiguity:
            try:
                return second.read(value)
            except ValueError:
                raise ambiguity from None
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
        # Zeros show that commas do not set off thousands, as in "001,002".
        padded = re.match(r"0[0-9]", " ".join(map(_text, _items(value)[:1])))
        for item in _items(value):
            text = re.sub(_DASH, "-", " ".join(_text(item).split()))
            for part in re.split(r" ?[,;] ?| ", text):
                if found and not padded and re.match(r"0[0-9]{2}\b", part):
                    raise Ambiguous("commas and spaces part the numbers here, so write a thousand "
                                    "as 1000")
                ends = [number.read(re.sub(r"(?i)^(host|node)", "", end))
                        for end in part.split("-")]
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

    def each_alike(value: object) -> dict[int, T]:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", value):
            raise Ambiguous("it may be one number or a list; leave the commas out, or give "
                            f"{count}")
        return dict.fromkeys(range(count), kind.read(value))

    def some(value: object) -> dict[int, T]:
        if isinstance(value, dict):
            pairs = list(value.items())
        elif all(":" in _text(item) for item in _items(value)):
            pairs = [_text(item).partition(":")[::2] for item in _items(value)]
        else:
            pairs = list(enumerate(_items(value)))
            _require(len(pairs) == count)
        _require(len(pairs) <= count)
        entries = [entry for key, each in pairs
                   for entry in dict.fromkeys(indexes.read(key), kind.read(each)).items()]
        _require(0 < len(dict(entries)) == len(entries))
        return dict(entries)

    return Kind(f"{kind.allowed}; give one for all, a list of {count}, or KEY.N for N from 0 to "
                f"{count - 1}",
                either(Kind("", each_alike), Kind("", some)).read)


def members(count: int) -> Kind[tuple[int, ...]]:
    """Some of count things, such as priorities, in rising order."""
    some = numbers(count - 1).then(lambda found: tuple(sorted(found)))
    return either(some, choice({"all": tuple(range(count)), "none": ()}))


def mask(bits: Iterable[int]) -> int:
    """Return the number that has these different bits set."""
    return sum(1 << bit for bit in bits)


def _expand(text: str, limit: int, unsplit: Container[str] | None) -> list[str]:
    _require(len(text) <= 80)
    match = _SHORT_RANGE.fullmatch(text) or _BRACKETS.fullmatch(text)
    if not match and (ends := BOTH_ENDS.fullmatch(text)) and int(ends[2]) < int(ends[3]):
        if not _NAME.fullmatch(text) or (unsplit is not None and text not in unsplit):
            match = ends
    _require(not match or 0 <= int(match[3]) - int(match[2]) < limit)
    found = [match[1] + str(index).zfill(len(match[2]))
             for index in range(int(match[2]), int(match[3]) + 1)] if match else [text]
    _require(_NAME.fullmatch(found[-1]))
    return found


def names(limit: int, unsplit: Container[str] | None = ()) -> Kind[tuple[str, ...]]:
    """Up to limit different names: "core", ["a", "b"], or a range such as "leaf0-3".

    A text such as "pod1-pod2" is a range too, unless it is in unsplit or that is None.
    """
    def read(value: object) -> tuple[str, ...]:
        found: list[str] = []
        for item in _items(value):
            _require(len(found) <= limit)
            found += _expand(_text(item), limit, unsplit)
        _require(0 < len(set(found)) == len(found) <= limit)
        return tuple(found)

    return Kind(f"1 to {limit} different names of up to 24 letters, digits, '_' and '-' that start "
                'with a letter, such as "core", ["a", "b"] or "leaf0-3"', read)
