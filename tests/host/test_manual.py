# SPDX-License-Identifier: GPL-2.0-only
"""The pages that lead a reader through the tree name only what is in it."""

import re

import pytest

from roce_lab.host import cache

MANUAL = cache.CHECKOUT / "Documentation"
guides = pytest.mark.parametrize("page", ["architecture.rst", "adding-a-verb.rst"])


@guides
def test_every_path_exists(page):
    paths = re.findall(r"``([\w-]+/[\w./-]+)``", (MANUAL / page).read_text())
    assert paths
    assert [path for path in paths if not (cache.CHECKOUT / path).exists()] == []


@guides
def test_every_function_is_defined_where_the_page_says(page):
    places = re.findall(r"``(\w+)\(\)``\s+in\s+``(\S+)``", (MANUAL / page).read_text())
    assert places
    assert [(name, path) for name, path in places
            if not re.search(rf"(?m)^\w.*\b{name}\(", (cache.CHECKOUT / path).read_text())] == []


@pytest.mark.parametrize("verb", ["resize.?cq|cq.?resize", "atomic.?write", "CAP_STATIC_RATE"])
def test_the_guide_names_every_source_file_that_has_its_example(verb):
    guide = (MANUAL / "adding-a-verb.rst").read_text()
    sources = [str(path.relative_to(cache.CHECKOUT))
               for folder in ("include", "drivers", "providers", "hw_model", "qemu-device")
               for path in (cache.CHECKOUT / folder).rglob("*.[ch]")
               if "tests" not in path.relative_to(cache.CHECKOUT).parts
               and re.search(verb, path.read_text(), re.IGNORECASE)]
    assert sources
    assert [path for path in sources if f"``{path}``" not in guide] == []


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\(Documentation/([\w-]+\.rst)\)",
                        (cache.CHECKOUT / "README.md").read_text())
    assert {*linked, "index.rst"} == {page.name for page in MANUAL.glob("*.rst")}
