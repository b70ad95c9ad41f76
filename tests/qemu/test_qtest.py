# SPDX-License-Identifier: GPL-2.0-only
"""The device's qtest (qemu-device/qtest), with a test for each of its cases."""

import subprocess

from roce_lab.artifacts import qemu
from roce_lab.host import sandbox, trees

SECONDS = 300


def qtest(*arguments):
    # libqtest gives this to a shell, and takes the architecture from its last word.
    program = (f"sh -c 'exec {sandbox.inside(qemu.binary())} -L /usr/share/seabios "
               f"-L /usr/share/qemu \"$@\"' {qemu.PROGRAM}")
    done = subprocess.run(
        sandbox.command(trees.base(), [sandbox.inside(qemu.qtest()), *arguments],
                        env={"QTEST_QEMU_BINARY": program}),
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pytest_generate_tests(metafunc):
    cases = [word for word in qtest("-l").split() if word.startswith("/x86_64/roce-nic/")]
    assert cases
    metafunc.parametrize("case", cases, ids=[case.split("/", 3)[3] for case in cases])


def test_case(case):
    assert f"ok 1 {case}" in qtest("-p", case).splitlines()
