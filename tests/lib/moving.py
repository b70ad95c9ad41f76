# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of migration and of saved labs share."""

# Prints what would show a frame lost or doubled, or a link that went down.
SCARS = """
    cd /sys/class/infiniband/$ROCE_DEV/ports/1/hw_counters
    grep . duplicate_request out_of_sequence packet_seq_err \\
        /sys/class/net/$ROCE_NETDEV/carrier_changes"""
FLOWING = """
    sent() { cat /sys/class/infiniband/$ROCE_DEV/ports/1/hw_counters/roce_tx_packets; }
    wanted=$(($(sent) + 200))
    until [ $(sent) -gt $wanted ]; do sleep 0.05; done"""
