# SPDX-License-Identifier: GPL-2.0-only
"""Runs roce-traffic, which checks every byte and every completion, between two nodes."""

import json

from lib.network import gid_index

TCP_PORT = 18600
KIB = 1024
MIB = 1024 * KIB
# Empty, each amount of padding, the inline limit, and each side of a packet's end.
EDGE_SIZES = [0, 1, 2, 3, 4, 200, 201, 4095, 4096, 4097, 8192, 20001]
# Soft-RoCE hangs if it must send a fenced request again. So it gets none where frames are lost,
# and elsewhere a timeout of four seconds, which a busy host does not reach.
UNFENCED = ["send", "send-imm", "write", "write-imm", "read"]
PATIENT = 20


def _words(options):
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else str(value)


def start(lab, *, client=1, addresses=None, version=2, mtus=None, **options):
    """Return each node's process. The addresses choose GIDs; options are roce-traffic's."""
    def command(index):
        gid = [f"ROCE_GID={gid_index(lab[index], addresses[index], version)}"] if addresses else []
        own = {"mtu": mtus[index]} if mtus else {}
        return ["env", *gid, "roce-traffic", *_words(options | own)]

    if "ops" not in options and any(node.nic == "rxe" for node in lab):
        options.setdefault("ack_timeout", PATIENT)
    server = 1 - client
    processes = {server: lab[server].start(command(server))}
    lab[server].wait_for_tcp(TCP_PORT)
    processes[client] = lab[client].start([*command(client), lab[server].address])
    return [processes[0], processes[1]]


def reports(processes):
    """Return each node's summary. Wrong data fails the test; an error completion does not."""
    results = [process.wait(check=False) for process in processes]
    assert not any(result.status for result in results), "\n".join(map(str, processes))
    return [json.loads(result.stdout) for result in results]


def exchange(lab, **options):
    """Run traffic that must succeed, and return each node's summary."""
    summaries = reports(start(lab, **options))
    assert [summary["status"] for summary in summaries] == ["success", "success"]
    for node, summary in zip(lab, summaries):
        # Soft-RoCE does not tell how far its PSNs have come.
        if node.nic == "roce_nic":
            assert summary["psns"] == summary["packets"]
    return summaries
