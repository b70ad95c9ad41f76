# SPDX-License-Identifier: GPL-2.0-or-later

if config_all_devices.has_key('CONFIG_ROCE_NIC')
  # add-to-qemu writes this folder, which sets roce_nic_sources.
  subdir('sources')

  # A library of its own keeps the model's include paths from the rest of QEMU.
  # A frame passes many small functions, which link-time optimisation merges.
  roce_nic_deflate = dependency('libdeflate')
  roce_nic_lib = static_library(
    'roce-nic', roce_nic_sources + genh,
    include_directories: include_directories('hw_model', 'include', 'include/uapi'),
    c_args: '-flto',
    dependencies: [glib, roce_nic_deflate],
    build_by_default: false)

  system_ss.add(when: 'CONFIG_ROCE_NIC', if_true: declare_dependency(
    objects: roce_nic_lib.extract_all_objects(recursive: false),
    link_args: '-flto=auto',
    dependencies: roce_nic_deflate))
endif
