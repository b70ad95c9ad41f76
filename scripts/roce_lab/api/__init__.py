# SPDX-License-Identifier: GPL-2.0-only
"""The Python API. Users import its names from roce_lab itself."""

from ..base.report import LabError, UsageError
from .errors import CommandFailed, GuestFailed, TimedOut
from .lab import Lab
from .node import Node
from .process import Process, Result

__all__ = ["CommandFailed", "GuestFailed", "Lab", "LabError", "Node", "Process", "Result",
           "TimedOut", "UsageError"]
