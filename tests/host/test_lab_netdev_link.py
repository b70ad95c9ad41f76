# SPDX-License-Identifier: GPL-2.0-only
"""The stream between two netdevs, which changes hands when a node reboots or migrates."""

import contextlib

import pytest

from roce_lab.guests import options, wiring

LARGEST = 9026      # a card's frame, and its length


@pytest.fixture
def card(tmp_path):
    with wiring.plan(options.parse(["--link", "netdev"]), tmp_path, "", False, []) as planned:
        for end in planned.cards[0][0].streams[0]:
            end.setblocking(False)
        yield planned.cards[0][0]


def fill(end, size):
    """Write as QEMU does until there is no room, and return it all."""
    frames = []
    with contextlib.suppress(BlockingIOError):
        while True:
            frame = len(frames).to_bytes(4, "big") * (size // 4) + bytes(size % 4)
            assert end.sendmsg([frame[:4], frame[4:]]) == size, "a part of a frame was written"
            frames.append(frame)
    return b"".join(frames)


@pytest.mark.parametrize("size", [64, 4158, 8192, LARGEST])
def test_a_failed_handover_leaves_the_old_qemu_the_rest_of_its_frame(card, size):
    (end, far_end), = card.streams
    written = fill(far_end, size)
    start = end.recv(size // 2)
    with pytest.raises(KeyboardInterrupt), card.handed_over():
        raise KeyboardInterrupt
    assert start + end.recv(len(written)) == written


def test_a_new_qemu_begins_at_the_start_of_a_frame(card):
    (end, far_end), = card.streams
    fill(far_end, LARGEST)
    end.recv(100)
    with card.handed_over():
        far_end.send(b"next")
    assert end.recv(LARGEST) == b"next"

    fill(far_end, LARGEST)
    end.recv(100)
    card.discard_frames()
    far_end.send(b"last")
    assert end.recv(LARGEST) == b"last"
