# SPDX-License-Identifier: GPL-2.0-only
"""Fabrics: their files, the plans that switches are built from, and the live switches."""
