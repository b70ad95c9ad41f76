# SPDX-License-Identifier: GPL-2.0-only
"""`--gdb`: each node's port for a debugger, and the symbols that `roce-lab gdb` finds beside it."""

import contextlib
import hashlib
import os
import re
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from ..artifacts import kernels
from ..base.report import LabError
from ..host import cache, sandbox, trees
from ..host.steps import step
from . import qmp, saves
from .boots import BOOT_SECONDS
from .node import Node

# Links in the lab's folder. Those to files lead to open ones, which no rebuild can replace.
DRIVER = "gdb-driver"
KERNEL = "gdb-kernel"
KERNEL_BUILD = "gdb-kernel-build"
POLL_SECONDS = 0.1
DETACH_SECONDS = 10
_MAX_LISTED = 1 << 26
_DETACH = b"$D;1#b0"


def port(folder: Path, node: int) -> Path:
    """Return a node's socket."""
    return folder / f"gdb{node}"


def offer(folder: Path, name: str, file: BinaryIO) -> None:
    """Let `roce-lab gdb` open a file for as long as this process has it open."""
    (folder / name).symlink_to(f"/proc/{os.getpid()}/fd/{file.fileno()}")


def _from_kallsyms(node: Node, folder: Path) -> None:
    listed = bytearray()
    reader = node.agent.spawn(["/usr/bin/cat", "/proc/kallsyms"],
                              lambda data: listed.extend(data[:_MAX_LISTED - len(listed)]),
                              lambda _: None)
    status = reader.wait(BOOT_SECONDS)
    found = {name.decode(): int(address, 16) for address, kind, name in re.findall(
        rb"^(ffffffff[0-9a-f]{8}) (\w) ([A-Za-z_][\w.]*)$", listed, re.MULTILINE)
        if name == b"modules" or (kind in b"tTW" and not name.startswith(b"__pfx_"))}
    if status != 0 or not found:
        raise LabError(f"{node.name} does not show its kernel's symbols in /proc/kallsyms")
    start = min(found.values())
    (folder / "symbols.s").write_text("".join([
        '.section .kernel, "ax", @nobits\n',
        *(f'.org {address - start}\n"{name}":\n'
          for name, address in sorted(found.items(), key=lambda item: item[1])), ".skip 4096\n"]))
    step("noting the kernel's symbols (once)", sandbox.command(trees.base(), [
        "sh", "-ec", "as -o symbols.o symbols.s; objcopy --change-section-address "
        f".kernel={start:#x} symbols.o vmlinux; rm symbols.[os]"], cwd=sandbox.inside(folder)))


def kernel_symbols(folder: Path, name: str | None, image: BinaryIO, nodes: Sequence[Node]) -> Path:
    """Return the vmlinux of the kernel with this name, or else a file with its functions' names."""
    if name and (build := kernels.build_folder(name)) and (build / "vmlinux").is_file():
        (folder / KERNEL_BUILD).symlink_to(build)
        return build / "vmlinux"
    total = hashlib.sha256()
    for chunk in saves.chunks(image):
        total.update(chunk)
    node = next((each for each in nodes if each.running), nodes[0])
    # With nokaslr, every boot of a kernel has the same addresses.
    return cache.entry("kallsyms", [total.digest()],
                       lambda entry: _from_kallsyms(node, entry)) / "vmlinux"


def is_attached(node: Node) -> bool:
    """Return whether a debugger is connected to a node."""
    with qmp.Monitor(node.qmp) as monitor:
        return any(each["label"] == "gdb" and not each["filename"].startswith("disconnected")
                   for each in monitor.execute("query-chardev"))


def await_debugger(nodes: Sequence[Node], deadline: float) -> bool:
    """Return True once a debugger has let a node go on, and none holds one stopped."""
    with contextlib.ExitStack() as stack:
        monitors = [stack.enter_context(qmp.Monitor(node.qmp)) for node in nodes]
        # One may have come before the monitors did.
        came = False
        while time.monotonic() < deadline:
            running = all([each.execute("query-status")["running"] for each in monitors])
            came = came or not running or any(
                event["event"] == "RESUME" for each in monitors for event in each.events)
            if came and running:
                return True
            time.sleep(POLL_SECONDS)
    return False


def release(node: Node, path: Path) -> None:
    """Cut off any debugger, and let the guest run with no breakpoint."""
    with contextlib.suppress(LabError, OSError), socket.socket(socket.AF_UNIX) as connection:
        qmp.execute(node.qmp, "yank", {"instances": [{"type": "chardev", "id": "gdb"}]})
        # Only a debugger can remove breakpoints.
        qmp.connect(connection, path, DETACH_SECONDS)
        connection.sendall(_DETACH)
        answer = b""
        while b"$OK" not in answer and (more := connection.recv(4096)):
            answer += more
