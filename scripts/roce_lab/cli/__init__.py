# SPDX-License-Identifier: GPL-2.0-only
"""The command line of roce-lab, and its actions."""
