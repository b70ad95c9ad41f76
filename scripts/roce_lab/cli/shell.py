# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab shell`: a shell or one command on a node of a lab that is up."""

import contextlib
import functools
import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Iterator, Sequence

from ..base import output
from ..base.report import say
from ..guests.agent import LOST, Agent, Command
from . import client


@contextlib.contextmanager
def _terminal_for(command: Command) -> Iterator[None]:
    """Hand the user's terminal over to the guest's, keys such as Ctrl-C included."""
    def resize(*_: object) -> None:
        command.resize(os.get_terminal_size(0))

    saved = termios.tcgetattr(0)
    resize()
    signal.signal(signal.SIGWINCH, resize)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def _read_input() -> bytes:
    while True:
        try:
            return os.read(0, 65536)
        except BlockingIOError:
            select.select([0], [], [])
        except OSError as error:
            say(f"cannot read standard input: {error.strerror}")
            return b""


def _copy_input(command: Command) -> None:
    while command.status is None and (data := _read_input()):
        command.write(data)
    command.write(b"")


def shell(name: str, node: int, argv: Sequence[str]) -> int:
    """Return the command's status. Its output is passed on as it is, with no labels."""
    connection, refused = client.request(name, node)
    if refused:
        return refused
    terminal = os.isatty(0) and os.isatty(1)
    argv = argv or ["/bin/bash"]
    if terminal:
        argv = ["/bin/sh", "-c", 'export TERM="$0"; exec "$@"', os.environ.get("TERM", "linux"),
                *argv]
    command = Agent(connection).spawn(argv, functools.partial(output.write, 1),
                                      functools.partial(output.write, 2),
                                      tty=terminal, keep_input=True)
    with _terminal_for(command) if terminal else contextlib.nullcontext():
        threading.Thread(target=_copy_input, args=[command], daemon=True).start()
        while command.wait(0.1) is None and not output.must_stop():
            pass
    if command.status is None:
        return 0    # the lost output gives the status
    if command.lost:
        say(f"node{node} has stopped")
        return LOST
    return command.status
