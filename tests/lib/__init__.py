# SPDX-License-Identifier: GPL-2.0-only
"""What tests share: booting guests, driving their tools, and making traffic."""
