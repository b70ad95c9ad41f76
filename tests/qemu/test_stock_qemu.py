# SPDX-License-Identifier: GPL-2.0-only
"""Which unmodified QEMUs the lab takes, and that Debian's finds the served card."""

import contextlib
import json
import socket

import pytest

from lib import vfio_user
from roce_lab.artifacts import stock_qemu
from roce_lab.base.report import LabError
from roce_lab.guests import qmp
from roce_lab.host import sandbox
from roce_lab.host.processes import Service

# It reads a file of its prefix, as QEMU reads its firmware.
FAKE = """#!/bin/sh
case $1 in
-version) cat "${0%/*}/../share/version" ;;
-machine) echo 'q35  Standard PC' ;;
-device) echo 'name "vfio-user-pci", bus PCI' ;;
-network) tail -n +3 /proc/net/dev | cut -d : -f 1 ;;
esac
"""


def fake(folder, version, script=FAKE):
    program = folder / "my qemu/bin/qemu"
    for part in ("bin", "share"):
        (folder / "my qemu" / part).mkdir(parents=True)
    (folder / "my qemu/share/version").write_text(f"QEMU emulator version {version} (mine)\n")
    program.write_text(script)
    program.chmod(0o755)
    (folder / "link").symlink_to(program)
    return str(folder / "link")


@pytest.mark.parametrize("version", ["10.1.1", "10.10.0", "11.0.50"])
def test_a_users_qemu_runs_with_its_own_files_and_no_network(tmp_path, version):
    qemu = stock_qemu.chosen(fake(tmp_path, version))
    assert version in qemu.ask("-version")
    assert not any(tmp_path.is_relative_to(folder) for folder in qemu.readonly)
    assert qemu.ask("-network").split() == ["lo"]


@pytest.mark.parametrize("version, script, complaint", [
    ("9.2.4", FAKE, "is QEMU 9.2.4, and the card needs QEMU 10.1.1 or later"),
    ("10.1.0", FAKE, "is QEMU 10.1.0, and the card needs QEMU 10.1.1 or later"),
    ("11.0.0", FAKE.replace("vfio-user", "vfio"), "built without vfio-user-pci.*10.1.1"),
    ("11.0.0", FAKE.replace("q35", "virt"), "no q35 machine"),
    ("none", FAKE, "is not a QEMU"),
    ("11.0.0", "#!/bin/sh\necho no library >&2; exit 127", "does not run in the lab: no library")],
    ids=["old", "nearly", "without", "other machine", "no QEMU", "broken"])
def test_a_qemu_that_will_not_do_is_refused_with_the_cause(tmp_path, version, script, complaint):
    with pytest.raises(LabError, match=complaint):
        stock_qemu.chosen(fake(tmp_path, version, script))


def test_a_missing_qemu_is_refused(tmp_path):
    with pytest.raises(LabError, match="neither 'debian' nor a program"):
        stock_qemu.chosen(str(tmp_path / "absent"))


def test_debians_qemu_finds_the_card_and_a_second_one_does_too(tmp_path):
    qemu, inner, monitor = stock_qemu.chosen("debian"), sandbox.ELSEWHERE, tmp_path / "qmp"
    card = {"driver": stock_qemu.DEVICE, "id": "nic",
            "socket": {"type": "unix", "path": f"{inner}/nic"}}
    with contextlib.ExitStack() as stack:
        server = vfio_user.Server(stack, vfio_user.command_line(), tmp_path)
        for _ in range(2):
            said = []
            monitor.unlink(missing_ok=True)
            with socket.create_server(str(monitor), family=socket.AF_UNIX) as listener, Service(
                    [qemu.program, "-S", "-nodefaults", "-display", "none", "-machine",
                     "q35,memory-backend=ram", "-object", "memory-backend-memfd,id=ram,size=128M",
                     "-device", json.dumps(card), "-qmp", "chardev:qmp",
                     "-chardev", f"socket,id=qmp,fd={listener.fileno()},server=on,wait=off"],
                    {inner: tmp_path}, said.append, [listener.fileno()], qemu.readonly):
                listener.close()
                (found,) = (device for device in qmp.execute(monitor, "query-pci", {})[0]["devices"]
                            if device["qdev_id"] == "nic")
                assert found["id"] == {"vendor": 0x1af4, "device": 0x10f0,
                                       "subsystem-vendor": 0x1af4, "subsystem": 0x1100}
                assert {bar["bar"]: (bar["size"], bar["mem_type_64"]) for bar in found["regions"]
                        } == {0: (1 << 16, True), 2: (8 << 20, True), 4: (4096, True)}
                assert server.ask("status")["fatal"] is False
                assert not said
        assert not server.log()
