# SPDX-License-Identifier: GPL-2.0-only
"""What roce-lab does when its streams are slow, closed or full. None of this needs a guest."""

import os
import subprocess
import sys

import pytest

from lib.cluster import ROCE_LAB
from lib.lab_user import SECONDS, read_slowly
from roce_lab.host import cache

PRINTERS = ["--help", "--version", "cache show", "switch show --help", "fault --help"]


def program(body):
    """Return a command that runs a line of Python as roce-lab runs an action."""
    return [sys.executable, "-c", f"""if True:
        import sys
        sys.path.insert(0, {str(cache.SCRIPTS)!r})
        from roce_lab.base import lifetime, output, report
        def action():
            {body}
        sys.exit(lifetime.guarded(action))"""]


def in_shell(argv, redirection, **how):
    return subprocess.run(["sh", "-c", f'exec "$@" {redirection}', "sh", *argv], text=True,
                          timeout=SECONDS, stderr=subprocess.PIPE, **how)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("words", PRINTERS)
@pytest.mark.parametrize("redirection, cause", [
    (">/dev/full", "No space left on device"), (">&-", "Bad file descriptor")])
def test_lost_output_is_a_failure_with_its_cause(words, redirection, cause):
    done = in_shell([ROCE_LAB, *words.split()], redirection)
    assert (done.returncode, done.stderr) == (
        1, f"roce-lab: cannot write to standard output: {cause}\n")


def test_a_reader_that_has_left_gives_the_status_of_sigpipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = in_shell([ROCE_LAB, "--help"], "", stdout=pipe)
    assert (done.returncode, done.stderr) == (
        141, "roce-lab: cannot write to standard output: Broken pipe\n")


@pytest.mark.parametrize("redirection, own, status", [
    ("2>/dev/full", 0, 1), ("2>/dev/full", 7, 7), ("2>&-", 0, 0)])
def test_work_goes_on_without_stderr(redirection, own, status):
    done = in_shell(program(f"report.say('news'); print(output.must_stop()); return {own}"),
                    redirection, stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (status, "False\n")


@pytest.mark.parametrize("stream, call", [
    ("stdout", "print('x' * 300000)"), ("stdout", "output.write(1, b'x' * 300000 + b'\\n')"),
    ("stderr", "report.say('x' * 300000)")])
def test_a_non_blocking_stream_loses_nothing(stream, call):
    status, data = read_slowly(program(f"{call}; return 0"), stream)
    assert (status, data.removeprefix(b"roce-lab: ")) == (0, b"x" * 300000 + b"\n")


def test_a_report_that_cannot_be_written_fails_the_run_and_leaves_no_part(tmp_path):
    (tmp_path / "out").mkdir()
    done = in_shell(["prlimit", "--fsize=10", ROCE_LAB, "run", "--junit", "j.xml", "--", "true"],
                    "", cwd=tmp_path / "out")
    assert (done.returncode, done.stderr) == (
        1, f"roce-lab: cannot write {tmp_path}/out/j.xml: File too large\n")
    assert not os.listdir(tmp_path / "out")
