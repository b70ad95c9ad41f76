# SPDX-License-Identifier: GPL-2.0-only
"""Runs roce-vfio-user, and stands in for QEMU and for a driver in front of it."""

import json
import mmap
import os
import socket
import struct
import subprocess

from lib.cluster import SECONDS
from roce_lab.artifacts import vfio_user
from roce_lab.host import trees

MAC = "02:00:00:00:00:01"
VERSION, DMA_MAP, DMA_UNMAP, SET_IRQS, READ, WRITE, RESET = 1, 2, 3, 8, 9, 10, 13
REGS, DOORBELLS, MSIX, CONFIG = 0, 2, 4, 7
HEADER = struct.Struct("<HHIII")    # id, command, size, flags, error
NO_REPLY = 0x10
PAGE = 4096

COMMAND, MEMORY_AND_MASTER = 4, 6
STATUS, READY, FATAL = 0x08, 1, 2
CMDQ_ADDRESS, CMDQ_CONTROL, CMDQ_PRODUCER, SCRATCH = 0x10, 0x18, 0x1c, 0x20
PORT_STATUS, PORT_SPEED, PORT_CONTROL, COUNTERS = 0x100, 0x104, 0x108, 0x8000
SLOT = struct.Struct("<240sHH8xHBB")
QUERY_DEVICE = SLOT.pack(b"", 1, 0, 0, 0, 0)


class Refused(Exception):
    """The server has answered with an error."""


class Server:
    """A server whose files are in a folder. It lasts as long as the stack."""

    def __init__(self, stack, line, folder, *arguments, name="nic", **more):
        self.socket, self.control = folder / name, folder / f"{name}.control"
        self._stack, self._log = stack, folder / f"{name}.log"
        with open(self._log, "wb") as log:
            self.process = stack.enter_context(subprocess.Popen(
                [*line, f"--socket={self.socket}", f"--control={self.control}", f"--mac={MAC}",
                 *arguments], stdout=subprocess.PIPE, stderr=log, **more))
        stack.callback(self.process.kill)
        assert self.process.stdout.readline() == b"ready\n", self.log()

    def log(self):
        return self._log.read_text()

    def ask(self, request):
        with _connected(self.control) as connection:
            connection.sendall(request.encode())
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as stream:
                return json.load(stream)

    def connect(self):
        return Client(self._stack, self._stack.enter_context(_connected(self.socket)))


def command_line():
    return trees.on_host(vfio_user.server())


def _connected(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    connection.settimeout(SECONDS)
    return connection


class Client:
    """A connection to the card, with bus mastering on."""

    def __init__(self, stack, connection):
        self._stack, self.socket = stack, connection
        self._answers = stack.enter_context(connection.makefile("rb"))
        self.call(VERSION, struct.pack("<HH", 0, 0))
        self.write(CONFIG, COMMAND, MEMORY_AND_MASTER, 2)

    def close(self):
        self.socket.shutdown(socket.SHUT_RDWR)

    def send(self, command, body=b"", fds=(), flags=0):
        message = HEADER.pack(0, command, HEADER.size + len(body), flags, 0) + body
        socket.send_fds(self.socket, [message], fds)

    def answer(self):
        *_, size, _, error = HEADER.unpack(self._answers.read(HEADER.size))
        body = self._answers.read(size - HEADER.size)
        if error:
            raise Refused(os.strerror(error))
        return body

    def call(self, command, body=b"", fds=()):
        self.send(command, body, fds)
        return self.answer()

    def read(self, region, offset, size=4):
        return int.from_bytes(self.call(READ, struct.pack("<QII", offset, region, size))[16:],
                              "little")

    def write(self, region, offset, value, size=4):
        """Post a write, as QEMU does."""
        self.send(WRITE, struct.pack("<QII", offset, region, size) + value.to_bytes(size, "little"),
                  flags=NO_REPLY)

    def keep(self, fd):
        self._stack.callback(os.close, fd)
        return fd

    def memory(self, size=PAGE):
        """Return a file of RAM and its bytes. Each slot of a command ring there holds a query."""
        fd = self.keep(os.memfd_create("ram"))
        os.write(fd, QUERY_DEVICE * (size // SLOT.size))
        return fd, self._stack.enter_context(mmap.mmap(fd, size))

    def map(self, address, size, fd, offset=0, writable=True):
        self.call(DMA_MAP, struct.pack("<IIQQQ", 32, 3 if writable else 1, offset, address, size),
                  [] if fd is None else [fd])

    def unmap(self, address, size, flags=0):
        self.call(DMA_UNMAP, struct.pack("<IIQQ", 24, flags, address, size))

    def route(self, vector, fd):
        """Have an MSI-X vector signal a descriptor."""
        self.call(SET_IRQS, struct.pack("<5I", 20, 0x24, 2, vector, 1), [fd])

    def start_ring(self, address):
        self.write(REGS, CMDQ_ADDRESS, address % 2**32)
        self.write(REGS, CMDQ_ADDRESS + 4, address >> 32)
        self.write(REGS, CMDQ_CONTROL, 0x80000004)

    def run_commands(self, producer=1):
        """Return the card's status after the commands up to an index."""
        self.write(REGS, CMDQ_PRODUCER, producer)
        return self.read(REGS, STATUS)

    def has_link(self):
        return bool(self.read(REGS, PORT_STATUS) & 1)

    def counter(self, index):
        return self.read(REGS, COUNTERS + 8 * index, 8)
