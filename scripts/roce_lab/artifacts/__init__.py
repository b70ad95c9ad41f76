# SPDX-License-Identifier: GPL-2.0-only
"""What the lab fetches and builds: sources, kernels, disks, QEMU and the project's programs."""
