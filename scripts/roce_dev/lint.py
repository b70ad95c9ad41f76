# SPDX-License-Identifier: GPL-2.0-only
"""`make lint`: each checker must catch a known fault, and find none in the project."""

import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from roce_lab.artifacts import builds, checkout, kernels, sources
from roce_lab.base.report import LabError, UsageError, say
from roce_lab.host import cache, sandbox, trees

from . import user_c, verdicts
from .commands import capture
from .listing import KERNEL_CODE, project_files

# The licences themselves, and files whose format allows no comment.
_WITHOUT_SPDX = ("LICENSES/", "VERSION", "debian/copyright")
_SETTINGS = (".flake8", "pyproject.toml")
_ENDIAN_BUG = """#include <linux/types.h>
u32 sample(__le32 value);
u32 sample(__le32 value) { int unused; unused = 0; return value; }
"""
_WITHOUT_COMPAT = "ccflags-y := -I$(src)/include -I$(src)/include/uapi -I$(src)/drivers/roce_nic\n"


class Findings(LabError):
    """What a checker objects to."""


def _head(name: str) -> str:
    with open(cache.CHECKOUT / name, errors="replace") as file:
        return "".join(file.readline() for _ in range(20))


def _written_in(suffix: str, interpreter: str) -> list[str]:
    return [name for name in project_files()
            if name.endswith(suffix) or re.match(rf"#!.*\b(?:{interpreter})\b", _head(name))]


def _contents(names: Sequence[str]) -> verdicts.Recipe:
    return [part for name in names for part in (name, (cache.CHECKOUT / name).read_bytes())]


def _capture(line: Sequence[str]) -> tuple[int, str]:
    done = capture(line, merged=True)
    return done.returncode, done.stdout


def _tool(argv: Sequence[str], cwd: Path = sandbox.SOURCE) -> tuple[int, str]:
    return _capture(sandbox.command(trees.tools(), argv, cwd=cwd))


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="lint-", dir=cache.root()) as folder:
        yield Path(folder)


def _must_catch(result: tuple[int, str], complaint: str) -> None:
    if not result[0] or complaint not in result[1]:
        raise Findings(f"{result[1]}it missed a known fault ({complaint}), so it is not working")


def _try_sample(argv: Callable[[str], Sequence[str]], name: str, text: str, complaint: str) -> None:
    with _scratch() as folder:
        (folder / name).write_text(text)
        _must_catch(_tool(argv(str(sandbox.inside(folder / name)))), complaint)


def _findings(argv: Sequence[str], cwd: Path = sandbox.SOURCE) -> str:
    status, output = _tool(argv, cwd)
    return (output or f"{argv[0]} ended with status {status}\n") if status else ""


def _allow_none(findings: str) -> None:
    if findings:
        raise Findings(findings)


def _simple(argv: Sequence[str], files: list[str], name: str, text: str, complaint: str) -> int:
    _try_sample(lambda sample: [*argv, sample], name, text, complaint)
    _allow_none(verdicts.whole(
        lambda: [trees.tools().parent.name, *argv, *_contents([*_SETTINGS, *files])],
        lambda: _findings([*argv, *files])))
    return len(files)


def spdx() -> int:
    """Every file names its licence."""
    files = [name for name in project_files() if not name.startswith(_WITHOUT_SPDX)]
    _allow_none("".join(f"{name}: no SPDX line near the top\n" for name in files
                        if "SPDX-License-Identifier: " not in _head(name)))
    return len(files)


def flake8() -> int:
    """All Python."""
    return _simple(["flake8", "--config=.flake8"], _written_in(".py", "python3"), "sample.py",
                   "import os\n", "F401")


def mypy() -> int:
    """The Python in scripts/, as the oldest host runs it."""
    files = [name for name in _written_in(".py", "python3") if name.startswith("scripts/")]
    return _simple(["mypy", "--config-file=pyproject.toml", "--cache-dir=/tmp/mypy"], files,
                   "sample.py", "def f(x): pass\n", "no-untyped-def")


def shellcheck() -> int:
    """All shell scripts."""
    return _simple(["shellcheck", "--norc"], _written_in(".sh", "sh|bash"), "sample.sh",
                   "#!/bin/sh\nrm $1\n", "SC2086")


def checkpatch() -> int:
    """The driver, its KUnit suites and the headers."""
    linux = sandbox.inside(sources.linux())
    files = [name for name in project_files()
             if name.startswith(KERNEL_CODE) and name.endswith((".c", ".h"))]
    argv = [f"{linux}/scripts/checkpatch.pl", "--strict", f"--root={linux}", "--terse",
            "--no-summary", "--show-types", "--file"]
    with _scratch() as folder:
        # It writes to its working folder, and some of its rules go by a file's relative path.
        checkout.mirror(checkout.sources(files), folder)
        # Only --strict objects to a second blank line.
        (folder / "sample.c").write_text("int a;\n\n\nint b;\n")
        _must_catch(_tool([*argv, "sample.c"], sandbox.inside(folder)), "LINE_SPACING")
        tree = trees.tools().parent.name
        _allow_none(verdicts.each(
            files, lambda name: [tree, *argv, name, (folder / name).read_bytes()],
            lambda names: _findings([*argv, *names], sandbox.inside(folder)), batch=8))
    return len(files)


