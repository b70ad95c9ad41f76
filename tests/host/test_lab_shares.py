# SPDX-License-Identifier: GPL-2.0-only
"""Where the host's folders appear in a guest."""

from pathlib import Path

import pytest

from roce_lab.base.report import UsageError
from roce_lab.guests import initramfs, options, shares

KEY = "/root/.ssh/id_ed25519"


@pytest.mark.parametrize("folders, kept, places", [
    ("/home/me /data /home", [], "/home/me /data /home"),
    ("/home/me / /var/lib /opt /opt/app", [],
     "/home/me /run/host /run/host/var/lib /run/host/opt /opt/app"),
    ("/var/me /var/me/out /var/you", [], "/mnt/host /mnt/host/out /run/host/var/you"),
    ("/opt", [], "/mnt/host"),
    ("/root", [], "/root"),
    ("/root", [KEY], "/mnt/host"),
    ("/root/work /root /root/.ssh", [KEY], "/root/work /run/host/root /run/host/root/.ssh"),
    ("/home/me /mnt", [], "/home/me /mnt"),
    ("/var/me /mnt /mnt/host/x /mnt/y", [], "/mnt/host /run/host/mnt /run/host/mnt/host/x /mnt/y"),
])
def test_no_folder_hides_what_a_guest_needs(folders, kept, places):
    current, *others = map(Path, folders.split())
    mounts = shares.plan(current, [shares.Share(each, True) for each in others],
                         [initramfs.HOME, *kept])
    assert [str(mount.place) for mount in mounts] == places.split()


def test_the_current_folder_can_be_read_only(tmp_path):
    mounts = shares.plan(tmp_path, options.parse(["--share", f"{tmp_path}:ro"]).shares, [])
    assert shares.binds(mounts) == ({}, {shares.CURRENT: tmp_path})
    assert shares.boot_words(mounts) == ["0", "ro", str(tmp_path)]


def test_a_folder_whose_name_ends_like_a_mode_can_be_shared(tmp_path):
    folder = tmp_path / "x:ro"
    folder.mkdir()
    assert options.parse(["--share", f"{folder}/", "--share", f"{folder}:rw"]).shares == (
        shares.Share(folder, True),)


def test_too_many_folders_are_refused():
    with pytest.raises(UsageError, match="limit is 64"):
        shares.checked([shares.Share(Path(f"/{number}"), True) for number in range(65)])
