# SPDX-License-Identifier: GPL-2.0-or-later

if config_all_devices.has_key('CONFIG_ROCE_NIC') and config_all_devices.has_key('CONFIG_Q35')
  roce_nic_interface = declare_dependency(include_directories: include_directories(
    '../../../hw/net/roce-nic/include', '../../../hw/net/roce-nic/include/uapi'))

  qtests_x86_64 += ['roce-nic-test']
  qtests += {'roce-nic-test': [roce_nic_interface, files('card.c', 'faults.c')]}
endif
