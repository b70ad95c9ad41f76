# SPDX-License-Identifier: GPL-2.0-only
"""The hardware interface and the uverbs ABI are as recorded, and any change to them shows."""

import re
import shutil

import pytest

from roce_dev import interface
from roce_lab.base.report import LabError

SAMPLE = """#include <linux/types.h>
#define SHIFT 4
#define MASK (0xfULL << (SHIFT + 56))
#define LABEL "text"
#define REG(n) (0x100 + 4 * (n))
enum counter { FIRST, SECOND };
enum { LOOSE = -1 };
typedef struct { __u8 only; } wrapped;
struct entry {
    __le16 low;
    __le16 high;
    union { __be32 imm; struct { __u8 a, b; } pair[2]; };
    __u8 mac[6];
    __u8 flag : 1, rest : 7;
};
"""


@pytest.fixture
def headers(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/sample.h").write_text(SAMPLE)
    return tmp_path / "include"


def test_the_headers_are_as_recorded():
    if complaint := interface.complaint(interface.pinned(), interface.measure()):
        pytest.fail(complaint, pytrace=False)


def test_every_name_in_the_headers_is_recorded():
    text = "".join(path.read_text() for path in interface.HEADERS.rglob("*.h"))
    names = re.findall(r"(?m)^(?:#define +|\t)(RNIC_\w+)", text)
    names += re.findall(r"(?m)^(struct \w+) \{", text)
    assert len(names) > 400 and not set(names) - interface.pinned().keys()


def test_every_kind_of_declaration_is_measured(headers):
    assert interface.measure(headers) == {
        "SHIFT": "4", "MASK": "0xf000000000000000", "LABEL": '#define "text"',
        "REG": "#define(n) (0x100 + 4 * (n))", "FIRST": "0", "SECOND": "1", "LOOSE": "-1",
        "typedef wrapped": "struct of 1 bytes", "wrapped.only": "__u8 at byte 0",
        "struct entry": "16 bytes", "entry.low": "__le16 at byte 0",
        "entry.high": "__le16 at byte 2", "entry.imm": "__be32 at byte 4",
        "entry.pair": "struct[2] at byte 4", "entry.pair.a": "__u8 at byte 4",
        "entry.pair.b": "__u8 at byte 5", "entry.mac": "__u8[6] at byte 8",
        "entry.flag": "__u8 at bit 112, 1 wide", "entry.rest": "__u8 at bit 113, 7 wide"}


def test_changes_that_keep_every_size_are_caught(tmp_path):
    copy = shutil.copytree(interface.HEADERS, tmp_path / "include")
    for name, old, new in [
            ("uapi/rdma/roce_nic-queue.h", "0x10f0", "0x10f1"),
            ("uapi/rdma/roce_nic-abi.h", "max_sge;\n\t__u32 max_inline",
             "max_inline;\n\t__u32 max_sge"),
            ("roce_nic/eth.h", "__be16 csum;", "__le16 csum;"),
            ("roce_nic/regs.h", "RNIC_CNT_RX_FRAMES\t", "RNIC_CNT_OTHER\t")]:
        (copy / name).write_text((copy / name).read_text().replace(old, new))
    *lines, advice = interface.complaint(interface.measure(), interface.measure(copy)).splitlines()
    assert sorted(lines) == [
        "added: RNIC_CNT_OTHER: 0",
        "changed: RNIC_CNT_RX_FRAMES: was 0; is gone",
        "changed: RNIC_PCI_DEVICE_ID: was 0x10f0; is 0x10f1",
        "changed: rnic_rx_desc.csum: was __be16 at byte 22; is __le16 at byte 22",
        "changed: rnic_uverbs_context_resp.max_inline: was __u32 at byte 28; is __u32 at byte 24",
        "changed: rnic_uverbs_context_resp.max_sge: was __u32 at byte 24; is __u32 at byte 28"]
    assert advice.endswith("make pin PIN=--changes")


def test_recording_an_addition_does_not_let_a_change_slip_in(headers, tmp_path):
    pins = tmp_path / "pins"
    pins.touch()
    interface.record(headers, pins, changes=False)
    before = interface.pinned(pins)
    (headers / "new.h").write_text("#define ADDED 1\n")
    assert re.fullmatch(r"added: ADDED: 1\n.*make pin",
                        interface.complaint(before, interface.measure(headers)))

    (headers / "sample.h").write_text(SAMPLE.replace("FIRST, SECOND", "SECOND, FIRST"))
    with pytest.raises(LabError, match="FIRST: was 0; is 1"):
        interface.record(headers, pins, changes=False)
    assert interface.pinned(pins) == before
    assert interface.record(headers, pins, changes=True).endswith("2 changed, 1 added")
    assert interface.pinned(pins) == {**before, "ADDED": "1", "FIRST": "1", "SECOND": "0"}
