# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the lab that need no guest: options, the cache, exec, and reading reports."""

import argparse
import ast
import os
import re
import shlex
import signal
import subprocess
import sys
import time

import pytest

from lib.lab_user import SECONDS, cases, failures, roce_lab
from roce_lab.artifacts import checkout
from roce_lab.base.report import UsageError
from roce_lab.cli import junit, main
from roce_lab.fabric import commands
from roce_lab.guests import console, machine, options, wiring
from roce_lab.guests.explain import Explainer
from roce_lab.host import cache


@pytest.mark.parametrize("line, advice", [
    ("", "--help"),
    ("launch", "'run'"),
    ("run", "after --"),
    ("run uname", "after --"),
    ("run --colour -- true", "'--colour'"),
    ("run --nodes 33 -- true", "from 1 to 32"),
    ("run --nodes two -- true", "from 1 to 32"),
    ("run --fabric fast -- true", "lossy, pfc, ecn, lossless, routed, rail, dual-tor or a file"),
    ("run --fabric / -- true", "/: cannot be read"),
    ("switch", "show|set|clear"),
    ("switch set", "KEY=VALUE"),
    ("switch show --xml", "--xml"),
    ("run --nic mlx5 -- true", "roce_nic or rxe"),
    ("run --nodes 1 --nic rxe,rxe -- true", "one for each node"),
    ("run --kernel mine -- true", "debug, oldest, newest or the folder"),
    ("run --with hpc,games -- true", "storage, hpc, pyverbs"),
    ("run --cpus 0 -- true", "from 1 to 16"),
    ("run --vfs 65 -- true", "from 0 to 64"),
    ("run --vfs 2 --qemu debian -- true", "--vfs cannot go with --qemu"),
    ("run --vfs 2 --nic rxe -- true", "--vfs needs a roce_nic"),
    ("run --memory 12 -- true", "512M"),
    ("run --memory lots -- true", "512M"),
    ("run --timeout 0 -- true", "seconds"),
    ("run --timeout inf -- true", "seconds"),
    ("run --grace soon -- true", "seconds"),
    ("run --loss 1% -- true", "0.01"),
    ("run --corrupt 5 -- true", "0.01"),
    ("run --reorder nan -- true", "0.01"),
    ("run --seed 1.5 -- true", "whole number"),
    ("run --pcap /no/such/folder/x.pcap -- true", "folder that exists"),
    ("run --pcap /dev/null -- true", "a file in a folder"),
    ("run --trace a,file=b -- true", "roce_nic_*"),
    ("run --package=-oDebug::x=1 -- true", "package's name"),
    ("run --package 'a;touch b' -- true", "package's name"),
    ("run --package gcc- -- true", "package's name"),
    ("run --package ./x.deb -- true", "package's name"),
    ("run --package '?essential' -- true", "package's name"),
    ("run --package 'gdb\nx' -- true", "package's name"),
    ("exec --package gdb=16 -- true", "no version"),
    ("exec --package GDB -- true", "lower-case"),
    ("exec --package gdb, -- true", "package's name"),
    ("run --junit /dev/null -- true", "a file in a folder"),
    ("run --junit /no/such/folder/x.xml -- true", "folder that exists"),
    ("run --junit /tmp/roce-no-file --pcap /tmp/../tmp/roce-no-file -- true", "same file"),
    ("run --share /no/such/folder -- true", "a folder that exists"),
    ("run --share /tmp:readonly -- true", ":ro or :rw"),
    ("run --share /tmp --share /tmp/:ro -- true", "both read-only and writable"),
    ("run --env 'A B=1' -- true", "NAME=VALUE"),
    ("run --env ROCE_GID=3 -- true", "sets ROCE_GID itself"),
    ("run --env NOT_SET_ANYWHERE -- true", "not set on the host"),
    ("run --env 'A=1\nPATH=/' -- true", "more than one line"),
    pytest.param(f"run --kernel-args {'x' * 1501} -- true", "1500 bytes", id="kernel-args"),
    ("run --qemu-args '-name \"x' -- true", "every quote closed"),
    ("run --qemu-args", "expected one argument"),
    ("run --on 0 true", "node1 has no command"),
    ("run --on 2 true -- true", "from 0 to 1"),
    ("run --on none true -- true", "from 0 to 1"),
    ("run --on 0-1 true --on 1 false", "node1 has two commands"),
    ("run --on 0,1 true -- false", "would run nowhere"),
    ("run --on 0 echo hello --on 1 true", "after --"),
    ("list all", "'all'"),
    ("qemu -version", "after --"),
    ("cache", "cache --help"),
    ("cache show all", "'all'"),
    ("cache export", "FILE"),
    ("cache export /", "a file in a folder"),
    ("cache export --kernel / /tmp/roce-no-file", "cannot be exported"),
    ("up -- true", "use run or shell"),
    ("shell", "N"),
    ("down --name ../x", "letters"),
])
def test_a_wrong_option_gives_one_line_of_advice(line, advice):
    with pytest.raises(UsageError, match=re.escape(advice)) as refusal:
        main.dispatch(shlex.split(line))
    assert "\n" not in str(refusal.value)


