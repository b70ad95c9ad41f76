# SPDX-License-Identifier: GPL-2.0-only
"""The driver copied into Linux's source: other compilers and CPUs, built in and as a module.

The builds stay in the cache, so that a second run compiles little more than the driver.
"""

import re
import shutil
import subprocess

import pytest

from lib.cluster import Lab
from lib.traffic import exchange
from roce_lab.artifacts import kernels, own_kernel, sources
from roce_lab.host import cache, sandbox
from roce_lab.host.steps import JOBS

COPY = cache.SCRIPTS / "copy-to-linux"
DRIVER = "drivers/infiniband/hw/roce_nic"
GCC, CLANG = {}, {"CC_IS_CLANG": "y", "LD_IS_LLD": "y"}
NEEDED = "MODULES PCI PCI_MSI NET INET INFINIBAND INFINIBAND_USER_ACCESS WERROR"
OPTIONAL = "DCB HWMON FTRACE ENABLE_DEFAULT_TRACERS SMP"
# The lab's own list, the menus that it lies in, and what the guests' programs use.
BOOTABLE = " ".join([*own_kernel.BUILT_IN, *own_kernel.LOADABLE, """
    64BIT TTY SERIAL_8250 PRINTK BUG BLOCK BLK_DEV VIRTIO_MENU MISC_FILESYSTEMS NET_9P
    NETWORK_FILESYSTEMS POSIX_TIMERS HIGH_RES_TIMERS EPOLL EVENTFD FILE_LOCKING ADVISE_SYSCALLS
    TMPFS_XATTR HYPERVISOR_GUEST X86_PM_TIMER KERNEL_GZIP PCIEPORTBUS"""])
# What would otherwise be on, and costs time.
UNWANTED = "ETHERNET WIRELESS IPV6 VT INPUT EROFS_FS_ZIP ETHTOOL_NETLINK INET_DIAG KERNEL_XZ"


class Build:
    """tinyconfig and some options, in a copy of the source that has the driver."""

    def __init__(self, source, name, compiler, arch):
        self.source, self.folder = source, source.with_name(name)
        self.tree, self.settings = kernels.toolchain(compiler)
        self.settings += [f"ARCH={arch}", f"O={sandbox.inside(self.folder)}"]

    def run(self, *argv):
        done = subprocess.run(sandbox.command(self.tree, argv, cwd=sandbox.inside(self.source)),
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == 0, done.stdout[-8000:]
        return done.stdout

    def make(self, *goals):
        printed = self.run("make", "-sk", JOBS, *self.settings, *goals)
        assert not re.search("(?i)warning", printed), printed

    def configure(self, options, driver):
        wanted = {**dict.fromkeys(f"{NEEDED} {options}".split(), "y"), "ROCE_NIC": driver}
        self.make("tinyconfig")
        self.run("scripts/config", "--file", sandbox.inside(self.folder / ".config"),
                 *(word for name in UNWANTED.split() for word in ("--disable", name)),
                 *(word for item in wanted.items() for word in ("--set-val", *item)))
        self.make("olddefconfig")
        # Kconfig silently drops an option whose dependencies are not met.
        dropped = wanted.items() - own_kernel.read_config(self.folder / ".config").items()
        assert not dropped, dropped

    def link(self):
        self.make("bzImage", "modules")
        # Kbuild has linked to the source by its name in the sandbox.
        (self.folder / "source").unlink()
        (self.folder / "source").symlink_to(self.source)


@pytest.fixture
def source():
    original = sources.linux()
    folder = cache.entry(
        "linux-with-driver", [original.parent.name, str(cache.CHECKOUT)],
        lambda folder: subprocess.run(["cp", "-al", original, folder / "source"], check=True))
    with cache.locked(folder.name):
        subprocess.run([COPY, folder / "source"], check=True)
        yield folder / "source"
    # The copy is made of links to the original.
    assert "roce_nic" not in (original / "drivers/infiniband/Kconfig").read_text()


def test_the_copy_has_no_compat_code_and_is_listed_once(tmp_path):
    tree = tmp_path / "my linux"
    assert subprocess.run([COPY, tree], capture_output=True).returncode == 2
    lists = ["drivers/infiniband/Kconfig", "drivers/infiniband/hw/Makefile"]
    for folder in ("drivers/infiniband/hw", "include/uapi/rdma"):
        (tree / folder).mkdir(parents=True)
    for name in lists:
        shutil.copy(sources.linux() / name, tree / name)

    for _ in range(2):
        subprocess.run([COPY, tree], check=True)
    assert [(tree / name).read_text().count("roce_nic") for name in lists] == [1, 1]
    files = [path for path in (tree / DRIVER).rglob("*") if path.is_file()]
    assert len(files) > 50
    compat = re.compile(r"\bcompat\b|COMPAT_|HAVE_|LINUX_VERSION")
    assert not [path for path in files
                if compat.search(f"{path.relative_to(tree)} {path.read_text()}")]


@pytest.mark.soak
@pytest.mark.parametrize("compiler, arch, options, bits, order", [
    pytest.param(GCC, "i386", f"COMPILE_TEST {OPTIONAL}", 32, "little", id="gcc-i386"),
    pytest.param(CLANG, "arm64", OPTIONAL, 64, "little", id="clang-arm64"),
    pytest.param(CLANG, "powerpc", "PPC64 PPC_BOOK3S_64 CPU_BIG_ENDIAN PPC_POWERNV", 64, "big",
                 id="clang-ppc64"),
])
def test_it_compiles_without_a_warning(source, compiler, arch, options, bits, order):
    build = Build(source, arch, compiler, arch)
    build.configure(options, "m")
    build.make("prepare")
    build.make("W=1", f"{DRIVER}/roce_nic.o")

    module = build.folder / DRIVER / "roce_nic.o"
    header = module.read_bytes()
    assert (32 * header[4], {1: "little", 2: "big"}[header[5]]) == (bits, order)
    # A 32-bit kernel has no such helpers for 64-bit division, which only linking would show.
    undefined = build.run("readelf", "-sW", sandbox.inside(module))
    assert "UND auxiliary_device_init" in undefined
    assert not re.findall(r"UND __u?(?:div|mod)\w*di[34]", undefined)


@pytest.mark.soak
def test_a_kernel_from_clang_boots_with_it_built_in_and_with_the_labs_module(source):
    build = Build(source, "x86_64", CLANG, "x86_64")
    build.configure(BOOTABLE, "y")
    build.link()
    with Lab("--kernel", build.folder, "--no-driver") as lab:
        for node in lab.nodes:
            assert "roce_nic" not in node.run("cat /proc/modules").stdout
            node.run("roce-port-up")
        exchange(lab, sizes=[100])

    build.configure(BOOTABLE, "m")
    build.link()
    assert (build.folder / DRIVER / "roce_nic.ko").exists()
    with Lab("--kernel", build.folder) as lab:
        assert "clang version" in lab[0].run("cat /proc/version").stdout
        assert "clang version" in lab[0].run("grep -ao 'clang version' $ROCE_MODULE").stdout
        exchange(lab, sizes=[100])
