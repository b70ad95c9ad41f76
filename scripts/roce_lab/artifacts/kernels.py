# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that guests can boot."""

import argparse
import lzma
import os
import re
import shutil
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..host import cache, sandbox, trees
from ..host.steps import JOBS, step
from . import checkout, kernel_modules, own_kernel, sources

OLDEST_SUITE = "bookworm"
_OLDER_GCCS = ("12", "13")  # that the tree's suite has beside its own
_CLANGS = ("17", "18", "19")    # that it has; the last stands in for any other
_XZ_MAGIC = b"\xfd7zXZ"
# Where a sandbox has a user's folders.
_OWN_SOURCE = Path("/kernel/source")
_OWN_OUTPUT = Path("/kernel/build")


def toolchain(config: Mapping[str, str]) -> tuple[Path, list[str]]:
    """Return the tree with the tools that a kernel's configuration names, and make's settings."""
    if "CC_IS_CLANG" in config:
        major = config.get("CLANG_VERSION", "")[:-4]
        major = major if major in _CLANGS else _CLANGS[-1]
        tree = trees.layer(f"clang-{major}", [f"clang-{major}", f"lld-{major}", f"llvm-{major}"])
        return tree, [f"LLVM=-{major}" if "LD_IS_LLD" in config else f"CC=clang-{major}",
                      *(["LLVM_IAS=0"] if "AS_IS_GNU" in config else [])]
    if (major := config.get("GCC_VERSION", "")[:-4]) in _OLDER_GCCS:
        return trees.layer(f"gcc-{major}", [f"gcc-{major}"]), [f"CC=gcc-{major}"]
    return trees.base(), []


@dataclass(frozen=True)
class Kernel:
    """A kernel to boot, and to build the module against."""

    name: str                       # unique to this build of it, or to a user's folder
    image: Path
    config: Mapping[str, str]
    headers: Path                   # KDIR, as a sandbox names it
    modules: Path | None            # None if all that the guests need is built in
    output: Path | None = None      # O=, if its build is not in KDIR
    mounts: Mapping[Path, Path] = field(default_factory=dict)   # the host's folders for those two
    disks: tuple[Path, ...] = ()    # that add its modules to the guests' root
    version: str = ""               # of a kernel that can change under its name
    kunit: bool = False
    built_in: tuple[str, ...] = ()  # modules of which no index in the guest tells modprobe

    def make(self, *arguments: str) -> list[str]:
        """Return the command that runs the kernel's Makefile, with the compiler that built it."""
        tree, settings = toolchain(self.config)
        if self.output:
            settings.append(f"O={self.output}")
        return sandbox.command(tree, ["make", JOBS, "-C", self.headers, *settings, *arguments],
                               readonly=self.mounts)


def _unpacked(image: Path) -> Path:
    """Return the ELF file in a bzImage: an emulated CPU takes seconds to unpack it."""
    def build(folder: Path) -> None:
        data = image.read_bytes()
        # See Documentation/arch/x86/boot.rst in Linux. The payload ends with its unpacked size.
        offset, length = struct.unpack_from("<II", data, 0x248)
        start = (data[0x1f1] + 1) * 512 + offset
        payload = data[start:start + length - 4]
        if payload.startswith(_XZ_MAGIC):
            (folder / "vmlinux").write_bytes(lzma.decompress(payload))
            return
        (folder / "vmlinux.zst").write_bytes(payload)
        step("unpacking the kernel", sandbox.command(
            trees.base(), ["unzstd", "--rm", "vmlinux.zst"], cwd=sandbox.inside(folder)))

    return cache.entry("vmlinux", [str(sandbox.inside(image))], build) / "vmlinux"


def stock() -> Kernel:
    """Return Debian 13's kernel."""
    tree = trees.base()
    modules = kernel_modules.installed(tree)
    headers = f"usr/src/linux-headers-{modules.name}"
    return Kernel("stock", _unpacked(tree / f"boot/vmlinuz-{modules.name}"),
                  own_kernel.read_config(tree / headers / ".config"), Path("/", headers), modules)


def _debian(name: str, suite: str) -> Kernel:
    """Return another suite's kernel, as it was when it was first asked for."""
    tree = trees.base()

    def build(folder: Path) -> None:
        step(f"fetching the kernel of {suite} (once)", sandbox.command(
            tree, ["sh", sandbox.SOURCE / "scripts/fetch", "kernel", suite],
            cwd=sandbox.inside(folder), network=True))
        # The packages put the image in /boot, or beside the modules.
        unpacked = folder / "root"
        (image,) = [*unpacked.glob("boot/vmlinuz-*"), *unpacked.glob("usr/lib/modules/*/vmlinuz")]
        image.rename(folder / "vmlinuz")
        (folder / "guest/usr/lib").mkdir(parents=True)
        (unpacked / "usr/lib/modules").rename(folder / "guest/usr/lib/modules")
        kernel_modules.pack(folder / "guest", folder / "modules.img")

    folder = cache.entry(f"{name}-kernel", [tree.parent.name, suite], build,
                         downloads=f"the {name} kernel")
    modules = kernel_modules.installed(folder / "guest")
    (source,) = folder.glob("root/usr/src/linux-headers-*-common")
    output = source.with_name(f"linux-headers-{modules.name}")
    return Kernel(folder.name, _unpacked(folder / "vmlinuz"),
                  own_kernel.read_config(output / ".config"), sandbox.inside(source), modules,
                  output=sandbox.inside(output), disks=(folder / "modules.img",))


