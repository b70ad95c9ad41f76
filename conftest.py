# SPDX-License-Identifier: GPL-2.0-only
"""Loads the tests' runner.

pytest reads only the conftest.py above a path that it is given, and takes the part `bench` for the
folder of that name. So this file cannot be in tests/.
"""

pytest_plugins = ["roce_lab.pytest_plugin", "runner.plugin"]
