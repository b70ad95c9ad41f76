# SPDX-License-Identifier: GPL-2.0-only
"""The manual's named blocks of commands, which tests and benchmarks run as they stand."""

import re
import textwrap

from roce_lab.host import cache


def blocks(page: str) -> dict[str, str]:
    """Return those of a page such as "applications", by name."""
    text = (cache.CHECKOUT / f"Documentation/{page}.rst").read_text()
    return {name: textwrap.dedent(block) for name, block in re.findall(
        r"^   :name: (\S+)\n\n((?:   .*\n)+)", text, re.MULTILINE)}
