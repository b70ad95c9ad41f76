/*
 * RoCE NIC: the PCI Express function, its BARs and its properties
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "hw/qdev-properties.h"
#include "net/eth.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/module.h"
#include "qemu/units.h"

#include "fault-props.h"
#include "fault.h"
#include "host.h"
#include "jitter.h"
#include "migration.h"
#include "port-cable.h"
#include "port-netdev.h"
#include "rdma/roce_nic-queue.h"
#include "roce_nic/regs.h"
#include "trace.h"

#define MSIX_BAR_SIZE   (4 * KiB)
#define MSIX_PBA_OFFSET (2 * KiB)

static uint64_t bar_read(RoceNicState *s, int bar, hwaddr addr, unsigned size)
{
    uint64_t value;

    /* A read passes no write, and its answer passes no interrupt message. */
    if (s->jitter) {
        roce_nic_jitter_flush_writes(s->jitter);
    }
    if (bar == RNIC_BAR_DOORBELLS) {
        value = rnic_doorbell_read(rnic_card_function(s->model), addr, size);
    } else {
        value = rnic_reg_read(rnic_card_function(s->model), addr, size);
    }
    trace_roce_nic_read(roce_nic_name(s), bar, addr, size, value);
    roce_nic_signal(s);
    return value;
}

static void bar_write(RoceNicState *s, int bar, hwaddr addr, uint64_t value,
                      unsigned size)
{
    RoceNicWrite write = {
        .bar = bar, .size = size, .addr = addr, .value = value,
    };

    trace_roce_nic_write(roce_nic_name(s), bar, addr, size, value);
    if (s->jitter) {
        roce_nic_jitter_post_write(s->jitter, &write);
    } else {
        roce_nic_apply_write(s, &write);
    }
    if (bar == RNIC_BAR_DOORBELLS && s->port_ops->doorbell) {
        s->port_ops->doorbell(s);
    } else {
        roce_nic_run(s);
    }
}

static uint64_t regs_read(void *opaque, hwaddr addr, unsigned size)
{
    return bar_read(opaque, RNIC_BAR_REGS, addr, size);
}

static void regs_write(void *opaque, hwaddr addr, uint64_t value, unsigned size)
{
    bar_write(opaque, RNIC_BAR_REGS, addr, value, size);
}

static uint64_t doorbells_read(void *opaque, hwaddr addr, unsigned size)
{
    return bar_read(opaque, RNIC_BAR_DOORBELLS, addr, size);
}

static void doorbells_write(void *opaque, hwaddr addr, uint64_t value,
                            unsigned size)
{
    bar_write(opaque, RNIC_BAR_DOORBELLS, addr, value, size);
}

/* A vCPU can look up a BAR before an unplug, and get the BQL after it. */
static bool bar_accepts(void *opaque, hwaddr addr, unsigned size, bool is_write,
                        MemTxAttrs attrs)
{
    RoceNicState *s = opaque;

    return s->model;
}

/* Accesses reach the model as they were made, for it to judge. */
#define BAR_OPS(read_fn, write_fn) {                                           \
    .read = (read_fn),                                                         \
    .write = (write_fn),                                                       \
    .endianness = DEVICE_LITTLE_ENDIAN,                                        \
    .valid = { .min_access_size = 1, .max_access_size = 8, .unaligned = true,  \
               .accepts = bar_accepts },                                       \
    .impl = { .min_access_size = 1, .max_access_size = 8, .unaligned = true }, \
}

static const MemoryRegionOps regs_ops = BAR_OPS(regs_read, regs_write);
static const MemoryRegionOps doorbells_ops =
    BAR_OPS(doorbells_read, doorbells_write);

static uint32_t roce_nic_config_read(PCIDevice *dev, uint32_t addr, int len)
{
    RoceNicState *s = ROCE_NIC(dev);

    if (roce_nic_pulled_out(s)) {
        return MAKE_64BIT_MASK(0, len * BITS_PER_BYTE);
    }
    if (s->jitter) {
        roce_nic_jitter_flush_writes(s->jitter);
    }
    return pci_default_read_config(dev, addr, len);
}

