# SPDX-License-Identifier: GPL-2.0-only
"""Has QEMU send a guest's state somewhere, or waits while it takes one in."""

import contextlib
import time

from ..base.report import LabError
from .qmp import Monitor

POLL_SECONDS = 0.002
_OVER = ("completed", "failed", "cancelled")


def configure(monitor: Monitor, live: bool) -> None:
    """Choose a plain stream. If live, QEMU stops the guest and asks before it sends the rest."""
    wanted = {"mapped-ram": False, "events": True, "pause-before-switchover": live}
    monitor.execute("migrate-set-capabilities", {"capabilities": [
        {"capability": name, "state": state} for name, state in wanted.items()]})


def begin(monitor: Monitor, uri: str) -> None:
    """Start to send, with no limit on the rate."""
    monitor.execute("migrate-set-parameters", {"max-bandwidth": 1 << 40})
    monitor.execute("migrate", {"uri": uri})


def finish(monitor: Monitor) -> None:
    """Wait until QEMU has sent or taken all, or raise LabError."""
    while ((found := monitor.execute("query-migrate")).get("status") not in _OVER
           or monitor.execute("query-status")["status"] in ("finish-migrate", "inmigrate")):
        time.sleep(POLL_SECONDS)
    if found["status"] != "completed":
        raise LabError(f"QEMU gave up: {found.get('error-desc', found['status'])}")


def abandon(monitor: Monitor) -> None:
    """End what begin() has started, so that the guest can be continued."""
    with contextlib.suppress(LabError):
        monitor.execute("migrate_cancel")
        if monitor.execute("query-migrate").get("status"):
            finish(monitor)
