# SPDX-License-Identifier: GPL-2.0-only
"""Runs in a guest: writes a dying process's core, and its program and libraries, to stdout.

The kernel's dump has the stack last, and every hole as zeros. So only its headers are used, and the
memory comes from /proc. crashes.py starts this and reads the pieces. Each import costs much time.
"""

import os
import struct
import sys

PIECE = struct.Struct("<IQI")   # the length of a file's name, an offset, and the length of the data
CHUNK = 1 << 18
MAX_FILES = 1024
# Any other name is a guest's path. A LINK has a name that has been sent, a NUL and a second name.
CORE, PROGRAM, OMITTED, LINK = b"core", b"program", b"omitted", b"link"
_SEGMENT = struct.Struct("<IIQQQQQQ")
_TYPE, _OFFSET, _ADDRESS, _SIZE = 0, 2, 3, 5
_LOAD, _DYNAMIC, _PHDR = 1, 2, 6
_AT_PHDR, _AT_PHNUM, _DT_DEBUG = 3, 5, 21
_HEADER_BYTES = 64
_STACK_POINTER = 20 + 112 + 19 * 8  # in the first note, which has the crashed thread's registers
_PAGE = 4096


def _send(name: bytes, offset: int, data: bytes) -> None:
    sys.stdout.buffer.write(PIECE.pack(len(name), offset, len(data)) + name + data)


def _send_all(name: bytes, data: bytes) -> None:
    for start in range(0, len(data), CHUNK):
        _send(name, start, data[start:start + CHUNK])


def _headers(handler: str) -> tuple[bytes, list[list[int]]]:
    """Return the dump up to the end of its notes, and its segments."""
    with (open(f"/proc/{handler}/fd/0", "rb", buffering=0) as dump,
          open(f"/run/roce/core.{handler}", "ab") as taken):
        def read(count: int) -> bytes:
            data = b""
            while len(data) < count and (more := dump.read(count - len(data))):
                taken.write(more)
                data += more
            return data

        head = read(_HEADER_BYTES)
        if not head.startswith(b"\x7fELF\x02"):
            sys.exit("it is no 64-bit program, or its dump was cut short")
        table = read(struct.unpack_from("<H", head, 56)[0] * _SEGMENT.size)
        segments = list(map(list, _SEGMENT.iter_unpack(table)))
        notes = segments[0]
        return head + table + read(notes[_OFFSET] + notes[_SIZE] - len(head + table)), segments


def _send_memory(memory: int, segment: list[int]) -> None:
    done, zeros = 0, bytes(CHUNK)
    while done < segment[_SIZE]:
        try:
            data = os.pread(memory, min(CHUNK, segment[_SIZE] - done), segment[_ADDRESS] + done)
        except (OSError, OverflowError):
            data = b""
        if not zeros.startswith(data):
            _send(CORE, segment[_OFFSET] + done, data)
        done += len(data) or _PAGE


def _send_core(handler: str, memory: int, limit: int) -> None:
    head, segments = _headers(handler)
    (stack,) = struct.unpack_from("<Q", head, segments[0][_OFFSET] + _STACK_POINTER)
    end = len(head) + -len(head) % _PAGE
    omitted = 0
    # A stack that has overflowed begins above the pointer.
    for each in sorted((each for each in segments if each[_TYPE] == _LOAD), key=lambda each: (
            not -CHUNK <= stack - each[_ADDRESS] < each[_SIZE], each[_SIZE])):
        if end + each[_SIZE] > limit:
            omitted += each[_SIZE]
            each[:] = [0] * len(each)
        else:
            each[_OFFSET] = end
            end += each[_SIZE]
            _send_memory(memory, each)
    table = b"".join(_SEGMENT.pack(*each) for each in segments)
    _send_all(CORE, head[:_HEADER_BYTES] + table + head[_HEADER_BYTES + len(table):])
    _send(CORE, end, b"")
    if omitted:
        _send(OMITTED, 0, b"%d" % omitted)


def _libraries(thread: str, memory: int) -> list[tuple[bytes, int]]:
    """Return the loader's name for each library, by which gdb seeks it, and an address in it."""
    def words(address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", os.pread(memory, 8 * count, address))

    found: list[tuple[bytes, int]] = []
    try:
        with open(f"/proc/{thread}/auxv", "rb") as file:
            vector = dict(struct.iter_unpack("<QQ", file.read()))
        segments = {each[_TYPE]: each for each in _SEGMENT.iter_unpack(
            os.pread(memory, vector[_AT_PHNUM] * _SEGMENT.size, vector[_AT_PHDR]))}
        dynamic = segments[_DYNAMIC]
        tags = words(dynamic[_ADDRESS] + vector[_AT_PHDR] - segments[_PHDR][_ADDRESS],
                     dynamic[_SIZE] // 8)
        link = words(dict(zip(tags[::2], tags[1::2]))[_DT_DEBUG], 2)[1]
        while link and len(found) < MAX_FILES:
            _, name, address, link = words(link, 4)
            found.append((os.pread(memory, _PAGE, name).partition(b"\0")[0], address))
    except (OSError, OverflowError, KeyError, struct.error):
        pass    # it is static, or has overwritten the list
    return found


def _send_files(thread: str, memory: int, limit: int) -> None:
    """/proc also leads to a file that has been deleted, or is in another mount namespace."""
    with open(f"/proc/{thread}/maps", "rb") as maps:
        lines = [line.rstrip(b"\n").split(None, 5) for line in maps]
    mapped = [(range(*(int(each, 16) for each in line[0].split(b"-"))), line[5])
              for line in lines if line[-1].startswith(b"/")]
    program = os.fsencode(os.readlink(f"/proc/{thread}/exe"))
    wanted = {program: (f"/proc/{thread}/exe", PROGRAM)}
    for name, address in _libraries(thread, memory):
        if not name.startswith(b"/") or name != os.path.normpath(name):
            name = b"/" + os.path.basename(name)
        for span, path in mapped:
            if address in span and name not in (b"/", b"/.", b"/.."):
                wanted.setdefault(
                    path, (f"/proc/{thread}/map_files/{span.start:x}-{span.stop:x}", name))
    for path, (link, name) in list(wanted.items())[:MAX_FILES - 1]:
        try:
            if os.path.isfile(link) and 0 < (size := os.stat(link).st_size) < limit:
                limit -= size
                with open(link, "rb") as file:
                    for start in range(0, size, CHUNK):
                        _send(name, start, file.read(CHUNK))
                _send(LINK, 0, name + b"\0" + path)
        except OSError:
            continue    # the core is worth having without it


def _main(handler: str, thread: str, limit: int) -> None:
    memory = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    _send_core(handler, memory, limit)
    _send_files(thread, memory, limit)


if __name__ == "__main__":
    _main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
