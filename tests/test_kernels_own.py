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

from cluster import ROCE_LAB, SECONDS
from roce_lab import builds, cache, kernels, own_kernel, sandbox

SETTINGS = "include/config/auto.conf"
HEADER = "drivers/roce_nic/compat/probed.h"


def on_host(path):
    return cache.root() / path.relative_to(sandbox.CACHE)


def rewrite(path, text):
    """Replace a file, which may be a link to one of the cache's."""
    path.unlink(missing_ok=True)
    path.write_text(text)


@pytest.fixture
def build():
    """A finished build. Its path is the same each time, so that the cache gains one entry."""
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


def test_a_probe_never_takes_an_error_for_an_answer(probes, build):
    path = build / "source/include/linux/aer.h"
    rewrite(path, path.read_text().replace("struct pci_dev;", "struct pci_dev oops(;"))
    done = probes.make(kernels.chosen(str(build)))
    assert done.returncode and "an error outside the probes" in done.stdout, done.stdout
    assert not (probes.folder / HEADER).exists()
