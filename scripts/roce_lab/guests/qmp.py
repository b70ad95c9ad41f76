# SPDX-License-Identifier: GPL-2.0-only
"""Runs commands in a QEMU's monitor."""

import json
import socket
from collections.abc import Mapping
from pathlib import Path

from ..base.report import LabError

SECONDS = 180


class Refusal(LabError):
    """QEMU would not carry out a command."""


def execute(path: Path, command: str, arguments: Mapping[str, object]) -> object:
    """Return a command's answer."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(SECONDS)
            connection.connect(str(path))
            with connection.makefile("rw") as stream:
                for request in ({"execute": "qmp_capabilities"},
                                {"execute": command, "arguments": dict(arguments)}):
                    print(json.dumps(request), file=stream, flush=True)
                    answer = next(reply for reply in map(json.loads, stream)
                                  if "return" in reply or "error" in reply)
    except (OSError, StopIteration):
        raise LabError("the node's QEMU does not answer") from None
    if "error" in answer:
        raise Refusal(answer["error"]["desc"])
    return answer["return"]
