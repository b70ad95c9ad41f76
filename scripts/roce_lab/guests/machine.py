# SPDX-License-Identifier: GPL-2.0-only
"""The QEMU command line of one node."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..artifacts.kernels import Kernel
from ..base.report import say
from ..fabric import live, topology
from ..host import cache, sandbox, trees
from . import explain, shares
from .options import Options

RUN = Path("/run/lab")    # the cluster's own folder, as QEMU and the relay see it
KVM = Path("/dev/kvm")

_BARE = ["-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
         "-L", "/usr/share/seabios", "-L", "/usr/share/qemu"]
# An HPET would take over the interrupt of the clock, whose alarm ends a suspend.
_MACHINE = "q35,sata=off,smbus=off,i8042=off,smm=off,hpet=off"
# Only behind a root port can a virtio device keep its state through suspend to RAM.
_PERSISTENT = "bus=hostio,multifunction=on,x-pcie-pm-no-soft-reset=on"
_KERNEL_ARGUMENTS = [
    # Warnings reach the console; an oops ends the guest rather than leave it half alive.
    "console=ttyS0", "loglevel=5", "oops=panic", "panic=-1",
    # A busy host is not a guest's bug.
    "nowatchdog", "no_timer_check", "tsc=reliable", "rcupdate.rcu_cpu_stall_timeout=300",
    # What costs an emulated CPU much, and protects nothing in a lab.
    "mitigations=off", "nokaslr", "init_on_alloc=0", "randomize_kstack_offset=off", "audit=0",
    "cryptomgr.notests", "lsm=capability",
]


def kvm_works(qemu: Path, kernel: Kernel) -> bool:
    """Return whether a guest really starts under KVM: /dev/kvm can open and yet not work."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if not flags & {"vmx", "svm"} or not os.access(KVM, os.R_OK | os.W_OK):
        return False

    def probe(folder: Path) -> None:
        say("checking whether KVM works")
        console = folder / "console"
        console.write_bytes(b"")
        subprocess.run(sandbox.command(trees.base(), [
            "timeout", "-s", "KILL", "20", sandbox.inside(qemu), *_BARE,
            "-machine", _MACHINE, "-accel", "kvm", "-cpu", "host", "-m", "512",
            "-kernel", sandbox.inside(kernel.image), "-append", "console=ttyS0 panic=-1",
            "-serial", f"file:{sandbox.inside(console)}"], binds={KVM: KVM}),
            stdin=subprocess.DEVNULL, capture_output=True, check=False)

    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    folder = cache.refresh(cache.root() / "kvm-probe", boot, probe)
    # Given no root disk, a kernel that has run all the way says so.
    return b"Unable to mount root" in (folder / "console").read_bytes()


def nic(options: Options, node: int, attachment: str) -> list[str]:
    """Return the NIC's arguments. The attachment is the properties that plug its port in."""
    if options.nics[node] == "rxe":
        # Without offloads, frames on the wire are whole and carry their checksums.
        device = ["virtio-net-pci", "romfile=", "csum=off", "guest_csum=off"]
        device += ["iommu_platform=on"] if options.iommu else []
    else:
        device = ["roce-nic"]
        device += ["jitter=on", f"seed={(options.seed + node) % 2**32}"] if options.jitter else []
        device += [] if options.busy_poll else ["busy-poll=off"]
        device += ["slow-peer=on"] if "rxe" in options.nics else []
        device += live.line_properties(options.fabric, node) if options.fabric else []
    device += ["id=nic", "bus=bay", f"mac={topology.mac(node)}", attachment]
    return ["-device", "pcie-root-port,id=bay,chassis=1", "-device", ",".join(filter(None, device))]


def _folder(tag: str, path: Path, function: int) -> list[str]:
    return ["-fsdev", f"local,id={tag},path={path},security_model=none,multidevs=remap", "-device",
            f"virtio-9p-pci,fsdev={tag},mount_tag={tag},{_PERSISTENT},addr=0.{function}"]


def arguments(options: Options, node: int, kernel: Kernel, disks: Sequence[Path], kvm: bool,
              agent_fd: int, initramfs_fd: int, port: Sequence[str],
              mounts: Sequence[shares.Mount]) -> list[str]:
    """Return QEMU's arguments. The lab's own hold no path of the user's, so none needs escaping."""
    disks = [*disks, *kernel.disks]
    append = _KERNEL_ARGUMENTS + (["intel_iommu=on", "iommu.strict=1"] if options.iommu else [])
    # On a busy host, one of several emulated CPUs can miss a timer interrupt. A one-shot timer
    # is then never set again, and the guest hangs; a periodic one carries on.
    append += ["nohz=off", "highres=off"] if options.cpus > 1 and not kvm else []
    # nvme-rdma maps 16-byte buffers, which DMA debugging wants in cache lines of their own.
    append += ["slab_debug=U,kmalloc-16"] if "DMA_API_DEBUG" in kernel.config else []
    append += [f"ROCE_DISKS={len(disks)}", *filter(None, [options.kernel_arguments])]
    line = [*_BARE, "-name", f"node{node},debug-threads=on",
            "-machine", _MACHINE + (",kernel-irqchip=split" if kvm and options.iommu else ""),
            "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
            *(["-accel", "kvm", "-cpu", "host"] if kvm else ["-accel", "tcg", "-cpu", "Nehalem"]),
            "-smp", str(options.cpus), "-m", str(options.memory),
            "-kernel", str(sandbox.inside(kernel.image)),
            "-initrd", f"/proc/self/fd/{initramfs_fd}",
            "-append", " ".join(append), "-serial", f"file:{RUN}/console{node}",
            "-qmp", f"unix:{RUN}/qmp{node},server=on,wait=off"]
    # At a wake-up from S3, QEMU would load an unpacked kernel again, over the running one.
    with kernel.image.open("rb") as image:
        line += ["-global", "ICH9-LPC.disable_s3=1"] if image.read(4) == b"\x7fELF" else []
    if options.iommu:
        line += ["-device", "intel-iommu,intremap=on"]
    for index, disk in enumerate(map(sandbox.inside, disks)):
        line += ["-drive", f"id=root{index},if=none,format=raw,readonly=on,file={disk}",
                 "-device", f"virtio-blk-pci,drive=root{index}"]
    line += [*port, "-device", "pcie-root-port,id=hostio,chassis=2,hotplug=off",
             *_folder("host", shares.CURRENT, 0),
             "-chardev", f"socket,id=agent,fd={agent_fd}",
             "-device", f"virtio-serial-pci,max_ports=2,{_PERSISTENT},addr=0.1",
             "-device", "virtserialport,chardev=agent"]
    if len(mounts) > 1:
        line += _folder("shares", shares.OTHERS, 2)
    for pattern in [*options.trace, *(explain.EVENTS if options.explain else ())]:
        line += ["-trace", pattern]
    return [*line, *options.qemu_arguments]
