/*
 * RoCE NIC: the "fault" property, and the faults that belong to the bus
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "hw/pci/pci_bus.h"
#include "hw/pci/pcie.h"
#include "hw/pci/pcie_aer.h"
#include "qapi/error.h"
#include "qemu/timer.h"

#include "host/fault_describe.h"
#include "host/fault_parse.h"
#include "roce-nic.h"

#define POWER_POLL_MS 50

static const struct {
    const char *text;
    uint32_t status;
    uint16_t flags;
} aer_faults[] = {
    { "aer correctable", PCI_ERR_COR_BAD_TLP, PCIE_AER_ERR_IS_CORRECTABLE },
    { "aer nonfatal", PCI_ERR_UNC_COMP_TIME, 0 },
    { "aer fatal", PCI_ERR_UNC_MALF_TLP, 0 },
};

static bool inject_aer(RoceNicState *s, const char *text)
{
    for (size_t i = 0; i < ARRAY_SIZE(aer_faults); i++) {
        if (!strcmp(text, aer_faults[i].text)) {
            PCIEAERErr err = {
                .status = aer_faults[i].status,
                .flags = aer_faults[i].flags,
                .source_id = pci_requester_id(PCI_DEVICE(s)),
            };

            pcie_aer_inject_error(PCI_DEVICE(s), &err);
            return true;
        }
    }
    return false;
}

/*
 * The BARs of a device that QEMU has removed read 0, so that comes last.
 *
 * The guest turns the indicator off a second after the power, and ignores
 * presence changes in between. Of a card that was plugged in then it would see
 * only the attention button, which it would take as a request to remove it.
 */
static void remove_once_unpowered(void *opaque)
{
    RoceNicState *s = opaque;
    PCIDevice *port = pci_get_bus(PCI_DEVICE(s))->parent_dev;
    uint16_t control = pci_get_word(port->config + port->exp.exp_cap +
                                    PCI_EXP_SLTCTL);

    timer_mod(s->removal_timer,
              qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + POWER_POLL_MS);
    if (!PCI_DEVICE(s)->enabled &&
        (control & PCI_EXP_SLTCTL_PIC) == PCI_EXP_SLTCTL_PWR_IND_OFF) {
        qdev_unplug(DEVICE(s), NULL);
    }
}

static void pull_out(RoceNicState *s, Error **errp)
{
    PCIDevice *port = pci_get_bus(PCI_DEVICE(s))->parent_dev;
    struct rnic_fault fault = { .kind = RNIC_FAULT_ALL_ONES, .on = true };
    uint8_t *cap;

    if (!port || !pci_is_express(port) || !msix_enabled(port)) {
        error_setg(errp, "the NIC is not in a slot that the guest drives");
        return;
    }

    roce_nic_host_reset(s);
    rnic_fault_inject(s->model, &fault);
    fault.kind = RNIC_FAULT_LINK_DOWN;
    rnic_fault_inject(s->model, &fault);
    s->raised = 0;

    cap = port->config + port->exp.exp_cap;
    pci_word_test_and_clear_mask(cap + PCI_EXP_SLTSTA, PCI_EXP_SLTSTA_PDS);
    pci_word_test_and_clear_mask(cap + PCI_EXP_LNKSTA, PCI_EXP_LNKSTA_DLLLA);
    pci_word_test_and_set_mask(cap + PCI_EXP_SLTSTA, PCI_EXP_SLTSTA_PDC);
    /* A card that was there at boot has had its indicator off all along. */
    pci_word_test_and_clear_mask(cap + PCI_EXP_SLTCTL, PCI_EXP_SLTCTL_PIC);
    pci_word_test_and_set_mask(cap + PCI_EXP_SLTCTL, PCI_EXP_SLTCTL_PWR_IND_ON);

    s->removal_timer = timer_new_ms(QEMU_CLOCK_VIRTUAL, remove_once_unpowered,
                                    s);
    timer_mod(s->removal_timer,
              qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + POWER_POLL_MS);
    msix_notify(port, pcie_cap_flags_get_vector(port));
}

static bool is_in_its_slot(RoceNicState *s, Error **errp)
{
    if (!s->model || roce_nic_pulled_out(s)) {
        error_setg(errp, "the NIC is not plugged in");
        return false;
    }
    return true;
}

void roce_nic_set_fault(Object *obj, const char *text, Error **errp)
{
    RoceNicState *s = ROCE_NIC(obj);
    char complaint[RNIC_FAULT_COMPLAINT_SIZE];
    enum rnic_fault_result result;
    struct rnic_fault fault;

    if (!is_in_its_slot(s, errp) || inject_aer(s, text)) {
        return;
    }
    if (!strcmp(text, "unplug surprise")) {
        pull_out(s, errp);
    } else if (!rnic_fault_parse(text, &fault, complaint)) {
        error_setg(errp, "%s", complaint);
    } else if ((result = rnic_fault_inject(s->model, &fault))) {
        error_setg(errp, "%s", rnic_fault_describe_result(result).s);
    } else {
        /* This also has the model run, and its interrupts signalled. */
        s->receive_rate = nic_receive_rate(s->model);
        roce_nic_apply_receive_rate(s);
    }
}

char *roce_nic_get_fault(Object *obj, Error **errp)
{
    RoceNicState *s = ROCE_NIC(obj);
    struct rnic_fault_state state;

    if (!is_in_its_slot(s, errp)) {
        return NULL;
    }
    rnic_fault_query(s->model, &state);
    return g_strdup(rnic_fault_describe_state(&state).s);
}
