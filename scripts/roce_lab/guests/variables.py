# SPDX-License-Identifier: GPL-2.0-only
"""The variables that --env gives to the guests' commands."""

import argparse
import os
import re
from collections.abc import Mapping

from ..base.arguments import refuse

_THE_LABS = {f"ROCE_{name}" for name in """
    NODE NODES NIC DEV DEVS NETDEV NETDEVS MTU ADDRESS ADDRESSES GID GIDS MODULE BOOT""".split()}


def argument(text: str) -> tuple[str, str]:
    """Return the name and value of one --env. This is a type for argparse."""
    name, given, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        refuse(name, "a variable's name; write NAME=VALUE, or NAME for the host's value")
    if name in _THE_LABS:
        raise argparse.ArgumentTypeError(f"the lab sets {name} itself")
    if not given:
        if name not in os.environ:
            raise argparse.ArgumentTypeError(f"{name} is not set on the host; write {name}=VALUE")
        value = os.environ[name]
    if "\n" in value:
        raise argparse.ArgumentTypeError(f"the value of {name} has more than one line")
    return name, value


def as_file(variables: Mapping[str, object]) -> bytes:
    """Return the lines that the agent and sshd read."""
    return os.fsencode("".join(f"{name}={value}\n" for name, value in variables.items()))
