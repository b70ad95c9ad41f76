# SPDX-License-Identifier: GPL-2.0-only
"""The argument parser, and the types of argument that several commands take."""

import argparse
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, Protocol

from .report import UsageError


class _Kind(Protocol):
    """A kind of value in a fabric file."""

    @property
    def read(self) -> Callable[[object], int]: ...

    def complaint(self, error: ValueError) -> str: ...


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def refuse(text: str, wanted: str) -> NoReturn:
    """Reject an argument, from within its type."""
    raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")


def whole(low: int, high: int) -> Callable[[str], int]:
    """Return an argument type for the whole numbers from low to high."""
    def convert(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not low <= int(text) <= high:
            refuse(text, f"a whole number from {low} to {high}")
        return int(text)
    return convert


def of_kind(kind: _Kind) -> Callable[[str], int]:
    """Return an argument type for values that are written as in a fabric file."""
    def convert(text: str) -> int:
        try:
            return kind.read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{text!r} {kind.complaint(error)}") from None
    return convert


def new_file(text: str) -> Path:
    """The argument type for a file to create or replace."""
    path = Path(os.path.realpath(text))
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        refuse(text, "a file in a folder that exists")
    if not os.access(path.parent, os.W_OK):
        refuse(text, "in a folder that you can write")
    return path


def add_offline_to(parser: argparse.ArgumentParser) -> None:
    """Declare --offline."""
    parser.add_argument("--offline", action="store_true",
                        help="say what the cache lacks, rather than download it")
