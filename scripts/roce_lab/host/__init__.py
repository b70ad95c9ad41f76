# SPDX-License-Identifier: GPL-2.0-only
"""What the lab has on the host: its cache, Debian trees, and the sandboxes that enter them."""
