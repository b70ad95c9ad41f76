# SPDX-License-Identifier: GPL-2.0-only
"""The sets of packages that `--with` adds to the guests, each installed when first asked for."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import cache, sandbox, trees
from .report import LabError


@dataclass(frozen=True)
class PackageSet:
    """Debian packages, and what they need of a guest to work at once."""

    packages: str
    environment: Mapping[str, str] = field(default_factory=dict)
    ssh: bool = False
    documents: Sequence[str] = ()   # what to keep of /usr/share/doc


SETS = {
    "storage": PackageSet("fio nfs-kernel-server nvme-cli"),
    "hpc": PackageSet(
        "libfabric-bin libopenmpi-dev openmpi-bin openssh-client openssh-server python3-mpi4py "
        "ucx-utils",
        {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
         # Open MPI otherwise takes UCX only on Mellanox devices.
         "OMPI_MCA_opal_common_ucx_devices": "any",
         # This check reads a datagram's IP version from wc.sl, where only mlx5 puts it.
         "UCX_UD_VERBS_ETH_DGID_CHECK": "n"},
        ssh=True),
    "pyverbs": PackageSet("python3-pyverbs", documents=["/usr/share/doc/rdma-core/*"]),
    "lldpad": PackageSet("lldpad"),
}


def tree(names: Sequence[str], more: Sequence[str] = ()) -> Path:
    """Return the base tree with these sets, and any further packages, installed.

    Sets share a single layer, since each rewrites files such as /etc/passwd and ld.so.cache.
    """
    names = sorted(set(names))
    packages = {*more, *(each for name in names for each in SETS[name].packages.split())}
    return trees.layer("-".join(["with", *names]), sorted(packages),
                       [pattern for name in names for pattern in SETS[name].documents])


def disks(names: Sequence[str]) -> list[Path]:
    """Return the disks that make up a guest's root, lowest first."""
    return [trees.image(trees.base()), *([trees.layer_image(tree(names))] if names else [])]


def environment(names: Sequence[str]) -> dict[str, str]:
    """Return the variables that the sets add to every command."""
    return {key: value for name in names for key, value in SETS[name].environment.items()}


def files(names: Sequence[str]) -> dict[str, bytes]:
    """Return the files that the sets add to every node. Each call makes a new ssh key."""
    if not any(SETS[name].ssh for name in names):
        return {}
    made = subprocess.run(sandbox.command(tree(names), [
        "sh", "-ec", "ssh-keygen -q -t ed25519 -N '' -C lab -f key; cat key.pub key"],
        cwd=Path("/tmp")), stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if made.returncode:
        raise LabError(f"cannot make the lab's ssh key: {made.stderr.decode().strip()}")
    public, private = made.stdout.split(b"\n", 1)
    return {"/root/.ssh/id_ed25519": private, "/root/.ssh/authorized_keys": public + b"\n",
            "/usr/local/sbin/roce-start-ssh": (cache.SCRIPTS / "guest/roce-start-ssh").read_bytes()}