def test_advice_goes_to_stderr_with_status_2():
    done = roce_lab("run", "--colour")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("text, size", [("512", 512), ("768m", 768), ("1.5G", 1536),
                                        ("2 GiB", 2048), ("2gb", 2048)])
def test_sizes_read_as_people_write_them(text, size):
    assert options.parse(["--memory", text]).memory == size


def test_packages_are_the_same_in_any_order_and_spelling():
    assert (options.parse(["--package", "g++, gdb", "--package", "libstdc++6"]).extras
            == options.parse(["--package", "libstdc++6,gdb,g++,gdb"]).extras)


@pytest.mark.soak   # it asks the mirror each time
def test_an_unknown_package_is_named_and_leaves_nothing():
    # As a regular expression, the first would match hello. The second is only ever virtual.
    before = set(cache.root().glob("with-packages-*"))
    done = roce_lab("exec", "--package", "hel.o,mail-transport-agent", "--", "true")
    assert done.returncode == 1
    assert re.fullmatch(r"roce-lab: Debian 13 has no package named \S+ or \S+",
                        done.stderr.splitlines()[-1]), done.stderr
    assert set(cache.root().glob("with-packages-*")) == before


def test_the_version_is_the_projects():
    assert roce_lab("--version").stdout == f"roce-lab {(cache.CHECKOUT / 'VERSION').read_text()}"


def actions(parser):
    """Yield a parser, and those of its actions and theirs."""
    yield parser
    for argument in parser._actions:
        if isinstance(argument, argparse._SubParsersAction):
            for each in argument.choices.values():
                yield from actions(each)


def test_the_man_page_has_the_parsers_actions_and_options_and_no_others():
    page = (cache.CHECKOUT / "Documentation/roce-lab.1").read_text().replace("\\-", "-")
    parsers = list(actions(main.parser()))
    synopsis = page.split("\n.SH ")[2]
    assert set(re.findall(r'^\.SY "(roce-lab [a-z0-9 ]+)"', synopsis, re.MULTILINE)) == {
        parser.prog for parser in parsers if not parser._subparsers}
    flags = {flag for parser in parsers for flag in parser._option_string_actions} - {"-h"}
    with pytest.raises(commands.Help) as switch:
        commands.parse("switch", ["show", "--help"])
    flags |= set(re.findall(r"--[a-z-]+", str(switch.value)))
    assert set(re.findall(r"^\.TP\n\.BI? (--[a-z-]+)", page, re.MULTILINE)) == flags


def test_every_example_in_the_help_parses():
    examples = re.findall(r"roce-lab ([^;\n]+)", roce_lab("--help").stdout.split("examples:")[1])
    assert len(examples) > 10
    for example in examples:
        words = shlex.split(example.partition(" -- ")[0])
        if words[0] == "switch":
            commands.parse("switch", words[1:])
        else:
            assert main.parser().parse_args(words).handler


