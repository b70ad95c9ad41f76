# SPDX-License-Identifier: GPL-2.0-only
"""The Debian packages: installed by dpkg and DKMS at host speed, then booted, then removed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from lib.cluster import Lab
from roce_dev import deb
from roce_dev.listing import project_files
from roce_lab.artifacts import checkout, disks, extras, sources
from roce_lab.guests import contents
from roce_lab.host import cache, sandbox, trees
from roce_lab.host.processes import scratch_folder

SECONDS = 1800  # these compile the driver
VERSION = (cache.CHECKOUT / "VERSION").read_text().strip()
NAMES = "roce-lab roce-nic-dkms roce-nic-provider"
PROVIDERS = "/usr/lib/x86_64-linux-gnu/libibverbs"
PROVIDER = f"{PROVIDERS}/libroce_nic-rdmav34.so"
PLUGINS = """from roce_lab import Lab; from importlib import metadata
print(*(each.module for each in metadata.entry_points(group="pytest11")))"""
# dpkg's own records, and the key that DKMS makes once to sign all modules.
NOT_OURS = re.compile(r"var/(log/|cache/|lib/dpkg/(?!info/)|lib/dkms/mok\.)")


def finish(line, **how):
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=SECONDS, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def in_tree(tree, folder, script, **how):
    return finish(sandbox.command(tree, ["sh", "-ec", script], cwd=Path("/mnt"),
                                  binds={Path("/mnt"): folder}, **how))


def paths(tree):
    return set(finish(["find", "usr", "boot", "etc", "var"], cwd=tree).splitlines())


def copy_tree(original, copy):
    """dpkg replaces the files in /usr and /boot, but changes the others in place."""
    copy.mkdir()
    finish(["cp", "-al", original / "usr", original / "boot", copy])
    finish(["cp", "-a", original / "etc", original / "var", copy])


def clean_system():
    return trees.layer("dependencies", ["bubblewrap", "dkms", "mmdebstrap", "uidmap"])


def build_and_install(folder):
    for old in ("packages", "root"):
        shutil.rmtree(folder / old, ignore_errors=True)
    deb.build(folder / "packages")
    copy_tree(clean_system(), folder / "root")
    in_tree(folder / "root", folder / "packages", "dpkg --force-unsafe-io --install *.deb",
            writable=True)
    disks.pack_layer(folder / "root", folder)


@pytest.fixture(scope="module")
def built():
    """The packages and a Debian 13 system that has them, made anew when a file has changed."""
    packed = [name for name in project_files() if not name.startswith(("tests/", "."))]
    unseen = [str(clean_system()), str(deb.tools()), Path(__file__).read_bytes(),
              (cache.CHECKOUT / ".gitignore").read_bytes(),
              *(oct((cache.CHECKOUT / name).stat().st_mode) for name in packed)]
    return checkout.built("packaged-system", packed, build_and_install, cache.digest(unseen))


@pytest.fixture(scope="module")
def packages(built):
    """The folder that holds them."""
    return built / "packages"


@pytest.fixture(scope="module")
def system(built, packages):
    """That system's disk, and a copy of its tree after the packages' removal."""
    with scratch_folder(cache.root()) as folder:
        tree = folder / "root"
        copy_tree(built / "root", tree)
        # As root, Python may write bytecode beside the lab.
        version = in_tree(tree, packages, "roce-lab --version", writable=True)
        plugins = in_tree(tree, packages, f"python3 -c '{PLUGINS}'", writable=True)
        in_tree(tree, packages, f"dpkg --remove {NAMES}", writable=True)
        yield SimpleNamespace(disk=built / "root.img", tree=tree, version=version, plugins=plugins)


@pytest.fixture(scope="module")
def guest(system):
    """That disk, booted without the lab's driver and provider, after udev's boot-time pass."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extras.Extras, "disks", lambda _: [disks.whole(trees.base()), system.disk])
        patch.setattr(contents, "_driver_files", lambda *_: {})
        lab = Lab("--nodes", "1", "--no-driver").__enter__()
    try:
        # The lab preloads the RDMA core, which an ordinary system does not.
        lab[0].run("rmmod $(grep -oE '^(ib|iw|rdma)_[a-z]+' /proc/modules)")
        lab[0].run("/usr/lib/systemd/systemd-udevd --daemon >/dev/null 2>&1 && "
                   "udevadm trigger --action=add --subsystem-match=pci && udevadm settle")
        yield lab[0]
    finally:
        lab.close()


def complaint_with(guest, replacement):
    """Return all that ibv_devices has to say when a command has replaced the provider."""
    guest.run(f"mv {PROVIDER} /tmp/provider")
    try:
        guest.run(replacement)
        done = guest.run("ibv_devices")
    finally:
        guest.run(f"rm -f {PROVIDERS}/libroce_nic-*; mv /tmp/provider {PROVIDER}")
    assert len(done.stdout.splitlines()) == 2, "only the table's heading"
    (line,) = done.stderr.splitlines()
    return line


