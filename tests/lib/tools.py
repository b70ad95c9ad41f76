# SPDX-License-Identifier: GPL-2.0-only
"""Runs Debian's RDMA tools, and ordinary IP traffic beside them."""

import contextlib
import re
from dataclasses import dataclass

ITERATIONS = 100
TCP_PORT = 18515
IPERF_PORT = 5201
ACK_TIMEOUT = 18    # 1 s; on a busy host Soft-RoCE is slower than perftest's 67 ms
LISTEN_FIRST = "LD_PRELOAD=$(command -v roce-listen-first.so)"


@dataclass
class Tool:
    """A pair of commands, and a pattern that the client prints once all its work is done."""

    server: str
    client: str     # the server's address follows it
    done: str
    rdma_cm: bool

    def run(self, server, client, address=None):
        listener = server.start(self.server)
        if self.rdma_cm:
            server.wait_for_rdma_cm()
        else:
            server.wait_for_tcp(TCP_PORT)
        output = client.run(f"{self.client} {address or server.address}").stdout
        output += listener.wait().stdout
        assert re.search(self.done, output, re.MULTILINE), output
        # The pingpong tools report bad data, and then exit with 0.
        assert "invalid data" not in output, output
        return output


def pingpong(name):
    command = f"{name} -d $ROCE_DEV -g $ROCE_GID -c -n {ITERATIONS}"
    return Tool(command, command, rf"^{ITERATIONS} iters in", rdma_cm=False)


def perftest(name, rdma_cm):
    size = 65536 if name.endswith("_bw") else 2
    start = f"{LISTEN_FIRST} {name} -R" if rdma_cm else f"{name} -x $ROCE_GID"
    command = f"{start} -d $ROCE_DEV -F -s {size} -n {ITERATIONS} -u {ACK_TIMEOUT}"
    return Tool(command, command, rf"^ *{size} +{ITERATIONS} ", rdma_cm)


def rping(size=4000, count=10):
    command = f"rping -V -S {size} -C {count}"
    return Tool(f"{command} -s -a ::", f"{command} -c -v -a",
                f"^ping data: rdma-ping-{count - 1}:", rdma_cm=True)


TOOLS = {
    "ibv_rc_pingpong": pingpong("ibv_rc_pingpong"),
    "ibv_rc_pingpong-e": pingpong("ibv_rc_pingpong -e"),
    "ibv_ud_pingpong": pingpong("ibv_ud_pingpong"),
    "rping": rping(),
    "ucmatose": Tool("ucmatose -c 4", "ucmatose -c 4 -s", "^return status 0", rdma_cm=True),
    "udaddy": Tool("udaddy", "udaddy -s", "^return status 0", rdma_cm=True),
    **{f"ib_{verb}_{measure}{'-R' * rdma_cm}": perftest(f"ib_{verb}_{measure}", rdma_cm)
       for verb in ("send", "write", "read")
       for measure in ("lat", "bw")
       for rdma_cm in (False, True)},
}


@contextlib.contextmanager
def ping_and_tcp(lab):
    """Keep ping and a TCP stream going from before the block until after it."""
    echo, transfer = r"icmp_seq=(\d+) ttl", r"sec +[1-9][\d.]* [KM]Bytes"
    # The usual pace would leave the debug kernel no time for anything else.
    slowness = 8 if lab.options.kernel == "debug" else 1
    ping = lab[0].start(f"ping -n -i {0.05 * slowness} {lab[1].address}")
    receiver = lab[0].start(f"iperf3 -s -1 -p {IPERF_PORT} -i {0.1 * slowness} --forceflush")
    receiver.wait_for_output("listening")
    sender = lab[1].start(f"iperf3 -c {lab[0].address} -p {IPERF_PORT} -t 0 -l 16K -i 0 "
                          f"-b {4000 // slowness}K --pacing-timer 20000")
    receiver.wait_for_more(transfer)
    yield
    ping.wait_for_more(echo)
    receiver.wait_for_more(transfer)
    for process in (ping, receiver, sender):
        process.kill()
    answered = [int(number) for number in re.findall(echo, ping.stdout)]
    assert answered == list(range(1, len(answered) + 1))
