# SPDX-License-Identifier: GPL-2.0-only
"""Turns a NIC's settings into a script of stock commands, which roce-port-up runs."""

from collections.abc import Iterator, Mapping

from . import dcqcn
from .nic import NicSettings
from .values import MS

SCRIPT = "/usr/local/sbin/roce-fabric-setup"
_NETDEV = 'dev "$ROCE_NETDEV"'
_ODD_RATE = 800_000_001     # above any that a file can give


def _map(name: str, entries: Mapping[int, object], form: str = "{}:{}") -> list[str]:
    return [name, *(form.format(*entry) for entry in sorted(entries.items()))] if entries else []


def _dcb(command: str, *words: str) -> list[str]:
    return [" ".join(["dcb", command, _NETDEV, *words])] if words else []


def _priorities(nic: NicSettings) -> Iterator[str]:
    if "trust" in nic:
        yield from _dcb("apptrust set", "order", *nic["trust"].replace("none", "").split("-"))
    dscp = {key: value for key, value in nic.get("dscp_priority", {}).items() if value != "none"}
    yield from _dcb("app replace", *_map("dscp-prio", dscp))
    yield from _dcb("app replace", *_map("pcp-prio", nic.get("pcp_priority", {}), "{0}nd:{1} "
                                         "{0}de:{1}"))
    if (roce := nic.get("roce_priority", "none")) != "none":
        yield from _dcb("app replace", f"ethtype-prio 0x8915:{roce} dgram-port-prio 4791:{roce}")
    if "default_priority" in nic:
        yield from _dcb("app replace", f"default-prio {nic['default_priority']}")


def _max_rates(rates: Mapping[int, int]) -> Iterator[str]:
    """The kernel takes kb/s. Some versions of dcb convert to that, and others pass bytes a second.

    Only the first kind rounds, so a trial with an odd number tells them apart.
    """
    if not rates:
        return
    yield from _dcb("maxrate set", f"tc-maxrate {min(rates)}:{_ODD_RATE}Bps")
    yield (f"case $(dcb -j maxrate show {_NETDEV}) in *{_ODD_RATE}*) per_kbit=1 ;; "
           "*) per_kbit=125 ;; esac")
    yield from _dcb("maxrate set", *_map(
        "tc-maxrate", {key: rate // 1000 for key, rate in rates.items()},
        "{}:$(({} * per_kbit))Bps"))


def _queues(nic: NicSettings) -> Iterator[str]:
    weights = nic.get("weight", {})
    yield from _dcb(
        "ets set", *_map("prio-tc", nic.get("traffic_class", {})),
        *_map("tc-tsa", {key: "strict" if value == "strict" else "ets"
                         for key, value in weights.items()}),
        *_map("tc-bw", {key: 0 if value == "strict" else value for key, value in weights.items()}))
    yield from _max_rates(nic.get("max_rate", {}))
    yield from _dcb("buffer set", *_map("prio-buffer", nic.get("priority_buffer", {})),
                    *_map("buffer-size", nic.get("buffer_size", {})))
    if "pfc" in nic:
        yield from _dcb("pfc set", "prio-pfc all:off", *(f"{each}:on" for each in nic["pfc"]))
    if "storm_timeout" in nic:
        yield ('ethtool --set-tunable "$ROCE_NETDEV" pfc-prevention-tout '
               f'{nic["storm_timeout"] // MS}')


def _dcqcn(parameters: Mapping[str, int]) -> Iterator[str]:
    if parameters:
        yield 'card=pci/$(basename "$(readlink "/sys/class/net/$ROCE_NETDEV/device")")'
    for key, value in parameters.items():
        parameter = dcqcn.PARAMETERS[key]
        word = str(bool(value)).lower() if parameter.is_flag else value
        yield (f'devlink dev param set "$card" name {parameter.devlink_name} value {word} '
               "cmode runtime")


def _tos(tos: int) -> list[str]:
    return ['cm=/sys/kernel/config/rdma_cm/$ROCE_DEV', 'mkdir -p "$cm"',
            f'echo {tos} >"$cm/ports/1/default_roce_tos"',
            # The value stays, and the folder is left for the user's own mkdir.
            'rmdir "$cm"']


def script(nic: NicSettings, has_dcb: bool) -> bytes:
    """Return the script. Of all the settings, Soft-RoCE has only rdma_cm's."""
    lines = ["#!/bin/sh", "# This node's part of the fabric. roce-port-up runs it.", "set -eu"]
    if has_dcb:
        lines += [*_priorities(nic), *_queues(nic), *_dcqcn(nic.get("dcqcn", {}))]
    if "tos" in nic:
        lines += _tos(nic["tos"])
    return "".join(f"{line}\n" for line in lines).encode()
