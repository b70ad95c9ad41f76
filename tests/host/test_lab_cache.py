# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab cache`, on small made-up caches. test_lab_examples.py carries a real one."""

import gzip
import io
import itertools
import json
import os
import tarfile
import zlib

import pytest

from lib.lab_user import roce_lab
from roce_lab.base.report import LabError
from roce_lab.host import archive, cache, compressor, inventory

STATUS = ("Package: libibverbs1\nStatus: install ok installed\nVersion: 56.1-1\n\n"
          "Package: gone\nStatus: deinstall ok config-files\nVersion: 1\n")
ENTRY = "tree-0123456789ab"


def in_cache(folder, *words):
    """Another process than this one, whose own use of a cache would never end."""
    return roce_lab("cache", *words, env={**os.environ, "ROCE_LAB_CACHE": str(folder)})


def files_in(folder):
    return {str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else
            path.is_file() and (path.read_bytes(), path.stat().st_mode, int(path.stat().st_mtime))
            for path in inventory.walk(folder) if "locks" not in path.relative_to(folder).parts}


def make_tree(folder):
    (folder / "root/var/lib/dpkg").mkdir(parents=True)
    (folder / "root/var/lib/dpkg/status").write_text(STATUS)
    (folder / "root/usr").mkdir()
    (folder / os.fsdecode(b"root/usr/caf\xe9 " + b"long" * 40)).write_bytes(os.urandom(100_000))
    (folder / "root/usr/cc").write_text("a program")
    (folder / "root/usr/cc").chmod(0o755)
    (folder / "root/usr/awk").symlink_to("/etc/alternatives/awk")
    (folder / "root/bin").symlink_to("usr")


def make_driver(folder):
    (folder / "objects").mkdir()
    (folder / "objects/main.o").touch()
    (folder / "roce_nic.ko").write_text("a module")


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """An archive of tmp_path/first, which holds a tree, a layer, a build and something unneeded."""
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path / "first"))
    monkeypatch.setattr(compressor, "MEMBER_BYTES", 20_000)

    def needs():
        tree = cache.entry("tree", [], make_tree) / "root"
        cache.entry("layer", [], lambda folder: os.link(tree / "usr/cc", folder / "cc"))
        cache.refresh(cache.place("checkout", []) / "driver", "one", make_driver)
        return tree

    cache.entry("unneeded", [], lambda _: None)
    needs()
    with cache.recording() as needed:
        tree = needs()
    archive.write(tmp_path / "lab.tar.gz", tree, needed)
    return tmp_path / "lab.tar.gz"


def test_an_import_brings_what_was_needed_to_another_place(exported, tmp_path, monkeypatch):
    name = cache.place("tree", []).name
    second = tmp_path / "another: 'cache'"
    assert in_cache(second, "import", exported).returncode == 0
    before, after = files_in(tmp_path / "first"), files_in(second)
    assert {path: each for path, each in after.items() if cache.PREBUILT not in path
            and path != inventory.IMPORTED} == {
        path: each for path, each in before.items()
        if not path.startswith(("unneeded", "checkout", inventory.IMPORTED))}
    assert next(second.glob("layer-*/cc")).samefile(second / name / "root/usr/cc")

    assert "already holds" in in_cache(second, "import", exported).stderr
    shown = in_cache(second, "show").stdout
    assert name in shown and "libibverbs1 56.1-1" in shown
    assert files_in(second) == after

    assert cache.prebuilt(second / name / "root", "driver", "two") is None
    build = cache.prebuilt(second / name / "root", "driver", "one")
    assert sorted(os.listdir(build)) == [cache.STAMP, "roce_nic.ko"]

    monkeypatch.setenv("ROCE_LAB_CACHE", str(second))
    archive.write(tmp_path / "again.tar.gz", second / name / "root",
                  {build, *inventory.entries()})
    assert gzip.decompress((tmp_path / "again.tar.gz").read_bytes()).count(b"a module") == 1


def test_the_manifest_has_a_format_and_the_packages_versions(exported):
    with tarfile.open(exported) as tar:
        manifest = json.load(tar.extractfile(tar.next()))
    assert (manifest["format"], manifest["roce-lab"]) == (1, cache.version())
    assert manifest["entries"][cache.place("tree", []).name] == {"libibverbs1": "56.1-1"}


SOURCES = "deb http://{0}mirror.example:8080/debian trixie main\n" \
          "deb [arch=amd64] https://{1}other.example/a@b trixie-security main\n"


