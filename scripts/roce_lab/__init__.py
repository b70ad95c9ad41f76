# SPDX-License-Identifier: GPL-2.0-only
"""The lab: builds the NIC's software, boots guests on it, and runs commands in them.

Its packages are layers. From the lowest up, they are base, host, artifacts, fabric, sim, guests
and cli. Each imports only from those below it.
"""
