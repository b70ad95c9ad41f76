# SPDX-License-Identifier: GPL-2.0-only
"""The project's make targets, built on the lab."""