@pytest.mark.parametrize("chosen, login", [
    ("", ""), ("http://mirror.example:8080/debian", ""),
    ("http://bob:own%2F\\1@mirror.example:8080/debian", "bob:own%2F\\1@"),
    ("http://bob:own@mirror.example/debian http://bob:own@other.example", "")],
    ids=["no mirror", "no login", "own login", "other port or scheme"])
def test_a_mirrors_password_stays_behind(chosen, login, tmp_path, monkeypatch):
    private = SOURCES.format("alice:s3cret@x@", "s3cret@")
    names = ["root/etc/apt/sources.list", "root/etc/apt/sources.list.d/more.list"]

    def make(folder):
        for name in names:
            (folder / name).parent.mkdir(parents=True)
            (folder / name).write_text(private)

    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path / "first"))
    trees = [cache.entry(name, [], make) for name in ("tree", "layer")]
    archive.write(tmp_path / "lab.tar.gz", trees[0] / "root", set(trees))
    unpacked = gzip.decompress((tmp_path / "lab.tar.gz").read_bytes())
    assert b"s3cret" not in unpacked and b"alice" not in unpacked

    monkeypatch.setenv("ROCE_LAB_MIRROR", chosen)
    assert in_cache(tmp_path / "second", "import", tmp_path / "lab.tar.gz").returncode == 0
    for tree, name in itertools.product(trees, names):
        assert (tree / name).read_text() == private
        assert (tmp_path / "second" / tree.name / name).read_text() == SOURCES.format(login, "")


def test_a_failed_export_keeps_the_old_archive(exported, tmp_path):
    before = files_in(tmp_path)
    with pytest.raises(LabError, match="cannot write"):
        archive.write(exported, cache.place("tree", []) / "root", {cache.place("missing", [])})
    assert files_in(tmp_path) == before


def refused(source, tmp_path, why):
    target = tmp_path / "target"
    target.mkdir(exist_ok=True)
    before = files_in(tmp_path)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(LabError, match=why):
        patch.setenv("ROCE_LAB_CACHE", str(target))
        archive.read(source)
    assert files_in(tmp_path) == before


def first_member(data):
    """A gzip file that is cut off here is still a whole one."""
    reader = zlib.decompressobj(wbits=31)
    reader.decompress(data)
    assert reader.unused_data
    return data[:-len(reader.unused_data)]