static void roce_nic_config_write(PCIDevice *dev, uint32_t addr, uint32_t value,
                                  int len)
{
    RoceNicState *s = ROCE_NIC(dev);

    if (roce_nic_pulled_out(s)) {
        return;
    }
    if (s->jitter) {
        roce_nic_jitter_flush_writes(s->jitter);
    }
    pci_default_write_config(dev, addr, value, len);
    /* Unmasking a vector sends its message, which can unplug the device. */
    if (s->model) {
        pcie_aer_write_config(dev, addr, value, len);
        pcie_cap_flr_write_config(dev, addr, value, len);
    }
}

static bool check_properties(RoceNicState *s, Error **errp)
{
    if (!pci_bus_is_express(pci_get_bus(PCI_DEVICE(s)))) {
        error_setg(errp, "needs a PCI Express bus, such as a pcie-root-port");
    } else if (s->cable_path && s->conf.peers.ncs[0]) {
        error_setg(errp, "give either 'netdev' or 'cable', not both");
    } else if (s->conf.peers.queues > 1) {
        error_setg(errp, "'netdev' must have a single queue");
    } else if (s->cable_end > 1) {
        error_setg(errp, "'cable-end' must be 0 or 1");
    } else if (s->cable_end && !s->cable_path) {
        error_setg(errp, "'cable-end' needs 'cable'");
    } else if (is_multicast_ether_addr(s->conf.macaddr.a)) {
        error_setg(errp, "'mac' must not be a multicast address");
    } else if (!s->line.speed_mbps || s->line.speed_mbps > NIC_MAX_SPEED_MBPS) {
        error_setg(errp, "'speed' must be from 1 to %d Mb/s",
                   NIC_MAX_SPEED_MBPS);
    } else if (s->pause_reaction > SCALE_MS &&
               s->pause_reaction != LINE_REACTION_AUTO) {
        error_setg(errp, "'pause-reaction' must be up to %d ns, or %u",
                   SCALE_MS, LINE_REACTION_AUTO);
    } else if (s->link_delay > 32 * MiB) {
        error_setg(errp, "'link-delay' must be up to 32 MiB");
    } else {
        return true;
    }
    return false;
}

/* D3hot only turns the BARs off, so the way back to D0 is no reset. */
static bool init_power_management(PCIDevice *dev, Error **errp)
{
    int cap = pci_pm_init(dev, 0, errp);

    if (cap < 0) {
        return false;
    }
    pci_set_word(dev->config + cap + PCI_PM_PMC, PCI_PM_CAP_VER_1_2);
    pci_set_word(dev->config + cap + PCI_PM_CTRL, PCI_PM_CTRL_NO_SOFT_RESET);
    pci_set_word(dev->wmask + cap + PCI_PM_CTRL, PCI_PM_CTRL_STATE_MASK);
    return true;
}

static bool init_capabilities(RoceNicState *s, Error **errp)
{
    PCIDevice *dev = PCI_DEVICE(s);

    memory_region_init(&s->msix, OBJECT(s), "roce-nic-msix", MSIX_BAR_SIZE);
    if (msix_init(dev, NIC_VECTORS, &s->msix, RNIC_BAR_MSIX, 0, &s->msix,
                  RNIC_BAR_MSIX, MSIX_PBA_OFFSET, 0, errp) < 0) {
        return false;
    }
    for (unsigned vector = 0; vector < NIC_VECTORS; vector++) {
        msix_vector_use(dev, vector);
    }

    if (pcie_endpoint_cap_init(dev, 0) < 0) {
        error_setg(errp, "cannot add the PCI Express capability");
        goto uninit_msix;
    }
    pcie_cap_deverr_init(dev);
    pcie_cap_flr_init(dev);

    if (!init_power_management(dev, errp) ||
        pcie_aer_init(dev, PCI_ERR_VER, PCI_CONFIG_SPACE_SIZE, PCI_ERR_SIZEOF,
                      errp) < 0) {
        goto exit_pcie;
    }
    return true;

exit_pcie:
    pcie_cap_exit(dev);
uninit_msix:
    msix_uninit(dev, &s->msix, &s->msix);
    return false;
}

static void exit_capabilities(RoceNicState *s)
{
    PCIDevice *dev = PCI_DEVICE(s);

    pcie_aer_exit(dev);
    pcie_cap_exit(dev);
    msix_uninit(dev, &s->msix, &s->msix);
}