def _kernel_build(kernel: kernels.Kernel, folder_name: str, module: str,
                  sparse: bool = True, compat: bool = True) -> int:
    """Build one module from nothing with W=1, and allow no warning from any tool."""
    overrides = f"obj-m := {module}.o\n" + ("" if compat else _WITHOUT_COMPAT)
    checks = ["-k", "W=1", *(["C=1", "CF=-D__CHECK_ENDIAN__"] if sparse else [])]
    files = [name for name in project_files()
             if name.startswith(folder_name) and name.endswith(".c")]

    def build() -> str:
        with _scratch() as folder:
            command = builds.kbuild(kernel, folder, checks)
            with open(folder / "Kbuild", "a") as kbuild:
                kbuild.write(overrides)
            status, output = _capture(command)
        output = output.replace(f"{sandbox.inside(folder)}/", "")
        if status or re.search(r"\b(warning|error):", output, re.IGNORECASE):
            return re.sub(r"(?m)^(  (CC|LD|CHECK|MODPOST) |make).*\n", "", output) or output
        # Kbuild skips a sparse that is too old for it, with only a message.
        checked = set(re.findall(r"^  CHECK +(\S+)", output, re.MULTILINE))
        return "".join(f"sparse did not see {name}\n" for name in files
                       if sparse and name not in checked)

    with _scratch() as folder:
        line = builds.kbuild(kernel, folder, checks)
        (folder / "Kbuild").write_text("obj-m := sample.o\n")
        (folder / "sample.c").write_text(_ENDIAN_BUG)
        result = _capture(line)
    for complaint in ["unused-but-set-variable", *["restricted __le32"] * sparse]:
        _must_catch(result, complaint)
    make = [word for word in line[line.index("--"):] if not word.startswith(("M=", "-j"))]
    _allow_none(verdicts.whole(
        lambda: [trees.base().parent.name, *make, overrides,
                 *_contents(list(checkout.sources(builds.MODULE_SOURCES)))], build))
    return len(files)


def driver() -> int:
    """sparse and W=1, against Debian's kernel, with no compat code, as in that kernel's tree."""
    return _kernel_build(kernels.stock(), "drivers/", "roce_nic", compat=False)


def oldest() -> int:
    """W=1, against the oldest kernel."""
    return _kernel_build(kernels.oldest(), "drivers/", "roce_nic", sparse=False)


def newest() -> int:
    """W=1, against the newest kernel."""
    return _kernel_build(kernels.newest(), "drivers/", "roce_nic", sparse=False)


def kunit() -> int:
    """sparse and W=1, against the debug kernel. The suites' module has a copy of the driver."""
    return _kernel_build(kernels.debug(), "kunit/", "roce_nic_kunit")


def _user_c(command: user_c.Command, text: str, complaint: str, *settings: Path) -> int:
    _try_sample(lambda sample: command(sample, []), "sample.c", text, complaint)
    files = [name for name in project_files()
             if name.endswith(".c") and not name.startswith(KERNEL_CODE)]
    _allow_none(user_c.check_files(files, command, settings))
    return len(files)


def gcc() -> int:
    """User-space C, whatever warnings its own Makefile asks for."""
    return _user_c(lambda source, flags: ["gcc", "-O2", "-Wall", "-Wextra", "-Werror", *flags,
                                          "-S", "-o", "/dev/null", source],
                   "int f(int a, unsigned int b) { return a < b; }\n", "sign-compare")


def clang_tidy() -> int:
    """User-space C."""
    checks = sandbox.SOURCE / ".clang-tidy"
    return _user_c(lambda source, flags: ["clang-tidy", "--quiet", f"--config-file={checks}",
                                          source, "--", *flags],
                   "int f(void) { int *p = 0; return *p; }\n", "core.NullDereference", checks)


def _sphinx(folder: Path) -> tuple[int, str]:
    return _capture(sandbox.command(trees.layer("sphinx", ["python3-sphinx"]), [
        "sphinx-build", "--isolated", "--quiet", "--fail-on-warning", "--builder", "dummy",
        folder, "/tmp/manual"]))


def sphinx() -> int:
    """The manual."""
    with _scratch() as folder:
        (folder / "index.rst").write_text("Title\n=====\n\n:doc:`missing`\n")
        _must_catch(_sphinx(sandbox.inside(folder)), "unknown document")
    status, output = _sphinx(sandbox.SOURCE / "Documentation")
    _allow_none(output or ("sphinx-build failed" if status else ""))
    return sum(name.endswith(".rst") for name in project_files())


CHECKERS = {checker.__name__.replace("_", "-"): checker for checker in (
    spdx, flake8, mypy, shellcheck, sphinx, checkpatch, gcc, clang_tidy, driver, oldest, newest,
    kunit)}


def _run(name: str) -> NoReturn:
    started = time.monotonic()
    try:
        if not (count := CHECKERS[name]()):
            raise Findings("it found no file to check")
    except (LabError, OSError) as findings:
        sys.stdout.write(f"{str(findings).rstrip()}\nlint: {name}: FAILED\n")
        sys.exit(1)
    print(f"lint: {name}: {count} files clean ({time.monotonic() - started:.0f} s)")
    sys.exit(0)


def main(arguments: list[str]) -> int:
    """Run the named checkers, or all of them, at once: one's download overlaps another's build."""
    if unknown := [name for name in arguments if name not in CHECKERS]:
        raise UsageError(f"there is no checker {unknown[0]!r}; choose from {', '.join(CHECKERS)}")
    if arguments != ["spdx"]:
        trees.base()    # so that, if it fails, it fails once
    running = {}
    try:
        for name in dict.fromkeys(arguments or CHECKERS):
            process = multiprocessing.get_context("fork").Process(target=_run, args=[name])
            process.start()
            running[name] = process
        for process in running.values():
            process.join()
    finally:
        for process in running.values():
            process.terminate()
    if failed := [name for name, process in running.items() if process.exitcode]:
        say(f"to run only what failed: make lint CHECKS='{' '.join(failed)}'")
    return int(bool(failed))
