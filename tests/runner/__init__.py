# SPDX-License-Identifier: GPL-2.0-only
"""The pytest plugin that selects, schedules and counts the tests."""
