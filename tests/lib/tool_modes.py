# SPDX-License-Identifier: GPL-2.0-only
"""The modes of perftest and of rdma-core's examples, as pairs of commands."""

from lib.tools import ACK_TIMEOUT, LISTEN_FIRST, Tool

COUNT = 20
RESULT = r"^ *\d+ +\d+ +[\d.]+ +[\d.]+"

TRANSPORTS = {"send": "RC UC UD XRC", "write": "RC UC XRC", "read": "RC XRC", "atomic": "RC XRC"}
# -g is left out: it joins through a subnet manager, which RoCE does not have.
PERFTEST_FLAGS = {
    "ib_send_bw": [
        "-b", "-e", "-q 4", "-l 4", "--recv_post_list 4", "-Q 10", "-I 128 -s 128", "-m 256",
        "-R", "-z", "--use-srq -s 512", "--use-srq -q 4", "--use-srq -c UD -s 2",
        "--use-srq -c UC", "-c XRC -s 512", "-c XRC -b", "-c UD -b", "-c UD -R",
        "--use_old_post_send", "--no_lock", "--reversed", "-r 64", "-a"],
    "ib_send_lat": [
        "-e", "-I 0", "-s 8192", "-R", "-z", "--use-srq", "-c UD --use-srq", "-c UD -R",
        "--use_old_post_send", "-a"],
    "ib_write_bw": [
        "-b", "-q 4 --mr_per_qp", "-l 4", "-t 1", "-I 128 -s 128", "-m 1024", "-R -T 104", "-z",
        "-c UC -b", "-c XRC -b", "--write_with_imm", "--reversed",
        "--use_old_post_send", "--tclass 104 -S 3 --flow_label 7", "--perform_warm_up",
        "--disable_pcie_relaxed", "--rate_limit 2.5",
        "--rate_limit 1 --rate_limit_type SW", "-W hw_counters/out_of_buffer", "-a",
        "-a -b"],
    "ib_write_lat": ["-I 0", "-s 8192", "-R", "--write_with_imm", "--use_old_post_send", "-a"],
    "ib_read_bw": ["-b", "-e", "-q 4", "-l 4", "-o 1", "-m 256", "-R", "-c XRC -b",
                   "--use_old_post_send", "--reversed", "-a"],
    "ib_read_lat": ["-e", "-R", "--use_old_post_send", "-a"],
    "ib_atomic_bw": ["-b", "-e", "-q 4", "-l 4", "-o 1", "-A CMP_AND_SWAP", "-R",
                     "--use_old_post_send"],
    "ib_atomic_lat": ["-e", "-A CMP_AND_SWAP", "-R", "--use_old_post_send"],
}
PINGPONG_FLAGS = {
    "rc": ["-c -N", "-c -t", "-c -j", "-c -s 1", "-c -s 100000 -m 4096 -l 5"],
    "uc": ["-c", "-c -e", "-c -s 100000"],
    "ud": ["-c -e", "-c -s 4096"],
    "srq": ["-c", "-c -e", "-c -q 1"],
    "xsrq": ["", "-e"],
}


def perftest(line):
    name, *flags = line.split()
    rdma_cm = "-R" in flags or "-z" in flags
    start = f"{LISTEN_FIRST} {name}" if rdma_cm else name
    gid = "" if "-R" in flags else "-x $ROCE_GID"
    command = f"{start} -d $ROCE_DEV {gid} -F -n {COUNT} {' '.join(flags)}"
    return Tool(command, command, RESULT, rdma_cm)


def for_soft_roce(name):
    """Return a mode with the longer ACK timeout that Soft-RoCE needs, if it takes one."""
    return perftest(f"{name} -u {ACK_TIMEOUT}") if name.startswith("ib_") else MODES[name]


def pingpong(line):
    command = f"{line} -d $ROCE_DEV -g $ROCE_GID -n {COUNT}"
    return Tool(command, command, rf"^{COUNT} iters in|^success", rdma_cm=False)


def example(line, done):
    """Return an example of librdmacm whose client is its server with -s and an address."""
    return Tool(line, f"{line} -s", done, rdma_cm=True)


def stream(line):
    return example(f"{line} -S 5000 -C 20", r"^custom +4\.8k +20 ")


def client_and_server(prefix, flags=""):
    return Tool(f"{prefix}server {flags}", f"{prefix}client {flags} -s", f"^{prefix}client: end 0",
                rdma_cm=True)


_ENDS_WELL = "^return status 0"
MODES = {
    **{line: perftest(line) for line in (
        *(f"ib_{verb}_{measure} -c {transport}" for verb, transports in TRANSPORTS.items()
          for measure in ("lat", "bw") for transport in transports.split()),
        *(f"{name} {flags}" for name, each in PERFTEST_FLAGS.items() for flags in each))},
    **{line: pingpong(line) for line in (
        f"ibv_{kind}_pingpong {flags}".strip() for kind, each in PINGPONG_FLAGS.items()
        for flags in each)},
    "rdma_client": client_and_server("rdma_"),
    "rdma_xclient -c r": client_and_server("rdma_x", "-c r"),
    "rdma_xclient -c x": client_and_server("rdma_x", "-c x"),
    "rping -q": Tool("rping -s -q -V -C 5", "rping -c -q -V -v -C 5 -a", "rdma-ping-4:", True),
    **{line: example(line, _ENDS_WELL) for line in (
        "ucmatose -m", "ucmatose -t 104 -a 18 -S 5000", "udaddy -c 4 -S 1000 -t 104")},
    # -T a is left out: its client gives up if the server closes before it has read the last data.
    **{line: stream(line) for line in (
        "rstream -T v", "rstream -T b", "rstream -T n", "rstream -T r", "riostream -T v",
        "riostream -T b")},
    "cmtime": example("cmtime -c 10", r"^(full )?[Cc]onnect"),
}
# Faults once seen, which make test looks for too.
QUICK = {"ib_send_bw --use-srq -s 512", "ib_send_bw --use-srq -c UD -s 2",
         "ib_send_bw -c XRC -s 512", "rdma_xclient -c x"}
# Soft-RoCE has no XRC, device memory, timestamps or thread domains, and other counters.
WITH_SOFT_ROCE = [name for name in MODES if not any(
    word in name for word in ("XRC", "xsrq", "-c x", "-c -j", "-c -t", "--no_lock", "-W "))]
