# SPDX-License-Identifier: GPL-2.0-only
"""The relays open the states that earlier releases saved. Never write those files anew."""

import base64
import contextlib
import json
import socket
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from roce_lab.artifacts import builds
from roce_lab.host import trees

SECONDS = 60
PLAN = """fabric time_scale=10000
switch a 2
switch b 2
link a 1 b 1
host 02:00:00:00:00:00 a 0
host 02:00:00:00:00:01 b 0
set * * dcbx=off speed_mbps=10000 delay_ns=1000
set b 0 speed_mbps=1000
"""
# Each state holds frames 0 to 9, on their way from the first end to the second.
FRAMES = [bytes([2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0x88, 0xb5]) + bytes([number]) * 200
          for number in range(10)]


def command(kind, *options):
    program, plan = (builds.fabric(), ["plan"]) if kind == "fabric" else (builds.wire(), [])
    return [*trees.on_host(program), "--control", "control", *options, *plan,
            "stream:0", "stream:1"]


def connect(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(SECONDS)
    connection.connect(str(path))
    return connection


def ask(folder, request):
    with connect(folder / "control") as connection, connection.makefile("rb") as answer:
        connection.sendall(request.encode())
        connection.shutdown(socket.SHUT_WR)
        return json.load(answer)


def unpack(folder, kind):
    lines = Path(__file__).with_name(f"{kind}-state-1.txt").read_text().splitlines()
    packed = base64.b64decode("".join(line for line in lines if not line.startswith("#")))
    (folder / "state").write_bytes(zlib.decompress(packed))
    (folder / "plan").write_text(PLAN)


@pytest.mark.parametrize("kind", ["wire", "fabric"])
def test_a_state_of_version_1_goes_on(tmp_path, kind):
    unpack(tmp_path, kind)
    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(subprocess.Popen(command(kind, "--from", "state"),
                                                     cwd=tmp_path, stdout=subprocess.PIPE))
        stack.callback(relay.terminate)
        assert relay.stdout.readline() == b"ready\n"
        if kind == "fabric":
            port = ask(tmp_path, "show")["switches"][1]["ports"][0]
            assert port["settings"]["mtu"] == 1234 and port["priorities"][0]["queue_bytes"]
        ends = [stack.enter_context(connect(tmp_path / name)) for name in "01"]
        assert ask(tmp_path, "thaw") == {}
        expected = b"".join(struct.pack("!I", len(frame)) + frame for frame in FRAMES)
        with ends[1].makefile("rb") as stream:
            assert stream.read(len(expected)) == expected


@pytest.mark.parametrize("kind, name, reason", [
    ("wire", "state", "it belongs to another plan"),
    ("fabric", "plan", "it is not that of roce-wire or roce-fabric"),
    ("fabric", "missing", "No such file or directory"),
])
def test_a_refusal_gives_its_reason(tmp_path, kind, name, reason):
    unpack(tmp_path, "fabric")
    done = subprocess.run(command(kind, "--from", name), cwd=tmp_path, capture_output=True,
                          text=True, timeout=SECONDS)
    assert done.returncode == 1 and f"{name}: cannot load the state: {reason}" in done.stderr
