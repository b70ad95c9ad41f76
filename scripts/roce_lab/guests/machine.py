# SPDX-License-Identifier: GPL-2.0-only
"""The QEMU command line of one node."""

import datetime
import hashlib
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from ..artifacts import kernels, qemu, stock_qemu
from ..artifacts.algorithm import Algorithm
from ..artifacts.kernels import Kernel
from ..base.report import say
from ..fabric import addresses, live
from ..fabric.values import MBPS
from ..host import cache, cgroups, sandbox, trees
from . import clock, explain, layout, shares
from .options import MAX_NODES, Options
from .timing import Timing

RUN = Path("/run/lab")    # the cluster's own folder, as QEMU and the relay see it
ALGORITHM = "algorithm-"    # starts the name in RUN of a user's congestion control
KVM = Path("/dev/kvm")
# The devices that save what is open in the current folder, and in the others.
SHARE_STATES = ("/machine/peripheral/host-state", "/machine/peripheral/shares-state")

_BARE = ["-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"]
_FIRMWARE = ["-L", "/usr/share/seabios", "-L", "/usr/share/qemu"]
# An HPET would take over the interrupt of the clock, whose alarm ends a suspend.
_LACKS = "sata=off,smbus=off,i8042=off,smm=off,hpet=off"
# Only behind a root port can a virtio device keep its state through suspend to RAM.
_PERSISTENT = "bus=hostio,multifunction=on,x-pcie-pm-no-soft-reset=on"
# Its bare name would also match the link to it in each earlier device.
CLOCK = "clock=/machine/peripheral/clock"
_KERNEL_ARGUMENTS = [
    # Warnings reach the console; an oops ends the guest rather than leave it half alive.
    "console=ttyS0", "loglevel=5", "oops=panic", "panic=-1",
    # A busy host is not a guest's bug.
    "nowatchdog", "no_timer_check", "tsc=reliable", "rcupdate.rcu_cpu_stall_timeout=300",
    # What costs an emulated CPU much, and protects nothing in a lab.
    "mitigations=off", "nokaslr", "init_on_alloc=0", "randomize_kstack_offset=off", "audit=0",
    "cryptomgr.notests", "lsm=capability",
    # As under systemd. A bond0 that the module makes would be in the way of the user's own.
    "bonding.max_bonds=0",
]


def program(options: Options) -> tuple[Path, Mapping[Path, Path]]:
    """Return a lab's QEMU as a sandbox names it, and the read-only binds that it needs there."""
    if not options.qemu:
        return sandbox.inside(qemu.binary()), {}
    chosen = stock_qemu.chosen(options.qemu)
    return chosen.program, chosen.readonly


def _board(options: Options) -> list[str]:
    # Saved labs need a fixed version.
    return ([*_BARE, "-machine", f"q35,{_LACKS}"] if options.qemu else
            [*_BARE, *_FIRMWARE, "-machine", f"pc-q35-10.0,{_LACKS}"])


def kvm_works(options: Options) -> bool:
    """Return whether a guest really starts under KVM: /dev/kvm can open and yet not work."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if not flags & {"vmx", "svm"} or not os.access(KVM, os.R_OK | os.W_OK):
        return False

    (emulator, readonly), kernel = program(options), kernels.stock()

    def probe(folder: Path) -> None:
        say("checking whether KVM works")
        console = folder / "console"
        console.write_bytes(b"")
        subprocess.run(sandbox.command(trees.base(), [
            "timeout", "-s", "KILL", "20", emulator, *_board(options),
            "-accel", "kvm", "-cpu", "host", "-m", "512",
            "-kernel", sandbox.inside(kernel.image), "-append", "console=ttyS0 panic=-1",
            "-serial", f"file:{sandbox.inside(console)}"], binds={KVM: KVM}, readonly=readonly),
            stdin=subprocess.DEVNULL, capture_output=True, check=False)

    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    folder = cache.refresh(cache.root() / "kvm-probe", boot + options.qemu, probe)
    # Given no root disk, a kernel that has run all the way says so.
    return b"Unable to mount root" in (folder / "console").read_bytes()


def processor() -> str:
    """Return the model of the host's processor, which a saved guest depends on."""
    with open("/proc/cpuinfo") as lines:
        return next((line.partition(":")[2].strip() for line in lines
                     if line.startswith("model name")), "")


def inherited(fd: int) -> str:
    """Return the path by which a child opens a file whose descriptor it is given."""
    return f"/proc/self/fd/{fd}"


def disk_name(index: int) -> str:
    """Return the name in RUN of one of the disks that make up the guests' root."""
    return f"disk{index}"


def initramfs_name(nic: str) -> str:
    """Return the name in RUN of the initramfs for nodes with this NIC."""
    return f"initramfs-{nic}"


def algorithm(options: Options, node: int, interface: layout.Interface) -> Algorithm | None:
    """Return the user's own congestion control, if a port has one."""
    if not options.fabric or options.nics[node] != "roce_nic":
        return None
    chosen = options.fabric.hosts[node][interface.number].nic.get("cc")
    return chosen if isinstance(chosen, Algorithm) else None