def test_any_output_is_valid_in_a_report(tmp_path):
    case = junit.Case("node0", failure="bad \x1b <&>\nworse")
    for byte in "é <a>&amp;]]>".encode() + b"\0\x1b\xff\xed\xa0\x80" + "\uffff\n".encode():
        case.output(bytes([byte]))
    case.errors(b"early" + bytes(junit.TAIL_BYTES))
    junit.write(tmp_path / "j.xml", os.fsdecode(b'echo "\xff\x01'), [case])
    assert cases(tmp_path / "j.xml") == {"node0": {
        "failure": "bad \\x1b <&>\nworse",
        "system-out": "é <a>&amp;]]>" r"\x00\x1b\xff\xed\xa0\x80\uffff" "\n",
        "system-err": "[the first 5 bytes are left out]\n" + r"\x00" * junit.TAIL_BYTES}}


@pytest.mark.parametrize("action, rest", [
    ("run", ["--", "true"]), ("up", []), ("exec", ["--", "true"]), ("qemu", ["--", "-version"]),
    ("sim", [cache.CHECKOUT / "examples/sim/storm.toml"])])
def test_offline_says_what_an_empty_cache_lacks(action, rest, empty_cache):
    done = roce_lab(action, "--offline", *rest)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "lacks the Debian tree" in done.stderr
    assert set(os.listdir(empty_cache)) <= {"locks", "logs"}


def test_a_failed_set_up_replaces_an_old_report(tmp_path):
    junit.write(tmp_path / "j.xml", "true", [junit.Case("node0")])
    done = roce_lab("run", "--offline", "--package", "no-such", "--junit", "j.xml", "--", "true",
                    cwd=tmp_path)
    assert done.returncode == 1
    assert "lacks the" in failures(tmp_path / "j.xml")["lab"]


@pytest.mark.parametrize("programs, advice", [
    ("apt-get", "apt-get install bubblewrap mmdebstrap"),
    ("dnf", "dnf install bubblewrap\n"),
    ("", "your distribution's package"),
    ("apt-get bwrap", "apt-get install mmdebstrap"),
    ("dnf bwrap", "`roce-lab cache export FILE` on Debian")])
def test_a_missing_host_tool_gives_advice_that_fits_the_host(programs, advice, empty_cache,
                                                             tmp_path):
    for program in ("sh", "rm"):
        (tmp_path / program).symlink_to(f"/bin/{program}")
    for program in programs.split():
        (tmp_path / program).symlink_to("/bin/false")
    done = roce_lab("run", "--", "true", env={**os.environ, "PATH": str(tmp_path)})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert advice in done.stderr and ("apt" in done.stderr) == ("apt" in programs)


def test_an_old_python_is_told_which_one_is_needed():
    for name in ("roce-lab", "roce_lab/__init__.py"):
        ast.parse((cache.SCRIPTS / name).read_text(), feature_version=(3, 6))
    done = subprocess.run(
        [sys.executable, "-c", "import sys; sys.hexversion = 0x030a0df0; exec(sys.stdin.read())"],
        input=(cache.SCRIPTS / "roce-lab").read_text(), cwd=cache.SCRIPTS, capture_output=True,
        text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "needs Python 3.11 or later" in done.stderr


def test_an_unusable_cache_gives_one_line(tmp_path):
    (tmp_path / "file").touch()
    done = roce_lab("exec", "--", "true",
                    env={**os.environ, "ROCE_LAB_CACHE": str(tmp_path / "file/cache")})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "ROCE_LAB_CACHE" in done.stderr


def test_exec_compiles_in_the_current_folder(tmp_path):
    folder = tmp_path / "it's a, $folder"
    folder.mkdir()
    (folder / "a b.c").write_text("""
        #include <infiniband/verbs.h>
        int main(void) { return ibv_rate_to_mbps(IBV_RATE_5_GBPS) / 100; }""")
    assert roce_lab("exec", "--", "gcc", "a b.c", "-libverbs", cwd=folder).returncode == 0
    assert roce_lab("exec", "--", "./a.out", cwd=folder).returncode == 50


@pytest.mark.parametrize("line, needed", [
    ("", False), ("--nic rxe", False), ("--nodes 1", False), ("--loss 0", False),
    ("--nic roce_nic,rxe --link netdev", False), ("--nic roce_nic,rxe", True),
    ("--loss 0.01", True), ("--nodes 1 --pcap x.pcap", True), ("--pcap x.pcap", False),
    ("--pcap x.pcap --link netdev", True), ("--pcap x.pcap --nic rxe", True),
])
def test_roce_wire_stands_between_nodes_only_when_needed(line, needed):
    assert wiring.needs_wire(options.parse(line.split())) == needed


@pytest.mark.parametrize("line, least", [
    ("", 4), ("--cpus 2", 6), ("--ports 2", 6), ("--nodes 3", 7), ("--fabric lossless", 5)])
def test_a_ports_thread_is_told_of_a_spare_cpu_only_if_all_have_one(line, least):
    chosen = options.parse(line.split())
    assert machine.has_spare_cpus(chosen, least) and not machine.has_spare_cpus(chosen, least - 1)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(cache.SCRIPTS))
    return cache.root()


