# SPDX-License-Identifier: GPL-2.0-only
"""What every command needs: errors, output, files, signals and argument types."""