def algorithm_name(source: Algorithm) -> str:
    """Return the name in RUN of its shared object."""
    return ALGORITHM + hashlib.sha256(source.text.encode()).hexdigest()[:16]


def _model(options: Options, nic: str, interface: layout.Interface) -> list[str]:
    place = [f"id={layout.card_id(interface.card, interface.port)}",
             f"bus={layout.bay_id(interface.card)}",
             *[f"addr=0.{interface.port}", "multifunction=on"] * (options.ports > 1)]
    if nic == "roce_nic":
        return ["roce-nic", *place, *[f"ports={options.ports}"] * (options.ports > 1),
                *[f"vfs={options.vfs}"] * bool(options.vfs)]
    # Without offloads, frames on the wire are whole and carry their checksums.
    # With announcements, but no rounds of them, a resumed device crashes QEMU at its next reset.
    return ["virtio-net-pci", *place, "romfile=", "csum=off", "guest_csum=off",
            "guest_announce=off", *["iommu_platform=on"] * options.iommu]


def bare_cards(options: Options, nic: str) -> list[str]:
    """Return the arguments for the cards, with only the properties that a booting kernel sees."""
    return [word for interface in layout.interfaces(options)
            for word in ("-device", ",".join(_model(options, nic, interface)))]


def has_spare_cpus(options: Options, host_cpus: float) -> bool:
    """Return whether the thread of each port, and a switch, can have a CPU besides the guests'."""
    threads = len(options.nics) * (options.cpus + options.cards * options.ports)
    return not (options.qemu or options.virtual) and threads + bool(options.fabric) <= host_cpus


def function(options: Options, node: int, interface: layout.Interface, attachment: str) -> str:
    """Return a port's PCI function as -device takes it. The attachment's properties plug it in."""
    device = _model(options, options.nics[node], interface)
    if options.nics[node] == "roce_nic":
        seed = (options.seed + node + MAX_NODES * interface.number) % 2**32
        device += ["jitter=on", f"seed={seed}"] if options.jitter else []
        device += [] if options.busy_poll else ["busy-poll=off"]
        device += ["spare-cpu=on"] * has_spare_cpus(options, cgroups.usable_cpus())
        device += ["slow-peer=on"] if "rxe" in options.nics else []
        if options.fabric:
            device += live.line_properties(options.fabric, node, interface.number)
        elif options.virtual:
            device += live.cable_properties(options.virtual.line)
        device += [CLOCK] * bool(options.virtual)
        if own := algorithm(options, node, interface):
            device.append(f"algorithm={RUN / algorithm_name(own)}")
    return ",".join(filter(None, [*device, f"mac={addresses.mac(node, interface.number)}",
                                  attachment]))


def _bay(options: Options, card: int) -> str:
    port = f"pcie-root-port,id={layout.bay_id(card)},chassis=1"
    # QEMU aborts if a vfio-user device is unplugged.
    port += ",hotplug=off" * bool(options.qemu)
    if layout.has_fixed_slots(options):
        port += (f",slot={card},bus={layout.root_bus_id(layout.root_bus(options, card))},"
                 f"addr={layout.bay_address(card)}")
    # The firmware does not count the BARs of VFs, which take less than 16 MiB each.
    reserve = 16 * options.ports << (options.vfs - 1).bit_length()
    return port + f",pref64-reserve={reserve}M" * bool(options.vfs)


def _bays(options: Options) -> list[str]:
    cards = range(options.cards)
    # Linux finds the last host bridge first, and names devices in the order that it finds them.
    bridges = {layout.root_bus(options, card): layout.numa_node(options, card)
               for card in reversed(cards)}
    devices = [f"pxb-pcie,id={layout.root_bus_id(bus)},bus=pcie.0,bus_nr={bus},numa_node={node}"
               for bus, node in bridges.items() if bus]
    devices += [_bay(options, card) for card in cards]
    return [word for device in devices for word in ("-device", device)]


def _cpus_and_memory(options: Options) -> list[str]:
    count, size = options.numa, options.memory
    line = ["-smp", f"{options.cpus}" + f",sockets={count}" * (count > 1), "-m", str(size)]
    # A card's server maps the guest's memory.
    backend = "memory-backend-memfd,share=on" if options.qemu else "memory-backend-ram"
    if count == 1:
        return line + ["-object", f"{backend},id=ram,size={size}M",
                       "-machine", "memory-backend=ram"] * bool(options.qemu)
    # KVM maps a node with huge pages only if it starts at a multiple of 2 MiB.
    share = size // count // 2 * 2
    for node, own in enumerate([*[share] * (count - 1), size - share * (count - 1)]):
        line += ["-object", f"{backend},id=ram{node},size={own}M",
                 "-numa", f"node,nodeid={node},memdev=ram{node}",
                 "-numa", f"cpu,node-id={node},socket-id={node}"]
    return line


def _folder(tag: str, path: Path, number: int) -> list[str]:
    return ["-fsdev", f"local,id={tag},path={path},security_model=none,multidevs=remap", "-device",
            f"virtio-9p-pci,id={tag},fsdev={tag},mount_tag={tag},{_PERSISTENT},addr=0.{number}"]