def builder(script, resumable=False):
    """Start a process that asks for a cache entry, which a line of shell builds."""
    return subprocess.Popen([sys.executable, "-c", f"""if True:
        from roce_lab.base import lifetime
        from roce_lab.host import cache, steps
        def build(folder):
            steps.step("building", ["sh", "-c", 'cd "$0"; ' + {script!r}, folder])
        raise SystemExit(lifetime.guarded(
            lambda: cache.entry("thing", [], build, {resumable}) and 0))
        """], stderr=subprocess.PIPE, text=True)


def finish(process):
    errors = process.communicate(timeout=SECONDS)[1]
    return process.returncode, errors


@pytest.mark.parametrize("resumable", [False, True])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_an_interrupted_build_is_done_again(empty_cache, number, resumable):
    first = builder("echo half >>parts; while kill -0 $PPID; do sleep 0.1; done", resumable)
    while not any(each.read_text() for each in empty_cache.glob("thing-*/parts")):
        assert first.poll() is None
        time.sleep(0.01)
    first.send_signal(number)
    assert finish(first)[0] != 0
    for _ in range(2):
        assert finish(builder("echo whole >>parts", resumable))[0] == 0
    (parts,) = empty_cache.glob("thing-*/parts")
    assert parts.read_text().split() == (["half", "whole"] if resumable else ["whole"])


def test_a_failed_build_shows_why_and_is_not_kept(empty_cache):
    status, errors = finish(builder("echo no space left; false"))
    assert status == 1 and "no space left" in errors and "Traceback" not in errors
    assert "building" in finish(builder("true"))[1]


def test_labs_that_start_together_build_once(empty_cache):
    both = [builder("sleep 0.5; echo built >>../builds") for _ in range(2)]
    assert [finish(each)[0] for each in both] == [0, 0]
    assert (empty_cache / "builds").read_text() == "built\n"