@pytest.mark.parametrize("damage, why", [
    (lambda data: data[:len(data) // 2], "ended before"),
    (lambda data: data[:-4], "ended before"),
    (lambda data: data[:30_000] + bytes([data[30_000] ^ 1]) + data[30_001:], "cannot import"),
    (first_member, "cannot import"),
    (lambda data: b"", "cannot import"),
    (lambda data: b"<html>Not found</html>", "cannot import"),
], ids=["half", "tail", "one bit", "one member", "empty", "html"])
def test_a_damaged_archive_changes_nothing(exported, tmp_path, damage, why):
    exported.write_bytes(damage(exported.read_bytes()))
    refused(exported, tmp_path, why)


def test_the_cache_that_was_exported_already_holds_its_archive(exported):
    done = in_cache(cache.root(), "import", exported)
    assert done.returncode == 0 and "already holds" in done.stderr


def test_an_import_does_not_mix_with_what_a_cache_holds(exported, tmp_path):
    (tmp_path / "target" / ENTRY).mkdir(parents=True)
    (tmp_path / "target" / ENTRY / cache.STAMP).touch()
    refused(exported, tmp_path, "cache clear")


def member(name, kind=tarfile.REGTYPE, target="", mode=0o644):
    made = tarfile.TarInfo(name)
    made.type, made.linkname, made.mode = kind, target, mode
    return made


def made_up(path, more, **changes):
    members = [member(ENTRY, tarfile.DIRTYPE), member(f"{ENTRY}/{cache.STAMP}"),
               member(f"{ENTRY}/root", tarfile.DIRTYPE),
               member(f"{ENTRY}/root/etc", tarfile.DIRTYPE), *more]
    text = json.dumps({"format": 1, "members": len(members), "bytes": 0, "entries": {ENTRY: {}},
                       **changes}).encode()
    with tarfile.open(path, "w:gz") as tar:
        first = member(archive.MANIFEST)
        first.size = len(text)
        tar.addfile(first, io.BytesIO(text))
        for each in members:
            tar.addfile(each)
    return path


DEEP = f"{ENTRY}/root/etc/link"
ASTRAY = "not in a folder of the cache"
ODD = "not a file, a folder or a link"


@pytest.mark.parametrize("members, why", [
    ([("../../ours/new",)], ASTRAY),
    ([("{ours}/new",)], ASTRAY),
    ([(f"{ENTRY}/../../../ours/new",)], ASTRAY),
    ([(f"{ENTRY}/..", tarfile.DIRTYPE)], ASTRAY),
    ([("locks", tarfile.DIRTYPE)], ASTRAY),
    ([(DEEP, tarfile.SYMTYPE, "{ours}"), (f"{DEEP}/new",)], ASTRAY),
    ([(DEEP, tarfile.SYMTYPE, "{ours}"), (DEEP, tarfile.DIRTYPE)], "exists"),
    ([(DEEP, tarfile.SYMTYPE, "{ours}/file"), (DEEP,)], "exists"),
    ([(DEEP, tarfile.LNKTYPE, "{ours}/file")], ODD),
    ([(DEEP, tarfile.SYMTYPE, "{ours}/file"), (f"{DEEP}2", tarfile.LNKTYPE, DEEP)], ODD),
    ([(DEEP, tarfile.FIFOTYPE)], ODD),
    ([(f"{ENTRY}/root/usr", tarfile.SYMTYPE, "{ours}")], "leads out"),
    ([(f"{ENTRY}/root/usr", tarfile.SYMTYPE, "etc/link"), (DEEP, tarfile.SYMTYPE, "{ours}")],
     "leads out"),
])
def test_no_member_reaches_out_of_the_cache(members, why, tmp_path):
    ours = tmp_path / "ours"
    ours.mkdir()
    (ours / "file").write_text("untouched")
    source = made_up(tmp_path / "a.tar.gz", [
        member(*(part.format(ours=ours) if isinstance(part, str) else part for part in each))
        for each in members])
    refused(source, tmp_path, why)


@pytest.mark.parametrize("changes, why", [
    ({"format": 2}, "its format is 2"), ({"members": 3}, "more than"),
    ({"members": 5}, "less than"), ({"bytes": 10**18}, "has room for"),
    ({"bytes": "many"}, "lacks 'bytes'"), ({"entries": {"..": {}}}, "name of an entry"),
    ({"entries": {ENTRY: {}, "other-0123456789ab": {}}}, "unfinished"),
])
def test_a_wrong_manifest_is_refused(changes, why, tmp_path):
    refused(made_up(tmp_path / "a.tar.gz", [], **changes), tmp_path, why)


def test_an_imported_file_is_never_set_uid_or_writable_by_others(tmp_path):
    source = made_up(tmp_path / "a.tar.gz", [member(f"{ENTRY}/su", mode=0o6777)])
    assert in_cache(tmp_path / "cache", "import", source).returncode == 0
    assert (tmp_path / "cache" / ENTRY / "su").stat().st_mode & 0o7777 == 0o755


def test_clear_removes_only_what_the_lab_made(exported, tmp_path):
    root = tmp_path / "shared"
    for name in ("notes.txt", "build-0123456789ab/a.o", "checkout-0123456789ab/a.c", "wire/b",
                 "logs/mine.log", "fuzz-findings/crash", f"../elsewhere/{cache.STAMP}"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("the user's")
    (root / "link-0123456789ab").symlink_to("../elsewhere")
    before = files_in(tmp_path)

    assert in_cache(root, "import", exported).returncode == 0
    for name in ("unfinished-0123456789ab/half", "locks/unfinished-0123456789ab", "locks/wire",
                 f"checkout-aaaaaaaaaaaa/wire/{cache.STAMP}", "logs/up-default.log",
                 "lint-verdicts/0123456789ab"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "unfinished-0123456789ab/out").symlink_to(tmp_path / "elsewhere")
    done = in_cache(root, "clear")
    assert done.returncode == 0 and "notes.txt" in done.stderr
    assert files_in(tmp_path) == before


def test_clear_and_import_refuse_a_cache_that_is_in_use(exported, tmp_path):
    (cache.root() / inventory.IMPORTED).unlink()
    before = files_in(tmp_path)
    for words in (["clear"], ["import", exported]):
        done = in_cache(cache.root(), *words)
        assert done.returncode == 1 and "a lab is using" in done.stderr
    assert files_in(tmp_path) == before
