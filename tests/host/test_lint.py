# SPDX-License-Identifier: GPL-2.0-only
"""Which files `make lint` sees, and that a remembered verdict never hides a fault."""

from pathlib import Path

import pytest

from roce_dev import listing, user_c, verdicts
from roce_lab.host import cache, sandbox


def test_the_listing_obeys_gitignore(tmp_path):
    kept = ["a.c", "build/x", "deep/examples/build/x", "deep/top", "keep.o", "out", "doc/a/b.txt",
            "made"]
    ignored = ["a.o", "deep/b.o", "examples/build/x", "top", "deep/out/x", "doc/b.txt",
               "deep/made", "logs/a/b/c.log", "logs/c.log", ".git/config"]
    for name in kept + ignored:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_text(
        "#a.c\n\n*.o\n!keep.o\nexamples/build/\n/top\nout/\ndoc/*.txt\nlogs/**/*.log\n")
    (tmp_path / "deep/.gitignore").write_text("/made\n")
    assert listing.project_files(tmp_path) == sorted([*kept, ".gitignore", "deep/.gitignore"])


def test_only_a_clean_verdict_on_unchanged_text_is_remembered(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path))
    texts = {"clean": "1", "faulty": "2", "edited": "3"}

    def checked():
        seen = []

        def check(names):
            seen.extend(names)
            if names == ["edited"]:
                texts["edited"] = "4"
            return "a fault\n" if names == ["faulty"] else ""

        assert verdicts.each(list(texts), lambda name: [texts[name]], check) == "a fault\n"
        return sorted(seen)

    assert checked() == ["clean", "edited", "faulty"]
    assert checked() == ["edited", "faulty"]
    assert checked() == ["faulty"]
    texts["edited"] = "3"
    assert checked() == ["edited", "faulty"]


@pytest.mark.parametrize("changed", ["a.c", "inner.h", "settings", "flags"])
def test_a_c_file_is_checked_again_after_a_change_to_what_it_reads(tmp_path, monkeypatch, changed):
    texts = {"a.c": '#include "outer.h"\n', "outer.h": '#include "inner.h"\n', "inner.h": "",
             "settings": "", "flags": ""}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cache, "CHECKOUT", tmp_path)

    def findings():
        flags = ("-DFAULT",) if (tmp_path / "flags").read_text() else ()
        return user_c.check_units(
            [user_c.Unit(f"{sandbox.SOURCE}/a.c", flags, sandbox.SOURCE)],
            lambda source, flags: ["sh", "-c", '! { gcc -E "$@"; cat settings; echo "$@"; } | '
                                   "grep FAULT", "sh", source, *flags],
            [Path(sandbox.SOURCE, "settings")])

    assert findings() == ""
    (tmp_path / changed).write_text("FAULT\n")
    assert "FAULT" in findings()
