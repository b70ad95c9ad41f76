# SPDX-License-Identifier: GPL-2.0-only
"""--kernel PATH, and the probes by which the driver finds out what a kernel has.

To build a kernel takes too long, so Debian 12's is laid out as `make O=` leaves one.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from lib.cluster import ROCE_LAB, SECONDS, Lab
from lib.traffic import exchange
from roce_lab.artifacts import builds, kernels, own_kernel
from roce_lab.host import cache, sandbox, trees

SETTINGS = "include/config/auto.conf"
HEADER = "drivers/roce_nic/compat/probed.h"


def on_host(path):
    return cache.root() / path.relative_to(sandbox.CACHE)


def rewrite(path, text):
    """Replace a file, which may be a link to one of the cache's."""
    path.unlink(missing_ok=True)
    path.write_text(text)


def add_modules(folder, names):
    installed = kernels.oldest().modules
    order = (folder / "modules.order").read_text()
    for line in (installed / "modules.dep").read_text().splitlines():
        paths = line.replace(":", "").replace("kernel/", "").split()
        for path in paths if Path(paths[0]).stem in names else []:
            if not (folder / path).exists():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                os.link(installed / "kernel" / path, folder / path)
                order += f"{path}\n"
    rewrite(folder / "modules.order", order)


@pytest.fixture
def build():
    """A finished build. Its path is the same each time, so that the driver's objects are kept."""
    kernel = kernels.oldest()
    top = cache.place("test-kernel", [str(cache.CHECKOUT)])
    shutil.rmtree(top, ignore_errors=True)
    folder = top / "my build"
    for original, copy in ((kernel.headers, top / "my source"), (kernel.output, folder)):
        shutil.copytree(on_host(original), copy,
                        copy_function=lambda old, new: os.link(os.path.realpath(old), new))
    (folder / "source").symlink_to(top / "my source")
    (folder / own_kernel.IMAGE).parent.mkdir()
    os.link(kernel.disks[0].with_name("vmlinuz"), folder / own_kernel.IMAGE)
    for name in ("modules.builtin", "modules.builtin.modinfo"):
        os.link(kernel.modules / name, folder / name)
    (folder / "modules.order").touch()
    yield folder
    shutil.rmtree(top)


def refusal(*words):
    done = subprocess.run([ROCE_LAB, "run", *words, "--", "true"], capture_output=True, text=True,
                          timeout=SECONDS)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def test_it_boots_as_it_was_last_built(build, capfd):
    add_modules(build, {"crc32c_generic", "virtio_pci", "virtio_blk", "virtio_console", "erofs",
                        "overlay", "9pnet_virtio", "9p", "rdma_ucm", "veth"})
    builds.modules(kernels.chosen(str(build)))
    capfd.readouterr()
    builds.modules(kernels.chosen(str(build)))
    assert capfd.readouterr().err == ""

    add_modules(build, {"dummy"})
    order = build / "modules.order"
    rewrite(order, order.read_text().replace("drivers/net/veth.ko\n", ""))
    with Lab("--kernel", build) as lab:
        assert "building the driver" in capfd.readouterr().err
        assert lab[0].run("uname -r").stdout.strip() == kernels.oldest().modules.name
        lab[0].run("modprobe dummy")
        assert "not found" in lab[0].run("modprobe veth", check=False).stderr
        exchange(lab, sizes=[100])
    assert "needs a kernel with CONFIG_VIRTIO_NET and CONFIG_RDMA_RXE" in refusal(
        "--kernel", build, "--nic", "rxe")


def test_what_is_no_build_is_refused(tmp_path):
    assert "is not stock, debug, oldest, newest or the folder" in refusal("--kernel", "latest")
    assert f"{tmp_path}/{SETTINGS} is missing" in refusal("--kernel", tmp_path)


