# SPDX-License-Identifier: GPL-2.0-only
"""The Debian mirror. A tree's apt sources hold its user and password, but an export's must not."""

import os
import re

_SOURCES = re.compile(r"[^/]+/root/etc/apt/sources\.list(?:\.d/[^/]+)?")
_URL = re.compile(rb"(?P<scheme>[\w+]+://)(?P<login>[^/\s]*@)?(?P<host>[^/\s]*)")


def chosen() -> list[str]:
    """Return the mirrors that the user has named, as mmdebstrap takes them."""
    return os.environ.get("ROCE_LAB_MIRROR", "").split()


def is_sources(name: str) -> bool:
    """Return whether a path within the cache is a tree's list of apt sources."""
    return bool(_SOURCES.fullmatch(name))


def without_login(sources: bytes) -> bytes:
    """Return apt sources with no user or password in any URL."""
    return _URL.sub(rb"\g<scheme>\g<host>", sources)


def with_login(sources: bytes) -> bytes:
    """Give each URL the login of the chosen mirror that has the same scheme, host and port."""
    ours = {without_login(url[0]): url[0]
            for url in _URL.finditer(os.fsencode(" ".join(chosen()))) if url["login"]}
    return _URL.sub(lambda url: ours.get(url[0], url[0]), sources)