static void register_bars(RoceNicState *s)
{
    const uint8_t type = PCI_BASE_ADDRESS_SPACE_MEMORY |
                         PCI_BASE_ADDRESS_MEM_TYPE_64;
    PCIDevice *dev = PCI_DEVICE(s);

    memory_region_init_io(&s->regs, OBJECT(s), &regs_ops, s, "roce-nic-regs",
                          RNIC_REGS_SIZE);
    memory_region_init_io(&s->doorbells, OBJECT(s), &doorbells_ops, s,
                          "roce-nic-doorbells", NIC_DOORBELL_BAR_SIZE);
    pci_register_bar(dev, RNIC_BAR_REGS, type, &s->regs);
    pci_register_bar(dev, RNIC_BAR_DOORBELLS, type, &s->doorbells);
    pci_register_bar(dev, RNIC_BAR_MSIX, type, &s->msix);
}

static void roce_nic_realize(PCIDevice *dev, Error **errp)
{
    RoceNicState *s = ROCE_NIC(dev);

    if (!check_properties(s, errp) || !init_capabilities(s, errp)) {
        return;
    }

    qemu_macaddr_default_if_unset(&s->conf.macaddr);
    if (!roce_nic_host_init(s, errp)) {
        goto exit_capabilities;
    }

    if (!s->cable_path) {
        roce_nic_netdev_init(s);
    } else if (!roce_nic_cable_init(s, errp)) {
        goto exit_host;
    }

    roce_nic_apply_line(s);
    roce_nic_apply_receive_rate(s);
    if (!roce_nic_inject_initial(s, errp)) {
        goto exit_port;
    }
    register_bars(s);
    return;

exit_port:
    s->port_ops->exit(s);
exit_host:
    roce_nic_host_exit(s);
exit_capabilities:
    exit_capabilities(s);
}

static void roce_nic_exit(PCIDevice *dev)
{
    RoceNicState *s = ROCE_NIC(dev);

    g_clear_pointer(&s->removal_timer, timer_free);
    s->port_ops->exit(s);
    roce_nic_host_exit(s);
    exit_capabilities(s);
}

static void roce_nic_reset_hold(Object *obj, ResetType type)
{
    if (!roce_nic_pulled_out(ROCE_NIC(obj))) {
        pcie_cap_deverr_reset(PCI_DEVICE(obj));
        roce_nic_host_reset(ROCE_NIC(obj));
    }
}

static const Property roce_nic_properties[] = {
    DEFINE_NIC_PROPERTIES(RoceNicState, conf),
    DEFINE_PROP_STRING("cable", RoceNicState, cable_path),
    DEFINE_PROP_UINT8("cable-end", RoceNicState, cable_end, 0),
    DEFINE_PROP_BOOL("busy-poll", RoceNicState, busy_poll, true),
    DEFINE_PROP_BOOL("slow-peer", RoceNicState, slow_peer, false),
    DEFINE_PROP_BOOL("jitter", RoceNicState, use_jitter, false),
    DEFINE_PROP_UINT64("seed", RoceNicState, seed, 0),
    DEFINE_PROP_UINT32("speed", RoceNicState, line.speed_mbps,
                       NIC_MAX_SPEED_MBPS),
    DEFINE_PROP_BOOL("paced", RoceNicState, line.paced, false),
    DEFINE_PROP_UINT32("pause-reaction", RoceNicState, pause_reaction, 0),
    DEFINE_PROP_UINT32("link-delay", RoceNicState, link_delay, 0),
};

static void get_time_scale(Object *obj, Visitor *v, const char *name,
                           void *opaque, Error **errp)
{
    visit_type_uint32(v, name, &ROCE_NIC(obj)->line.time_scale, errp);
}

static void set_time_scale(Object *obj, Visitor *v, const char *name,
                           void *opaque, Error **errp)
{
    RoceNicState *s = ROCE_NIC(obj);
    uint32_t scale;

    if (!visit_type_uint32(v, name, &scale, errp)) {
        return;
    }
    if (!scale || scale > LINE_MAX_TIME_SCALE) {
        error_setg(errp, "'%s' must be from 1 to %d", name,
                   LINE_MAX_TIME_SCALE);
        return;
    }

    s->line.time_scale = scale;
    if (s->model) {
        roce_nic_apply_line(s);
    }
}

