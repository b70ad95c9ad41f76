# SPDX-License-Identifier: GPL-2.0-only
"""The lab: builds the NIC's software, boots guests on it, and runs commands in them."""
