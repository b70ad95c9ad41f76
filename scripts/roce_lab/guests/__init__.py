# SPDX-License-Identifier: GPL-2.0-only
"""Boots guests, joins their ports, runs commands in them and injects faults."""
