# SPDX-License-Identifier: GPL-2.0-only
"""The clusters that the product's tests share. Each costs a boot."""

PLAIN = ""
RXE = "--nic roce_nic,rxe"      # node 0 has the NIC under test
IOMMU = "--iommu --cpus 2"      # the second CPU brings more vectors, and true concurrency
JITTER = "--jitter"
NETDEV = "--link netdev"
DEBUG = "--kernel debug"
# A second boot of that, for tests that take the device from a process that has it mapped. In one
# boot with a test that forks such a process, lockdep reports the RDMA core's own two lock orders.
DEBUG_NO_FORK = f"{DEBUG} --seed 2"
LOSSLESS = "--nodes 3 --fabric lossless"
