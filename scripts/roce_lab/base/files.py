# SPDX-License-Identifier: GPL-2.0-only
"""Writes a file that the user named, so that a failure leaves the old one."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .report import LabError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the path's place if the block ends without an exception."""
    partial = path.with_name(f".roce-lab-{secrets.token_hex(8)}")
    try:
        with open(partial, "xb") as file:
            yield file
        os.replace(partial, path)
    except OSError as error:
        raise LabError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        partial.unlink(missing_ok=True)
