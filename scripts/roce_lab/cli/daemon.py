# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab up`: the background process that runs a cluster, and serves client.py's requests."""

import contextlib
import errno
import json
import os
import queue
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from ..base import output
from ..base.report import LabError, say
from ..fabric import commands
from ..guests import cluster, power
from ..guests.options import Options
from ..host import cache
from . import client, listing
from .daemon_shell import Session

REQUEST_SECONDS = 30    # for a client to say what it wants


def _answer(connection: socket.socket, status: int, lines: list[str]) -> None:
    with contextlib.suppress(OSError):
        connection.sendall(json.dumps(client.Answer(status, lines)).encode() + b"\n")


def _switch(lab: cluster.Cluster, words: list[str]) -> str:
    return commands.run(lab.switches, client.SWITCH_PROGRAM, words)


def _fault(lab: cluster.Cluster, words: list[str]) -> str:
    return lab.fault(int(words[0]), words[1:])


def _migrate(lab: cluster.Cluster, words: list[str]) -> str:
    pause = lab.migrate(int(words[0]))
    return f"node{words[0]} runs in a new QEMU process, after a pause of {pause * 1000:.0f} ms\n"


def _save(lab: cluster.Cluster, words: list[str]) -> str:
    lab.save(Path(words[0]))
    return ""


def _top(lab: cluster.Cluster, _words: list[str]) -> str:
    return json.dumps(list(map(vars, lab.gauges.read())))


def _gdb(lab: cluster.Cluster, words: list[str]) -> str:
    return json.dumps(str(lab.debuggers.port(lab.node(int(words[0])))))


_COMMANDS = {client.SWITCH: _switch, client.FAULT: _fault, client.MIGRATE: _migrate,
             client.SAVE: _save, client.TOP: _top, client.GDB: _gdb}


def _enter(connection: socket.socket, lab: cluster.Cluster, index: int) -> None:
    connection.settimeout(None)
    try:
        power.require_running(node := lab.node(index))
    except LabError as error:
        _answer(connection, error.status, [str(error)])
    else:
        _answer(connection, 0, [])
        Session(connection, node).serve()


def _carry_out(connection: socket.socket, lab: cluster.Cluster, command: int) -> None:
    with connection.makefile("rb") as stream:
        words = json.loads(stream.readline())
    connection.settimeout(None)
    try:
        text = _COMMANDS[command](lab, words)
    except LabError as error:
        # With no answer, the client knows that the lab has gone down.
        if command != client.TOP or not lab.closing:
            _answer(connection, error.status, [str(error)])
    else:
        _answer(connection, 0, [])
        connection.sendall(text.encode())


def _serve(connection: socket.socket, lab: cluster.Cluster,
           stop_requests: queue.SimpleQueue[socket.socket]) -> None:
    with connection, contextlib.suppress(OSError, ValueError):
        connection.settimeout(REQUEST_SECONDS)
        (asked,) = connection.recv(1) if client.is_ours(connection) else b""
        if asked == client.DOWN:
            stop_requests.put(connection.dup())
        elif asked in _COMMANDS:
            _carry_out(connection, lab, asked)
        else:
            _enter(connection, lab, asked)


def _accept(listener: socket.socket, lab: cluster.Cluster,
            stop_requests: queue.SimpleQueue[socket.socket]) -> None:
    """Give each client a thread, so that none can hold up another."""
    while listener.fileno() >= 0:
        try:
            threading.Thread(target=_serve, args=[listener.accept()[0], lab, stop_requests],
                             daemon=True).start()
        except (OSError, RuntimeError):
            time.sleep(0.1)     # for other clients to give back their files and threads


def _detach(log: Path) -> None:
    os.setsid()
    with open(os.devnull, "rb") as nothing, open(log, "ab") as logged:
        os.dup2(nothing.fileno(), 0)
        output.redirect(logged.fileno())


def _run_daemon(listener: socket.socket, options: Options, saved: Path | None, name: str,
                ready: int) -> None:
    log = cache.root() / "logs" / f"up-{name}.log"
    log.write_bytes(b"")
    stop_requests: queue.SimpleQueue[socket.socket] = queue.SimpleQueue()
    stopper = None
    with cluster.restore(saved, options) if saved else cluster.boot(options, Path.cwd()) as lab:
        listing.record(name, "up", lab.options, lab.shared)
        say(f"the lab is up: enter it with `roce-lab shell{client.flag(name)} 0`, "
            f"end it with `roce-lab down{client.flag(name)}`")
        if options.gdb:
            say(f"debug node0's kernel with `roce-lab gdb{client.flag(name)} 0`; "
                f"node N's port is the socket {lab.folder}/gdbN")
        if options.trace or options.explain:
            say(f"{'explanations' if options.explain else 'trace events'} go to {log}")
        _detach(log)
        os.write(ready, b"up")
        threading.Thread(target=_accept, args=[listener, lab, stop_requests], daemon=True).start()
        with contextlib.suppress(queue.Empty):
            stopper = stop_requests.get(timeout=options.timeout)
        lab.closing = True
        troubles = lab.sync() + lab.troubles()
        events = [line for node in lab.nodes for line in node.reports()]
    # Unlike a close, this ends the accept that is under way, and so frees the name.
    listener.shutdown(socket.SHUT_RDWR)
    listener.close()
    troubles += lab.last_troubles
    if output.failure():
        troubles.append(f"the log {log} is incomplete, since it could not be written")
    lines = [line for line in events if line not in troubles] + troubles
    for line in lines:
        say(line)
    if stopper:
        _answer(stopper, int(bool(troubles)), lines + lab.summary())


def up(options: Options, name: str, saved: Path | None) -> int:
    """Start a cluster, or bring back the one in a folder, and leave it running."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(client.address(name))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise LabError(f"a lab is already up; end it with `roce-lab down{client.flag(name)}`, "
                       "or give this one another --name") from None
    listing.record(name, "booting", options, saved or Path.cwd())
    listener.listen()
    reader, writer = os.pipe()
    sys.stderr.flush()
    daemon = os.fork()
    if not daemon:
        _run_daemon(listener, options, saved, name, writer)
        return 0
    listener.close()
    os.close(writer)
    try:
        if os.read(reader, 2):
            return 0
    except BaseException:
        os.kill(daemon, signal.SIGTERM)
        os.waitpid(daemon, 0)
        raise
    return max(os.waitstatus_to_exitcode(os.waitpid(daemon, 0)[1]), 1)
