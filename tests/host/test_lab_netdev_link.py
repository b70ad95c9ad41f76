# SPDX-License-Identifier: GPL-2.0-only
"""The stream between two netdevs, which changes hands when a node reboots or migrates."""

import contextlib

import pytest

from roce_lab.guests import netdevs, options, wiring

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
def test_the_rest_of_a_full_stream_can_be_taken_and_put_back(card, size):
    (end, far_end), = card.streams
    written = fill(far_end, size)
    start = end.recv(size // 2)
    far_end.sendall(netdevs.take(end))
    assert start + end.recv(len(written)) == written


@pytest.mark.parametrize("reads", [0, 1, 5])
def test_nothing_is_taken_while_qemu_reads(card, reads):
    (end, far_end), = card.streams
    written, read = fill(far_end, LARGEST), []

    def loop():
        if len(read) < reads:
            read.append(end.recv(1000))

    assert netdevs.take_from_qemu(end, loop) == written[1000 * reads:]


def test_a_new_qemu_begins_at_the_start_of_a_frame(card):
    (end, far_end), = card.streams
    fill(far_end, LARGEST)
    end.recv(100)
    card.discard_frames()
    far_end.send(b"next")
    assert end.recv(LARGEST) == b"next"
