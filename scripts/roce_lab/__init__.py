# SPDX-License-Identifier: GPL-2.0-only
"""The lab: builds the NIC's software, boots guests on it, and runs commands in them.

The names in __all__ are its Python API, which Documentation/python.rst describes.

Its packages are layers. From the lowest up, they are base, host, artifacts, fabric, sim, guests,
api and cli. Each imports only from those below it.
"""

# Any Python 3 must be able to read this file, to be told that it is too old.
import sys
from typing import TYPE_CHECKING

if sys.hexversion < 0x030b0000:
    raise ImportError("the lab needs Python 3.11 or later, and {} is {}.{}".format(
        sys.executable, *sys.version_info))

__all__ = ["CommandFailed", "GuestFailed", "Lab", "LabError", "Node", "Process", "Result",
           "TimedOut", "UsageError"]

if TYPE_CHECKING:
    from .api import (CommandFailed, GuestFailed, Lab, LabError, Node, Process, Result, TimedOut,
                      UsageError)
else:
    def __getattr__(name):
        """Load the API on first use, since the command and every run of pytest come this way."""
        if name not in __all__:
            raise AttributeError("module {!r} has no attribute {!r}".format(__name__, name))
        from . import api
        return getattr(api, name)
