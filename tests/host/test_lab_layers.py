# SPDX-License-Identifier: GPL-2.0-only
"""The lab's packages are layers: none imports from one above it, so there is no cycle."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from roce_lab.host import cache

TOP = cache.SCRIPTS / "roce_lab"
LAYERS = ["base", "host", "artifacts", "fabric", "sim", "guests", "api", "cli"]


def imported(source, package):
    """Yield the full name of all that a module imports, within functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def upward(source, package):
    higher = LAYERS[LAYERS.index(package.split(".")[1]) + 1:]
    forbidden = ("roce_dev.", *(f"roce_lab.{layer}." for layer in higher))
    return [name for name in imported(source, package) if f"{name}.".startswith(forbidden)]


def test_every_module_is_in_a_layer():
    assert {path.relative_to(TOP).parts[0] for path in TOP.rglob("*.py")} == {
        "__init__.py", "pytest_plugin.py", *LAYERS}


def test_no_module_imports_from_a_higher_layer():
    found = {str(path): upward(path.read_text(),
                               ".".join(path.parent.relative_to(cache.SCRIPTS).parts))
             for path in TOP.glob("*/**/*.py")}
    assert len(found) > len(LAYERS)
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize("line", [
    "from ..guests.agent import Agent", "from .. import cli", "import roce_lab.sim.engine",
    "def late(): from roce_lab.fabric import plan", "import roce_dev"])
def test_an_upward_import_is_found_in_any_form(line):
    assert len(upward(f"from ..base import report\n{line}", "roce_lab.host")) == 1


def test_the_command_does_not_load_the_api():
    loaded = subprocess.run([sys.executable, "-X", "importtime", cache.SCRIPTS / "roce-lab",
                             "--version"], capture_output=True, text=True, check=True).stderr
    assert "roce_lab.cli" in loaded and "roce_lab.api" not in loaded
