# SPDX-License-Identifier: GPL-2.0-only
"""Builds QEMU with the roce-nic device, for the lab and for `roce-lab qemu`."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from ..base.lifetime import replace_process
from ..host import cache, sandbox, trees
from ..host.steps import JOBS, step
from . import checkout, sources

PROGRAM = "qemu-system-x86_64"
_DEVICES = "scripts/config/qemu-devices.mak"
_QTEST = "tests/qtest/roce-nic-test"
_SHARE_DEVICE = "scripts/qemu-lab/9p-migration.c"
_SOURCES = (_DEVICES, _SHARE_DEVICE, "qemu-device", "hw_model", "include")
_CONFIGURE = """
    --target-list=x86_64-softmmu --without-default-features --without-default-devices
    --with-devices-x86_64=roce-lab --disable-download --disable-docs --disable-werror
    --disable-debug-info --disable-qom-cast-debug --disable-fdt --disable-install-blobs
    --enable-tcg --enable-kvm --enable-virtfs --enable-attr --enable-trace-backends=log
""".split()


def _devices() -> str:
    return (cache.CHECKOUT / _DEVICES).read_text()


def _recipe() -> list[str]:
    return [sources.qemu_name(), _devices(), *_CONFIGURE]


def _configured() -> Path:
    """Return the configured build folder. All checkouts share it, under its lock."""
    tree, source = trees.base(), sources.qemu()

    def configure(folder: Path) -> None:
        with cache.locked("qemu-build"):
            _add_device()
            step("configuring QEMU", sandbox.command(
                tree, [sandbox.inside(source / "configure"), *_CONFIGURE],
                cwd=sandbox.inside(folder)))

    return cache.entry("qemu-build", _recipe(), configure)


def _add_device() -> None:
    source = sources.qemu()
    step("adding roce-nic to QEMU's source", sandbox.command(
        trees.base(), [sandbox.SOURCE / "qemu-device/add-to-qemu", sandbox.inside(source)]))
    checkout.mirror({"roce-lab.mak": f"{_devices()}CONFIG_ROCE_NIC=y\n".encode()},
                    source / "configs/devices/x86_64-softmmu")
    name, folder = Path(_SHARE_DEVICE).name, source / "hw/9pfs"
    rule = f"system_ss.add(when: 'CONFIG_VIRTIO_9P', if_true: files('{name}'))\n".encode()
    checkout.mirror({name: (cache.CHECKOUT / _SHARE_DEVICE).read_bytes(), "meson.build": (
        folder / "meson.build").read_bytes().replace(rule, b"") + rule}, folder)


@contextlib.contextmanager
def current_build() -> Iterator[Path]:
    """Bring the shared build up to date with this checkout, and keep others out of it."""
    shared = _configured()
    with cache.locked("qemu-build"):
        _add_device()
        first = "" if (shared / PROGRAM).exists() else " (about 3 minutes, once)"
        step(f"building QEMU{first}", sandbox.command(
            trees.base(), ["ninja", JOBS, PROGRAM], cwd=sandbox.inside(shared)))
        yield shared


def binary() -> Path:
    """Return a QEMU that holds this checkout's model."""
    def build(folder: Path) -> None:
        with current_build() as shared:
            checkout.publish(shared / PROGRAM, folder)

    return checkout.built(f"qemu-{cache.digest(_recipe())}", _SOURCES, build) / PROGRAM


def qtest() -> Path:
    """Return the program that tests the device through QEMU's qtest protocol."""
    def build(folder: Path) -> None:
        with current_build() as shared:
            step("building the device's qtest", sandbox.command(
                trees.base(), ["ninja", JOBS, _QTEST], cwd=sandbox.inside(shared)))
            checkout.publish(shared / _QTEST, folder)

    folder = checkout.built(f"qtest-{cache.digest(_recipe())}", ["qemu-device", "include"], build)
    return folder / Path(_QTEST).name


def enter(arguments: Sequence[str]) -> NoReturn:
    """Replace this process with QEMU, which sees the host's files and network."""
    line = [*trees.on_host(binary()), *arguments]
    for folder in ("seabios", "qemu"):
        line += ["-L", str(trees.base() / "usr/share" / folder)]
    cache.hold_across_exec()
    replace_process(line)