def test_a_product_is_rebuilt_when_its_sources_change(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CHECKOUT", tmp_path)
    monkeypatch.setattr(checkout.trees, "base", lambda: tmp_path / "tree/root")
    (tmp_path / "code").mkdir()
    builds = []

    def rebuilt_after(name, text):
        (tmp_path / "code" / name).write_text(text)
        builds.clear()
        checkout.built("product", ["code"], builds.append)
        return bool(builds)

    assert rebuilt_after("a.c", "one")
    assert not rebuilt_after("a.c", "one")
    assert not rebuilt_after("a.o", "an object")
    assert rebuilt_after("a.c", "two")
    assert rebuilt_after("b.h", "")

    objects = builds[0] / "objects"
    objects.mkdir()
    assert rebuilt_after("a.c", "three") and objects.exists()
    (tmp_path / "code/b.h").unlink()
    assert rebuilt_after("a.c", "three") and not objects.exists()

    # An upgraded package brings new sources with old dates.
    objects.mkdir()
    (objects / "a.o").touch()
    os.utime(objects / "a.o", (2000, 2000))
    assert rebuilt_after("a.c", "four") and objects.exists()
    os.utime(tmp_path / "code/a.c", (1000, 1000))
    assert rebuilt_after("c.h", "") and not objects.exists()


@pytest.mark.parametrize("line, is_splat", [
    ("WARNING: CPU: 0 PID: 1 at drivers/x.c:1 f+0x1/0x2", True),
    ("WARNING: possible circular locking dependency detected", True),
    ("BUG: KASAN: slab-use-after-free in f+0x1/0x2", True),
    ("BUG: sleeping function called from invalid context at mm/slub.c:1", True),
    ("UBSAN: shift-out-of-bounds in drivers/x.c:1:2", True),
    ("DMA-API: roce_nic 0000:01:00.0: device driver frees DMA memory with different size", True),
    ("DMAR: [DMA Read NO_PASID] Request device [01:00.0] fault addr 0x1000", True),
    ("INFO: task rmmod:99 blocked for more than 120 seconds.", True),
    ("unregister_netdevice: waiting for eth0.5 to become free. Usage count = 2", True),
    ("Spectre V2 : WARNING: Unprivileged eBPF is enabled", False),
    ("roce_nic: loading out-of-tree module taints kernel.", False),
    ("DMA-API: debugging enabled by kernel config", False),
])
def test_splats_are_told_from_other_messages(line, is_splat):
    assert bool(console.find_splat(f"[    1.000000] fine\n[   12.345678] {line}\n")) == is_splat


def dma_report(complaint, caller):
    return "".join(f"[   56.387861] {line}\n" for line in (
        "------------[ cut here ]------------", f"DMA-API: roce_nic 0000:01:00.0: {complaint}",
        "WARNING: CPU: 0 PID: 102 at kernel/dma/debug.c:601", "Call Trace:", f" {caller}+0x5/0x9",
        "---[ end trace 0000000000000000 ]---", "DMA-API: Mapped at:", f" {caller}+0x5/0x9"))


def lock_cycle(*locks):
    chain = [f"-> #{number} ({lock}){{+.+.}}-{{3:3}}:" for number, lock in enumerate(locks)]
    return "".join(f"[   46.300794] {line}\n" for line in (
        "WARNING: possible circular locking dependency detected", "", *reversed(chain),
        "Call Trace:", " <TASK>", " </TASK>"))


def shortage(first, last):
    return "".join(f"[   12.345678] {line}\n" for line in (
        first, "CPU: 0 UID: 0 PID: 97 Comm: dd Not tainted", "Hardware name: QEMU", "Call Trace:",
        " <TASK>", " dump_header+0x44/0x18d", " </TASK>", "Mem-Info:", last))


OOM = "dd invoked oom-killer: gfp_mask=0x140dca(GFP_HIGHUSER_MOVABLE), order=0, oom_score_adj=0"
KILLED = shortage(OOM, "Out of memory: Killed process 97 (my (app)) total-vm:453000kB")
LIMITED = shortage(OOM, "Memory cgroup out of memory: Killed process 97 (dd) total-vm:9kB")
REFUSED = shortage("ip: page allocation failure: order:4, mode:0x40dc0(GFP_KERNEL)", "0 pages RAM")
DEADLOCK = shortage(OOM, "Kernel panic - not syncing: System is deadlocked on memory")
PINNED_TWICE = dma_report("cacheline tracking EEXIST", "ib_umem_get")
SLOT_LOCKS = ("&ctrl->reset_lock", "pci_rescan_remove_lock")


@pytest.mark.parametrize("text, is_splat", [
    (PINNED_TWICE * 2, False),
    (dma_report("cacheline tracking EEXIST", "rnic_rx_refill") + PINNED_TWICE, True),
    (PINNED_TWICE + dma_report("cacheline tracking EEXIST", "rnic_rx_refill"), True),
    (dma_report("device driver frees DMA memory with different size", "ib_umem_get"), True),
    (lock_cycle(*SLOT_LOCKS), False),
    (lock_cycle(*SLOT_LOCKS, "rtnl_mutex"), True),
    (lock_cycle("rtnl_mutex", SLOT_LOCKS[1]) + lock_cycle(*SLOT_LOCKS), True),
    (KILLED + REFUSED + LIMITED, False),
    (KILLED + lock_cycle("rtnl_mutex", SLOT_LOCKS[1]), True),
    (shortage("BUG: scheduling while atomic", "") + KILLED, True),
], ids=["only", "before", "after", "other complaint", "slot", "longer cycle", "other cycle",
        "memory", "after memory", "before memory"])
def test_only_known_reports_are_excused(text, is_splat, tmp_path, monkeypatch):
    reader, left = console.Console(tmp_path / "console"), bytearray(text.encode())
    found = ""
    with open(tmp_path / "console", "wb", buffering=0) as serial:
        def print_more(*_):
            serial.write(bytes([left.pop(0)]))

        monkeypatch.setattr(console.time, "sleep", print_more)
        while left:
            print_more()
            found += reader.new_splat()
    assert bool(found) == is_splat


@pytest.mark.parametrize("text, events", [
    (KILLED, [("its kernel killed my (app) (process 97)", True)]),
    (LIMITED, [("dd (process 97) was killed at its cgroup's memory limit", False)]),
    (REFUSED, [("its kernel found no 64 KiB for ip", True)]),
    (DEADLOCK + "[   12.4] Call Trace:\n",
     [("its kernel stopped, with no process left to kill", True)]),
    ("[    3.1] roce-crashed: signal 7 in process 5 (a b)\r\n",
     [("a b (process 5) crashed: Bus error", False)]),
    ("[    3.1] roce-crashed: signal 3 in process 5 (asked)\n", []),
    ("[    3.1] roce-crashed: signal 99 in process 5 (forged)\n", []),
], ids=["killed", "cgroup", "refused", "deadlock", "crash", "quit", "no signal"])
def test_crashes_and_a_want_of_memory_are_events_and_no_bugs(text, events, tmp_path):
    (tmp_path / "console").write_text(text)
    reader = console.Console(tmp_path / "console")
    assert reader.events() == reader.events() == [console.Event(*each) for each in events]
    assert not reader.new_splat()


def test_a_failure_shows_the_console_without_its_escape_sequences(tmp_path):
    (tmp_path / "console").write_text("a\033[2J\tb\n")
    assert console.Console(tmp_path / "console").failure("it died").endswith("\na\\x1b[2J\tb")


def test_a_report_that_never_ends_is_a_splat(tmp_path, monkeypatch):
    monkeypatch.setattr(console, "REPORT_SECONDS", 0)
    (tmp_path / "console").write_text(lock_cycle(*SLOT_LOCKS).rpartition("[")[0])
    assert "circular locking" in console.Console(tmp_path / "console").new_splat()


def test_up_gives_the_status_of_a_mistake_that_only_the_switch_finds(tmp_path):
    (tmp_path / "bad.toml").write_text('format = 1\n[switch]\necn_kmin = "1 MB"\n')
    done = roce_lab("up", "--name", f"test-{os.getpid()}", "--fabric", "bad.toml", cwd=tmp_path)
    assert done.returncode == 2 and "ecn_kmax" in done.stderr


def test_repeats_are_folded_and_other_lines_pass():
    shown, others = [], []
    explainer = Explainer(lambda *line: shown.append(line))
    take = explainer.filter("node0", others.append)
    take(b"roce_nic_drop nic: while booting\n")
    explainer.start()
    for psn in (0xa1, 0xa1, 2, 3, 4, 5):
        take(b"roce_nic_drop nic: PSN %#x is early\n" % psn)
    take(b"roce_nic_qp_error nic: QP 2: another kind\n")
    take(b"qemu: a warning\n")
    explainer.stop()
    take(b"roce_nic_drop nic: while shutting down\n")

    assert [text for _, text in shown] == [
        "PSN 0xa1 is early", "PSN 0x2 is early", "PSN 0x3 is early", "QP 2: another kind",
        "PSN 0x5 is early (3 more like this)"]
    assert others == [b"qemu: a warning\n"]