def _kernel_line(options: Options, kernel: Kernel, disks: int, kvm: bool) -> str:
    words = _KERNEL_ARGUMENTS + (["intel_iommu=on", "iommu.strict=1"] if options.iommu else [])
    # On a busy host, one of several emulated CPUs can miss a timer interrupt. A one-shot timer
    # is then never set again, and the guest hangs; a periodic one carries on.
    words += ["nohz=off", "highres=off"] * (options.cpus > 1 and not (kvm or options.virtual))
    # nvme-rdma maps 16-byte buffers, which DMA debugging wants in cache lines of their own.
    words += ["slab_debug=U,kmalloc-16"] if "DMA_API_DEBUG" in kernel.config else []
    return " ".join([*words, f"ROCE_DISKS={disks}", *filter(None, [options.kernel_arguments])])


def _counting(timing: Timing) -> list[str]:
    """Return what puts a machine into virtual time, as far as its guest can tell."""
    date = datetime.datetime.fromtimestamp(clock.EPOCH, datetime.UTC)
    return ["-icount", f"shift={timing.instruction.bit_length() - 1},sleep=off",
            "-rtc", f"clock=vm,base={date:%Y-%m-%dT%H:%M:%S}", "-seed", "1",
            "-global", "virtio-pci.ioeventfd=off", "-device", "roce-clock,id=clock"]


def hardware(options: Options, kernel: Kernel, disks: int, kvm: bool) -> list[str]:
    """Return the machine but for its cards. No path is the user's, so none needs escaping."""
    line = [*_board(options), *["-machine", "kernel-irqchip=split"] * (kvm and options.iommu),
            "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
            # A resumed QEMU would send frames of its own, to announce the NIC's address.
            "-global", "migration.announce-rounds=0",
            *(["-accel", "kvm", "-cpu", "host"] if kvm else ["-accel", "tcg", "-cpu", "Nehalem"]),
            *_cpus_and_memory(options), "-kernel", f"{RUN}/kernel",
            "-append", _kernel_line(options, kernel, disks, kvm), "-serial", "chardev:console"]
    line += _counting(options.virtual) if options.virtual else []
    # At a wake-up from S3, QEMU would load an unpacked kernel again, over the running one.
    # A machine in S3 also stops its clock, and would stop a shared one for good.
    with kernel.image.open("rb") as image:
        if image.read(4) == b"\x7fELF" or options.virtual:
            line += ["-global", "ICH9-LPC.disable_s3=1"]
    if options.iommu:
        line += ["-device", "intel-iommu,intremap=on" + ",caching-mode=on" * bool(options.qemu)]
    for name in map(disk_name, range(disks)):
        line += ["-drive", f"id={name},if=none,format=raw,readonly=on,file={RUN}/{name}",
                 "-device", f"virtio-blk-pci,drive={name}"]
    line += [*_bays(options),
             "-device", "pcie-root-port,id=hostio,bus=pcie.0,chassis=2,hotplug=off",
             *_folder("host", shares.CURRENT, 0),
             "-device", f"virtio-serial-pci,max_ports=2,{_PERSISTENT},addr=0.1",
             "-device", "virtserialport,chardev=agent", *_folder("shares", shares.OTHERS, 2)]
    if not options.qemu:
        line += ["-device", "9p-migration,id=host-state,share=host",
                 "-device", "9p-migration,id=shares-state,share=shares",
                 "-name", "debug-threads=on"]
    return line


def agent_end(options: Options, fd: int, node: int, clock_file: str = clock.FILE) -> list[str]:
    """Return the host's end of the agent's port. In virtual time the clock has it."""
    if not (timing := options.virtual):
        return ["-chardev", f"socket,id=agent,fd={fd}"]
    properties = {"file": RUN / clock_file, "node": node, "host-fd": fd,
                  "doorbell": timing.doorbell, "pcie-rtt": timing.pcie_rtt,
                  "pcie-speed": timing.pcie_rate // MBPS, "packet": timing.packet}
    return [word for name, value in properties.items()
            for word in ("-global", f"roce-clock.{name}={value}")]


def ends(name: str, nic: str, monitor_fd: int) -> list[str]:
    """Return the host's other ends of a machine, which differ from one QEMU to the next."""
    return ["-name", name, "-initrd", f"{RUN}/{initramfs_name(nic)}",
            "-chardev", f"file,id=console,append=on,path={RUN}/console-{name}",
            "-chardev", f"socket,id=qmp,fd={monitor_fd},server=on,wait=off",
            "-qmp", "chardev:qmp"]


def gdb_stub(listener_fd: int) -> list[str]:
    """Return the arguments for a debugger's port."""
    return ["-chardev", f"socket,id=gdb,fd={listener_fd},server=on,wait=off", "-gdb", "chardev:gdb"]


def additions(options: Options) -> list[str]:
    """Return what the user's options add to a node's QEMU."""
    patterns = [*options.trace,
                *(explain.EVENTS if options.explain and not options.qemu else ())]
    return [*(word for pattern in patterns for word in ("-trace", pattern)),
            *options.qemu_arguments]
