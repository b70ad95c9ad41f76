# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab up`: the background process that keeps a cluster, and serves kept.py's requests."""

import contextlib
import errno
import json
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from . import cache, cluster, kept
from .agent import Agent, Channel, Kind
from .fabric import commands
from .options import Options
from .report import LabError, UsageError, say


def _answer(connection: socket.socket, status: int, lines: list[str]) -> None:
    with contextlib.suppress(OSError):
        connection.sendall(json.dumps([status, lines]).encode() + b"\n")


def _relay(connection: socket.socket, agent: Agent) -> None:
    client = Channel(connection)
    started = []
    for kind, ident, data in client.messages():
        if kind in (Kind.SPAWN, Kind.SPAWN_TTY):
            agent.listen(ident, client.send)
            started.append(ident)
        agent.channel.send(kind, ident, data)
    for ident in started:
        agent.channel.send(Kind.SIGNAL, ident, bytes([signal.SIGHUP]))


def _no_node(lab: cluster.Cluster, node: int) -> UsageError:
    return UsageError(f"there is no node {node}; give a number from 0 to {len(lab.nodes) - 1}")


def _switch(lab: cluster.Cluster, words: list[str]) -> str:
    return commands.run(lab.switches, kept.SWITCH_PROGRAM, words)


def _fault(lab: cluster.Cluster, words: list[str]) -> str:
    node = int(words[0])
    if node >= len(lab.bays):
        raise _no_node(lab, node)
    return lab.bays[node].inject(words[1:])


_COMMANDS = {kept.SWITCH: _switch, kept.FAULT: _fault}


def _carry_out(connection: socket.socket, lab: cluster.Cluster, command: int) -> None:
    with connection, connection.makefile("rb") as stream, contextlib.suppress(OSError, ValueError):
        try:
            text = _COMMANDS[command](lab, json.loads(stream.readline()))
        except LabError as error:
            _answer(connection, error.status, [str(error)])
        else:
            _answer(connection, 0, [])
            connection.sendall(text.encode())


def _serve(listener: socket.socket, lab: cluster.Cluster) -> socket.socket | None:
    """Serve shells until the timeout, or until a client asks for the end; return that client."""
    started = time.monotonic()
    while True:
        if lab.options.timeout:
            listener.settimeout(max(started + lab.options.timeout - time.monotonic(), 0.001))
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            return None
        asked = b""
        with contextlib.suppress(OSError):
            asked = connection.recv(1) if kept.is_ours(connection) else b""
        if not asked:
            connection.close()
        elif asked[0] == kept.DOWN:
            return connection
        elif asked[0] in _COMMANDS:
            threading.Thread(target=_carry_out, args=[connection, lab, asked[0]],
                             daemon=True).start()
        elif asked[0] >= len(lab.nodes):
            with connection:
                _answer(connection, UsageError.status, [str(_no_node(lab, asked[0]))])
        else:
            _answer(connection, 0, [])
            threading.Thread(target=_relay, args=[connection, lab.nodes[asked[0]].agent],
                             daemon=True).start()


def _keep(listener: socket.socket, options: Options, name: str, ready: int) -> None:
    log = cache.root() / "logs" / f"up-{name}.log"
    log.parent.mkdir(exist_ok=True)
    with cluster.boot(options, Path.cwd()) as lab:
        say(f"the lab is up: enter it with `roce-lab shell{kept.flag(name)} 0`, "
            f"end it with `roce-lab down{kept.flag(name)}`")
        if options.trace or options.explain:
            say(f"{'explanations' if options.explain else 'trace events'} go to {log}")
        os.setsid()
        with open(os.devnull, "rb") as nothing, open(log, "wb") as logged:
            for fd, file in enumerate([nothing, logged, logged]):
                os.dup2(file.fileno(), fd)
        os.write(ready, b"up")
        client = _serve(listener, lab)
        troubles = lab.troubles()
    listener.close()
    if client:
        _answer(client, int(bool(troubles)), troubles + lab.summary())
    for line in troubles:
        say(line)


def up(options: Options, name: str) -> int:
    """Boot a cluster and leave it running."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(kept.address(name))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise LabError(f"a lab is already up; end it with `roce-lab down{kept.flag(name)}`, "
                       "or give this one another --name") from None
    listener.listen()
    reader, writer = os.pipe()
    sys.stderr.flush()
    keeper = os.fork()
    if not keeper:
        _keep(listener, options, name, writer)
        return 0
    listener.close()
    os.close(writer)
    try:
        if os.read(reader, 2):
            return 0
    except BaseException:
        os.kill(keeper, signal.SIGTERM)
        os.waitpid(keeper, 0)
        raise
    return max(os.waitstatus_to_exitcode(os.waitpid(keeper, 0)[1]), 1)