def oldest() -> Kernel:
    """Return Debian 12's kernel."""
    return _debian("oldest", OLDEST_SUITE)


def newest() -> Kernel:
    """Return the kernel in Debian 13's backports."""
    return _debian("newest", f"{trees.SUITE}-backports")


def served() -> dict[str, Kernel]:
    """Return, by release, every kernel that Debian 12, 13 and their backports have headers for.

    They have no image, so they are only to build against.
    """
    tree, suites = trees.base(), [OLDEST_SUITE, trees.SUITE]

    def build(folder: Path) -> None:
        step("fetching the headers of Debian's kernels (once)", sandbox.command(
            tree, ["sh", sandbox.SOURCE / "scripts/fetch", "headers", *suites],
            cwd=sandbox.inside(folder), network=True))

    folder = cache.entry("kernel-headers", [tree.parent.name, *suites], build,
                         downloads="the headers of Debian's kernels")
    found = {}
    for output in folder.glob("root/usr/src/linux-headers-*-amd64"):
        release = output.name.removeprefix("linux-headers-")
        # Its Makefile includes that of the common headers, by their installed path.
        source = output.with_name(
            re.findall(r"linux-headers-[^/]*", (output / "Makefile").read_text())[-1])
        found[release] = Kernel(f"{folder.name}-{release}", Path(os.devnull),
                                own_kernel.read_config(output / ".config"),
                                sandbox.inside(source), None, output=sandbox.inside(output))
    return found


def debug() -> Kernel:
    """Return a kernel with KUnit and the run-time checkers."""
    source = sources.linux()
    config = Path("scripts/config/debug-kernel.config")
    options = [line for line in (cache.CHECKOUT / config).read_text().splitlines()
               if "CONFIG_" in line]

    def build(folder: Path) -> None:
        step("building the debug kernel (about 15 minutes, once)", sandbox.command(
            trees.base(), ["sh", sandbox.SOURCE / "scripts/build-debug-kernel",
                           sandbox.inside(source), sandbox.SOURCE / config, JOBS],
            cwd=sandbox.inside(folder)))

    folder = cache.entry("debug-kernel", [source.parent.name, *options], build, resumable=True)
    built_in = tuple(Path(path).stem for path in (folder / "modules.builtin").read_text().split())
    # With KASAN, the ELF file's direct entry point does not boot.
    return Kernel(folder.name, folder / own_kernel.IMAGE,
                  own_kernel.read_config(folder / ".config"), sandbox.inside(folder), None,
                  kunit=True, built_in=built_in)


def own(path: Path) -> Kernel:
    """Return a user's kernel as it was last built. Guests get copies, so it can be built again."""
    found = own_kernel.read(path)

    def build(folder: Path) -> None:
        (folder / "bzImage").unlink(missing_ok=True)
        shutil.copyfile(path / own_kernel.IMAGE, folder / "bzImage")
        kernel_modules.install(found, folder / "guest")
        kernel_modules.pack(folder / "guest", folder / "modules.img")

    folder = cache.refresh(cache.place("own-kernel", [str(path)]), found.version, build)
    apart = found.source != path
    return Kernel(folder.name, folder / "bzImage", found.config, _OWN_SOURCE,
                  kernel_modules.installed(folder / "guest"), output=_OWN_OUTPUT if apart else None,
                  mounts={_OWN_SOURCE: found.source, _OWN_OUTPUT: path},
                  disks=(folder / "modules.img",), version=found.version)


def _sleep_module(kernel: Kernel) -> Path:
    """Return the module that keeps the shared folder and the agent through system sleep."""
    source, name = "scripts/guest-kernel", "roce_lab_sleep.ko"

    def build(folder: Path) -> None:
        checkout.mirror(checkout.sources([source]), folder / "objects")
        objects = folder / "objects" / source
        step("building the lab's own module", kernel.make(
            f"M={sandbox.inside(objects)}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"))
        checkout.publish(objects / name, folder)

    return checkout.built(f"sleep-{kernel.name}", [source], build, against=kernel.version) / name


def boot_modules(kernel: Kernel, nic: str) -> list[Path]:
    """Return the modules that a guest loads at boot, in order."""
    theirs = kernel_modules.for_boot(kernel.modules, kernel.version, nic) if kernel.modules else []
    return [*theirs, _sleep_module(kernel)] if nic == "roce_nic" else theirs


BY_NAME = {"stock": stock, "debug": debug, "oldest": oldest, "newest": newest}


def argument(text: str) -> str:
    """Return the value of --kernel as a name or an absolute path. This is a type for argparse."""
    if text in BY_NAME:
        return text
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not {', '.join(BY_NAME)} or the folder of a kernel's build")
    return os.path.realpath(text)


def build_folder(name: str) -> Path | None:
    """Return where a kernel's vmlinux with symbols would be. Debian's kernels have none."""
    return cache.root() / debug().name if name == "debug" else (
        None if name in BY_NAME else Path(name))


def chosen(name: str) -> Kernel:
    """Return the kernel for what argument() gave."""
    return BY_NAME[name]() if name in BY_NAME else own(Path(name))
