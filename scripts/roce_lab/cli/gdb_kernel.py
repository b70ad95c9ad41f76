# SPDX-License-Identifier: GPL-2.0-only
"""Runs in gdb: attaches to a guest's kernel, and keeps the driver's symbols where its module is.

It reads only the guest's memory, so it also works on a guest that hangs.
"""

import collections
import os
import re
import struct
import subprocess
from collections.abc import Callable, Iterator

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

PORT, DRIVER = "/run/gdb", "/symbols/roce_nic.ko"   # as gdb.py places them
_NAME = b"roce_nic\0"
_SYMBOL = struct.Struct("<I4xQ8x")  # an Elf64_Sym's name and value
_MAX_MODULES = 4096


def _run(command: str) -> str:
    return str(gdb.execute(f"with confirm off -- {command}", to_string=True))


def _read(address: int, length: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, length))


def _word(address: int) -> int:
    return int.from_bytes(_read(address, 8), "little")


def _value(expression: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long) {expression}"))


class _Driver:
    """The driver's symbols, which are loaded only while its module is."""

    def __init__(self) -> None:
        table = subprocess.run(["objdump", "-ht", DRIVER], capture_output=True, text=True,
                               check=True).stdout
        found = re.findall(r"^(\w{16}) .{6}[FO] (\S+)\t\w{16} (\S+)$", table, re.MULTILINE)
        # The linker gives some sections an address other than 0, and adds it to their symbols.
        linked = dict(re.findall(r"^ *\d+ (\S+) +\w{8} +(\w{16}) ", table, re.MULTILINE))
        counts = collections.Counter(name for _, _, name in found)
        self._places = {name.encode(): (section, int(value, 16) - int(linked[section], 16))
                        for value, section, name in found
                        if counts[name] == 1 and section in linked and "percpu" not in section}
        # A stripped kernel has no types, but the driver knows struct module.
        _run(f"add-symbol-file {DRIVER}")
        own = gdb.lookup_global_symbol("__this_module")
        self._offsets = {field.name: field.bitpos // 8 for field in own.type.fields()}
        if built := re.search(r"(/[^\s,]+/objects)/drivers/roce_nic/", _run("info sources")):
            _run(f'set substitute-path {built[1]} "{os.environ["ROCE_CHECKOUT"]}"')
        self._loaded = True
        self.drop()

    def _is_ours(self, module: int) -> bool:
        return _read(module + self._offsets["name"], len(_NAME)) == _NAME

    def _symbols(self, module: int) -> Iterator[tuple[bytes, int]]:
        table, count, strings = struct.unpack(
            "<QI4xQ", _read(_word(module + self._offsets["kallsyms"]), 24))
        symbols = list(_SYMBOL.iter_unpack(_read(table, count * _SYMBOL.size)))
        # A byte for each symbol follows the names, so this stays within the module.
        names = _read(strings, max(symbols)[0] + min(count, 128))
        return ((names[start:start + 512].partition(b"\0")[0], value) for start, value in symbols)

    def drop(self) -> None:
        """Forget the symbols. Breakpoints on them become pending."""
        if self._loaded:
            _run(f"remove-symbol-file {DRIVER}")
        self._loaded = False

    def arrives(self, module: int) -> None:
        """Load the symbols if this module is the driver."""
        if not self._is_ours(module):
            return
        self.drop()
        starts = {(self._places[name][0], value - self._places[name][1])
                  for name, value in self._symbols(module) if name in self._places}
        sections = dict(starts)
        if len(sections) < len(starts) or ".text" not in sections:
            print("The guest has loaded another build of roce_nic than the lab's, so it has no "
                  "symbols.")
            return
        _run(f"add-symbol-file {DRIVER} {sections.pop('.text'):#x} "
             + " ".join(f"-s {name} {start:#x}" for name, start in sections.items()))
        self._loaded = True
        print("Loaded the symbols of roce_nic.")

    def leaves(self, module: int) -> None:
        """Forget the symbols if this module is the driver."""
        if self._is_ours(module):
            self.drop()

    def find(self) -> None:
        """Look for the driver among the modules that are loaded."""
        head = link = _value("&modules")
        for _ in range(_MAX_MODULES):
            if (link := _word(link)) == head:
                break
            self.arrives(link - self._offsets["list"])


class _Hook(gdb.Breakpoint):  # type: ignore[misc, unused-ignore]
    """Passes a function's first argument on, and lets the guest run."""

    def __init__(self, function: str, action: Callable[[int], None]) -> None:
        super().__init__(f"*{_value(f'&{function}'):#x}", internal=True)
        self._action = action

    def stop(self) -> bool:
        """gdb calls this at each hit."""
        self._action(_value("$rdi"))
        return False


class _Attach(gdb.Command):  # type: ignore[misc, unused-ignore]
    """Attach to the node again, after a detach or a reboot. Breakpoints are kept."""

    def __init__(self) -> None:
        super().__init__("roce-attach", gdb.COMMAND_RUNNING)
        self._driver = _Driver() if os.path.exists(DRIVER) else None
        if self._driver:
            _Hook("do_init_module", self._driver.arrives)
            _Hook("module_arch_cleanup", self._driver.leaves)

    def invoke(self, _argument: str, _from_terminal: bool) -> None:
        """gdb calls this for the command."""
        if self._driver:
            self._driver.drop()
        _run(f"target remote {PORT}")
        if self._driver:
            self._driver.find()


for setting in ("architecture i386:x86-64", "breakpoint pending on", "remotetimeout 30"):
    _run(f"set {setting}")
try:
    _Attach()
except (gdb.error, AttributeError) as error:
    print(f"The driver's symbols cannot be used: {error}")
    _run(f"target remote {PORT}")
else:
    gdb.execute("roce-attach")
