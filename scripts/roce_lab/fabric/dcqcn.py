# SPDX-License-Identifier: GPL-2.0-only
"""DCQCN's parameters, as include/roce_nic/dcqcn_params.h declares them."""

from dataclasses import dataclass
from fractions import Fraction

from . import keys, model, values
from .values import Kind

_TABLE = "include/roce_nic/dcqcn_params.h"
_ONE = model.constant("RNIC_CC_ONE")
_AUTO = model.constant("RNIC_CC_AUTO")


@dataclass(frozen=True)
class Parameter:
    """One row of the table. Its numbers are those of its register."""

    index: int          # in enum rnic_cc_parameter
    devlink_name: str
    low: int
    high: int
    default: int

    @property
    def is_flag(self) -> bool:
        """Whether it is true or false."""
        return (self.low, self.high) == (0, 1)


def _parameter(row: list[model.Cell]) -> Parameter:
    index, name, low, high, default = row
    return Parameter(index.number(), name.word(), low.number(), high.number(), default.number())


def _in_a_file(parameter: Parameter) -> tuple[str, Kind[int]]:
    """Return its key, which leaves out the unit, and what turns a value into the register's."""
    name, low, high = parameter.devlink_name.removeprefix("dcqcn_"), parameter.low, parameter.high
    stem, _, ending = name.rpartition("_")
    if parameter.is_flag:
        return name, values.FLAG.then(int)
    if name.endswith("_priority_mask"):
        return name.replace("priority_mask", "priorities"), values.members(high.bit_length()).then(
            values.mask)
    if name.endswith(f"_per_{_ONE}"):
        return stem.removesuffix("_per"), values.fraction(
            Fraction(low, _ONE), Fraction(high, _ONE)).then(lambda part: round(part * _ONE))
    if ending not in keys.UNITS:
        return name, (keys.BYTES if ending == "bytes" else keys.COUNT).between(low, high)
    unit, may_be_auto = keys.UNITS[ending], ending == "mbps" and low == _AUTO
    kind = unit.between(low + may_be_auto, high).then(lambda value: value // unit.size)
    return stem, values.either(kind, values.choice({"auto": _AUTO})) if may_be_auto else kind


# Both by a file's key.
PARAMETERS = {_in_a_file(parameter)[0]: parameter for parameter in map(
    _parameter, model.rows(_TABLE, r"^RNIC_CC_PARAM\((.*?)\),$"))}
KINDS = dict(map(_in_a_file, PARAMETERS.values()))
