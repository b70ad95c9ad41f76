# SPDX-License-Identifier: GPL-2.0-only
"""Reads the folder in which a user has built a kernel. Nothing here writes to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..base.report import UsageError
from ..host import cache

IMAGE = "arch/x86/boot/bzImage"
INDEXES = ("modules.order", "modules.builtin", "modules.builtin.modinfo")
_SETTINGS = "include/config/auto.conf"    # what was built, though .config may have been edited
_RELEASE = "include/generated/utsrelease.h"

# What the guests' boot and the driver cannot do without.
BUILT_IN = """
    X86_64 ACPI PCI PCI_MSI MODULES BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT MULTIUSER FUTEX
    SIGNALFD SHMEM DEVTMPFS PROC_FS PROC_SYSCTL SYSFS TMPFS UNIX98_PTYS SERIAL_8250_CONSOLE INET
    UNIX AUXILIARY_BUS NET_DEVLINK PAGE_POOL INFINIBAND_ADDR_TRANS
""".split()
LOADABLE = """
    VIRTIO_PCI VIRTIO_BLK VIRTIO_CONSOLE EROFS_FS OVERLAY_FS NET_9P_VIRTIO 9P_FS CONFIGFS_FS
    INFINIBAND INFINIBAND_USER_ACCESS
""".split()
_SELECTED_BY = {"AUXILIARY_BUS": "KEBA_CP500", "NET_DEVLINK": "NETDEVSIM",
                "PAGE_POOL": "BPF_SYSCALL"}
_FORBIDDEN = {"MODULE_SIG_FORCE": "the lab does not sign modules",
              "TRIM_UNUSED_KSYMS": "it drops symbols that the driver needs"}


@dataclass(frozen=True)
class Build:
    """A finished build that the lab can boot."""

    folder: Path
    source: Path                    # the same folder, unless it was built with O=
    release: str
    config: Mapping[str, str]
    modules: tuple[str, ...]        # paths within the folder
    version: str                    # changes whenever anything is built again


def read_config(file: Path) -> dict[str, str]:
    """Return the options that are set, by their names without CONFIG_."""
    lines = file.read_text(errors="replace").splitlines()
    pairs = (line.removeprefix("CONFIG_").partition("=") for line in lines
             if line.startswith("CONFIG_"))
    return {name: value for name, _, value in pairs}


def _objections(config: Mapping[str, str]) -> list[str]:
    found = [f"CONFIG_{name}=y" + (f" (it has no prompt; {_SELECTED_BY[name]} selects it)"
                                   if name in _SELECTED_BY else "")
             for name in BUILT_IN if config.get(name) != "y"]
    found += [f"CONFIG_{name}=y or =m" for name in LOADABLE if config.get(name) not in ("y", "m")]
    return found + [f"CONFIG_{name} off ({why})" for name, why in _FORBIDDEN.items()
                    if config.get(name) == "y"]


def _read(folder: Path) -> Build:
    config = read_config(folder / _SETTINGS)
    if objections := _objections(config):
        raise UsageError("\n  ".join([f"--kernel: the lab needs this of the kernel in {folder}:",
                                      *objections]))
    source = (folder / "source").resolve() if (folder / "source").is_symlink() else folder
    if not (source / "scripts/Makefile.build").exists():
        raise UsageError(f"--kernel: {folder} was built from {source}, which holds no kernel's "
                         "source now")
    # Before 6.2 the list names the modules, and since then their objects.
    modules = tuple(str(Path(line).with_suffix(".ko"))
                    for line in (folder / "modules.order").read_text().split())
    if strays := [name for name in modules if name[0] == "/" or ".." in Path(name).parts]:
        raise UsageError(f"--kernel: {folder}/modules.order names {strays[0]}, outside the folder")
    times = [f"{name} {(folder / name).stat().st_mtime_ns}"
             for name in (IMAGE, _SETTINGS, "Module.symvers", *INDEXES, *modules)]
    release = re.search(r'"([^"/]+)"', (folder / _RELEASE).read_text(errors="replace"))
    if not release:
        raise UsageError(f"--kernel: {folder / _RELEASE} names no release")
    return Build(folder, source, release[1], config, modules, cache.digest(times))


def read(folder: Path) -> Build:
    """Return the build in a folder, or raise UsageError with all that it lacks."""
    try:
        return _read(folder)
    except FileNotFoundError as error:
        raise UsageError(f"--kernel: {error.filename} is missing; give the folder of a kernel in "
                         "which `make bzImage modules` has run to its end") from None
    except OSError as error:
        raise UsageError(f"--kernel: cannot read {error.filename}: {error.strerror}") from None