def test_an_unfinished_build_is_refused(tmp_path):
    (tmp_path / SETTINGS).parent.mkdir(parents=True)
    shutil.copy(on_host(kernels.oldest().output) / SETTINGS, tmp_path / SETTINGS)
    (tmp_path / "source").symlink_to("moved")
    assert f"{tmp_path}/moved, which holds no kernel's source" in refusal("--kernel", tmp_path)

    (tmp_path / "source").unlink()
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/Makefile.build").touch()
    (tmp_path / "modules.order").write_text("../9p.o\n")
    assert "names ../9p.ko, outside the folder" in refusal("--kernel", tmp_path)
    (tmp_path / "modules.order").write_text("")
    assert f"{tmp_path}/{own_kernel.IMAGE} is missing" in refusal("--kernel", tmp_path)


def test_all_that_a_configuration_lacks_is_named(tmp_path):
    text = (on_host(kernels.oldest().output) / SETTINGS).read_text()
    text = text.replace("CONFIG_EROFS_FS=m\n", "CONFIG_MODULE_SIG_FORCE=y\n")
    (tmp_path / SETTINGS).parent.mkdir(parents=True)
    (tmp_path / SETTINGS).write_text(text.replace("CONFIG_UNIX=y", "CONFIG_UNIX=m"))
    assert [line.strip() for line in refusal("--kernel", tmp_path).splitlines()[1:]] == [
        "CONFIG_UNIX=y", "CONFIG_EROFS_FS=y or =m",
        "CONFIG_MODULE_SIG_FORCE off (the lab does not sign modules)"]


@pytest.mark.parametrize("lines, package, settings", [
    ("CONFIG_CLANG_VERSION=180108 CONFIG_LD_IS_LLD=y", "lld-18", ["LLVM=-18"]),
    ("CONFIG_CLANG_VERSION=140006 CONFIG_AS_IS_GNU=y", "clang-19", ["CC=clang-19", "LLVM_IAS=0"]),
], ids=["llvm", "another-clang-with-binutils"])
def test_a_kernel_from_clang_gets_clang(build, monkeypatch, lines, package, settings):
    """test_kernels_tree.py builds and boots one, in `make soak`."""
    text = (build / SETTINGS).read_text().replace("CONFIG_CC_IS_GCC=y", "CONFIG_CC_IS_CLANG=y")
    rewrite(build / SETTINGS, "\n".join([text.replace("CONFIG_AS_IS_GNU=y", ""), *lines.split()]))
    monkeypatch.setattr(trees, "layer", lambda name, packages: packages)
    packages, given = kernels.toolchain(own_kernel.read(build).config)
    assert package in packages and given == settings


class Probes:
    """Builds the least of the driver that needs the probes."""

    def __init__(self, folder):
        self.folder = folder

    def make(self, kernel):
        line = builds.kbuild(kernel, self.folder, [])
        return subprocess.run([*line[:-1], "drivers/roce_nic/rdma/table.o"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=SECONDS)

    def answer(self, name):
        return f"#define {name} 1\n" in (self.folder / HEADER).read_text()


@pytest.fixture
def probes():
    with tempfile.TemporaryDirectory(prefix="probes-", dir=cache.root()) as folder:
        yield Probes(Path(folder))


def test_probes_are_kept_until_the_kernel_changes(probes):
    for kernel, probed, has in ((kernels.oldest(), True, False), (kernels.oldest(), False, False),
                                (kernels.stock(), True, True)):
        done = probes.make(kernel)
        assert done.returncode == 0 and ("PROBE" in done.stdout) == probed, done.stdout
        assert probes.answer("HAVE_ETHTOOL_PUTS") == has


@pytest.mark.parametrize("header, old, new, complaint", [
    ("linux/aer.h", "struct pci_dev;", "struct pci_dev oops(;", "an error outside the probes"),
    ("linux/ethtool.h", "(*get_rxfh)(", "(*get_rxfh)(int, ", "RXFH_PARAM has no answer"),
], ids=["broken-header", "unknown-form"])
def test_a_probe_never_takes_an_error_for_an_answer(probes, build, header, old, new, complaint):
    path = build / "source/include" / header
    rewrite(path, path.read_text().replace(old, new))
    done = probes.make(kernels.chosen(str(build)))
    assert done.returncode and complaint in done.stdout, done.stdout
    assert not (probes.folder / HEADER).exists()