static void get_receive_rate(Object *obj, Visitor *v, const char *name,
                             void *opaque, Error **errp)
{
    visit_type_uint32(v, name, &ROCE_NIC(obj)->receive_rate, errp);
}

static void set_receive_rate(Object *obj, Visitor *v, const char *name,
                             void *opaque, Error **errp)
{
    RoceNicState *s = ROCE_NIC(obj);
    uint32_t mbps;

    if (!visit_type_uint32(v, name, &mbps, errp)) {
        return;
    }
    if (mbps > NIC_MAX_SPEED_MBPS && mbps != NIC_UNLIMITED) {
        error_setg(errp, "'%s' must be from 0 to %d Mb/s, or %u for no limit",
                   name, NIC_MAX_SPEED_MBPS, NIC_UNLIMITED);
        return;
    }

    s->receive_rate = mbps;
    if (s->model) {
        roce_nic_apply_receive_rate(s);
    }
}

static void roce_nic_instance_init(Object *obj)
{
    RoceNicState *s = ROCE_NIC(obj);

    s->line.time_scale = 1;
    s->receive_rate = NIC_UNLIMITED;
    s->initial_faults = g_array_new(false, false, sizeof(struct rnic_fault));
}

static void roce_nic_instance_finalize(Object *obj)
{
    g_array_unref(ROCE_NIC(obj)->initial_faults);
}

static void roce_nic_class_init(ObjectClass *klass, void *data)
{
    ResettableClass *rc = RESETTABLE_CLASS(klass);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(klass);
    DeviceClass *dc = DEVICE_CLASS(klass);

    pc->realize = roce_nic_realize;
    pc->exit = roce_nic_exit;
    pc->config_read = roce_nic_config_read;
    pc->config_write = roce_nic_config_write;
    pc->vendor_id = RNIC_PCI_VENDOR_ID;
    pc->device_id = RNIC_PCI_DEVICE_ID;
    pc->revision = 1;
    pc->class_id = PCI_CLASS_NETWORK_ETHERNET;

    rc->phases.hold = roce_nic_reset_hold;

    dc->desc = "RDMA over Converged Ethernet NIC";
    dc->vmsd = &roce_nic_vmstate;
    set_bit(DEVICE_CATEGORY_NETWORK, dc->categories);
    device_class_set_props(dc, roce_nic_properties);
    object_class_property_add(klass, "time-scale", "uint32", get_time_scale,
                              set_time_scale, NULL, NULL);
    object_class_property_add(klass, "receive-rate", "uint32", get_receive_rate,
                              set_receive_rate, NULL, NULL);
    roce_nic_add_fault_properties(klass);

    object_class_property_set_description(klass, "cable",
        "File of a shared-memory cable, in place of a netdev");
    object_class_property_set_description(klass, "cable-end",
        "Which end of the cable to take, 0 or 1");
    object_class_property_set_description(klass, "busy-poll",
        "Poll the cable for some microseconds where a frame is likely");
    object_class_property_set_description(klass, "slow-peer",
        "Send less at once and wait longer, for an emulated Soft-RoCE peer");
    object_class_property_set_description(klass, "jitter",
        "Delay writes, work, frames and interrupts at random");
    object_class_property_set_description(klass, "seed",
        "Seed of the jitter");
    object_class_property_set_description(klass, "speed",
        "Speed of the link, in Mb/s");
    object_class_property_set_description(klass, "time-scale",
        "Divides rates, and stretches pauses and DCQCN's periods");
    object_class_property_set_description(klass, "paced",
        "Send no faster than the link's speed");
    object_class_property_set_description(klass, "pause-reaction",
        "Nanoseconds that a received pause takes to act");
    object_class_property_set_description(klass, "link-delay",
        "Bytes that the link adds to what can follow a pause");
    object_class_property_set_description(klass, "receive-rate",
        "Mb/s at which received frames are worked off; can change at run time");
}

static const TypeInfo roce_nic_types[] = {
    {
        .name = TYPE_ROCE_NIC,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(RoceNicState),
        .instance_init = roce_nic_instance_init,
        .instance_finalize = roce_nic_instance_finalize,
        .class_init = roce_nic_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_PCIE_DEVICE },
            { }
        },
    },
};

DEFINE_TYPES(roce_nic_types)
