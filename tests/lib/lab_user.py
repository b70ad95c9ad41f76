# SPDX-License-Identifier: GPL-2.0-only
"""Calls roce-lab as a user does, and reads what it leaves."""

import os
import re
import select
import subprocess
import sys
import time
from xml.etree import ElementTree

from lib.cluster import ROCE_LAB

SECONDS = 900   # the first call may have QEMU to build


def roce_lab(*words, **how):
    return subprocess.run([sys.executable, ROCE_LAB, *words], capture_output=True, timeout=SECONDS,
                          **{"text": True, **how})


def read_slowly(argv, stream="stdout", **how):
    """Return a command's status and output, read from a non-blocking pipe once that was full."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with subprocess.Popen(argv, **{stream: writer}, **how) as process, open(reader, "rb") as pipe:
        while process.poll() is None and select.select([], [writer], [], 0)[1]:
            time.sleep(0.01)
        os.close(writer)
        data = pipe.read()
    return process.returncode, data


def lines_of(node, output):
    return re.findall(rf"^\[node{node}\] (.*)$", output, re.MULTILINE)


def cases(report):
    """Return a JUnit report's cases by name, each as the texts of its elements by tag."""
    (suite,) = ElementTree.parse(report).getroot()
    found = {case.get("name"): {part.tag: part.text for part in case} for case in suite}
    assert int(suite.get("tests")) == len(found)
    assert int(suite.get("failures")) == sum("failure" in case for case in found.values())
    return found


def failures(report):
    return {name: case["failure"] for name, case in cases(report).items() if "failure" in case}
