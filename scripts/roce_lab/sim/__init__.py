# SPDX-License-Identifier: GPL-2.0-only
"""The simulator: scenario files, running them in virtual time, and their results."""