def test_there_are_three_packages_of_the_projects_version(packages, system):
    assert sorted(path.name.split("_")[:2] for path in packages.iterdir()) == [
        [name, VERSION] for name in NAMES.split()]
    assert system.version.split() == ["roce-lab", VERSION]


def test_the_systems_python_finds_the_api_and_the_plugin(system):
    assert "roce_lab.pytest_plugin" in system.plugins.split()


def test_udev_loads_the_module_and_the_device_works(guest):
    assert "/updates/dkms/" in guest.run("modinfo -n roce_nic").stdout
    done = guest.run("ibv_devinfo")
    assert "hca_id:" in done.stdout and "Ethernet" in done.stdout and not done.stderr
    # rdma_cm's modules load on demand.
    guest.run("roce-port-up")
    server = guest.start("rping -s -C 3")
    guest.wait_for_rdma_cm()
    assert guest.run(f"rping -c -a {guest.address} -C 3 -V -v").stdout.count("ping data") == 3
    server.wait()


def test_a_provider_named_for_another_libibverbs_is_reported(guest):
    line = complaint_with(guest, f"cp /tmp/provider {PROVIDER.replace('34', '57')}")
    assert "couldn't load driver" in line and f"{PROVIDER}: cannot open" in line


def test_a_provider_linked_to_another_private_abi_is_reported(guest):
    line = complaint_with(
        guest, f"sed s/IBVERBS_PRIVATE_34/IBVERBS_PRIVATE_57/g /tmp/provider >{PROVIDER}")
    assert "libroce_nic" in line and "version `IBVERBS_PRIVATE_57' not found" in line


def test_a_provider_for_another_module_is_reported(guest):
    folder = Path(guest.run("pwd").stdout.strip())
    checkout.mirror(checkout.sources(["providers", "include"]), folder)
    in_tree(trees.base(), folder, f"""
        sed -i 's/\\(define RNIC_UVERBS_ABI_VERSION\\).*/\\1 99/' include/uapi/rdma/roce_nic-abi.h
        make -C providers/roce_nic CFLAGS=-O0 RDMA_CORE={sandbox.inside(sources.rdma_core())}""")
    line = complaint_with(guest, f"cp providers/roce_nic/build/*.so {PROVIDERS}")
    assert re.search(r"roce_nic does not support the kernel ABI of \d \(supports 99 to 99\)", line)


@pytest.mark.parametrize("release, accepted", [("44.0-2", False), ("55.0-1", False),
                                               ("56.9-1", True), ("57.0~rc1-1", False)])
def test_the_provider_depends_on_one_release_of_libibverbs(packages, release, accepted):
    unmet = in_tree(trees.base(), packages, f"""
        sed '/^Package: libibverbs1$/,/^$/s/^Version: .*/Version: {release}/' \
            /var/lib/dpkg/status >/tmp/status
        dpkg-checkbuilddeps --admindir=/tmp -I -d "$(dpkg-deb -f roce-nic-provider_* Depends)" \
            /src/debian/control 2>&1 || true""")
    assert unmet == "" if accepted else "dependencies: libibverbs1" in unmet


def test_removal_leaves_nothing(system):
    changed = paths(system.tree) ^ paths(clean_system())
    assert not [name for name in changed if not NOT_OURS.match(name)]
    (aliases,) = system.tree.glob("usr/lib/modules/*/modules.alias")
    assert "roce_nic" not in aliases.read_text()
    assert "roce-" not in (system.tree / "var/lib/dpkg/status").read_text()


@pytest.fixture
def unpacked(packages, tmp_path):
    """The lab's package in tmp_path, and the words that put a command where it can be used.

    The lab is mounted read-only in the checkout's place, where the cache has its builds already.
    """
    finish(["dpkg-deb", "-x", *packages.glob("roce-lab_*"), tmp_path])
    files = (tmp_path / "usr/share/roce-lab").rename(tmp_path / "files")
    (tmp_path / "usr/share/roce-lab").symlink_to(cache.CHECKOUT)
    return ["bwrap", "--dev-bind", "/", "/", "--ro-bind", files, cache.CHECKOUT]


def test_the_packaged_lab_runs_read_only_through_a_link(unpacked, tmp_path):
    assert "hca_id:" in finish([*unpacked, "usr/bin/roce-lab", "run", "--nodes", "1", "--",
                                "ibv_devinfo"], cwd=tmp_path)


def test_the_example_project_passes_with_the_packaged_lab(unpacked, tmp_path):
    project = shutil.copytree(tmp_path / "files/examples/pytest", tmp_path / "my project")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    # With -S, these stand in for all of the system's packages.
    env["PYTHONPATH"] = os.pathsep.join([str(Path(pytest.__file__).parents[1]),
                                         str(tmp_path / "usr/lib/python3/dist-packages")])
    output = finish([*unpacked, sys.executable, "-S", "-m", "pytest"], cwd=project, env=env)
    assert re.search(r"= 4 passed in", output), output
