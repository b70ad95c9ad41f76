# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that guests can boot."""

import lzma
import struct
from dataclasses import dataclass
from pathlib import Path

from . import cache, sandbox, sources, trees
from .steps import JOBS, step

_BOOT_MODULES = ("virtio_blk", "erofs", "overlay", "9pnet_virtio", "9p", "ib_uverbs", "rdma_ucm")
_NIC_MODULES = {"roce_nic": (), "rxe": ("virtio_net", "crc32_generic", "rdma_rxe")}


@dataclass(frozen=True)
class Kernel:
    """A kernel to boot, and to build the module against."""

    name: str               # unique to this build of it
    image: Path
    headers: Path           # KDIR, as a sandbox names it
    modules: Path | None    # None if all that the guests need is built in
    kunit: bool = False
    built_in: tuple[str, ...] = ()  # modules of which no index in the guest tells modprobe


def _unpacked(image: Path) -> Path:
    """Return the ELF file in a bzImage: an emulated CPU takes seconds to unpack it."""
    def build(folder: Path) -> None:
        data = image.read_bytes()
        # See Documentation/arch/x86/boot.rst in Linux. The payload ends with its unpacked size.
        offset, length = struct.unpack_from("<II", data, 0x248)
        start = (data[0x1f1] + 1) * 512 + offset
        (folder / "vmlinux.zst").write_bytes(data[start:start + length - 4])
        step("unpacking the kernel", sandbox.command(
            trees.base(), ["unzstd", "--rm", "vmlinux.zst"], cwd=sandbox.inside(folder)))

    return cache.entry("vmlinux", [str(sandbox.inside(image))], build) / "vmlinux"


def stock() -> Kernel:
    """Return Debian 13's kernel."""
    tree = trees.base()
    (modules,) = (tree / "usr/lib/modules").iterdir()
    return Kernel("stock", _unpacked(tree / f"boot/vmlinuz-{modules.name}"),
                  Path(f"/usr/src/linux-headers-{modules.name}"), modules)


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
    return Kernel(folder.name, folder / "arch/x86/boot/bzImage", sandbox.inside(folder), None,
                  kunit=True, built_in=built_in)


def boot_modules(kernel: Kernel, nic: str) -> list[Path]:
    """Return the modules that a guest loads at boot, in order, in the form quickest to load."""
    installed = kernel.modules
    if not installed:
        return []
    wanted = _BOOT_MODULES + _NIC_MODULES[nic]

    def build(folder: Path) -> None:
        needs = {}
        for line in (installed / "modules.dep").read_text().splitlines():
            paths = line.replace(":", "").split()
            needs[Path(paths[0]).name.split(".")[0]] = paths[::-1]
        # libcrc32c finds its algorithm by name, so modules.dep does not list it.
        paths = [path for name in ("crc32c_generic", *wanted) for path in needs.get(name, [])]
        for order, path in enumerate(dict.fromkeys(paths)):
            (folder / f"{order:02}-{Path(path).stem}").write_bytes(
                lzma.decompress((installed / path).read_bytes()))
        step("preparing the kernel's modules", sandbox.command(
            trees.base(), ["sh", "-ec", 'for m in *.ko; do objcopy -R .BTF "$m"; done'],
            cwd=sandbox.inside(folder)))

    folder = cache.entry("modules", [str(sandbox.inside(installed)), *wanted], build)
    return sorted(folder.glob("*.ko"))


BY_NAME = {"stock": stock, "debug": debug}


def chosen(name: str) -> Kernel:
    """Return the kernel that --kernel names."""
    return BY_NAME[name]()
