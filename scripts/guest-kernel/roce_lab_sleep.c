// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a guest's shared folder and its agent's port through system sleep. virtio
 * resets a device on the way, after which 9p never answers again, and the port has
 * lost what the host had sent. So these two devices only change their power state.
 */

#include <linux/interrupt.h>
#include <linux/mc146818rtc.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sched.h>
#include <linux/virtio_ids.h>

#define VIRTIO_PCI_FIRST_ID	0x1040

static const struct pci_device_id lab_devices[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, VIRTIO_PCI_FIRST_ID + VIRTIO_ID_9P) },
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, VIRTIO_PCI_FIRST_ID + VIRTIO_ID_CONSOLE) },
	{ }
};

/* Without a callback here, the PM core would call the driver's. */
static int lab_pass(struct device *dev)
{
	return 0;
}

/* When it wakes from suspend to RAM, QEMU resets a device that is not in D3hot. */
static int lab_power_down(struct device *dev)
{
	pci_save_state(to_pci_dev(dev));
	pci_set_power_state(to_pci_dev(dev), PCI_D3hot);
	return 0;
}

static int lab_power_up(struct device *dev)
{
	pci_set_power_state(to_pci_dev(dev), PCI_D0);
	pci_restore_state(to_pci_dev(dev));
	return 0;
}

static struct dev_pm_domain lab_domain = {
	.ops = {
		SYSTEM_SLEEP_PM_OPS(lab_pass, lab_pass)
		NOIRQ_SYSTEM_SLEEP_PM_OPS(lab_power_down, lab_power_up)
	},
};

/* A program that waits for the agent to open a file cannot be frozen until that is done. */
static int lab_stay_awake(const char *value, const struct kernel_param *param)
{
	current->flags |= PF_NOFREEZE;
	return 0;
}

static const struct kernel_param_ops lab_stay_awake_ops = { .set = lab_stay_awake };
module_param_cb(stay_awake, &lab_stay_awake_ops, NULL, 0200);
MODULE_PARM_DESC(stay_awake, "A thread that writes here is never frozen, nor are those it starts");

static int __init lab_sleep_init(void)
{
	struct pci_dev *pdev = NULL;

	/* Not dev_pm_domain_set(), which objects to a device that a built-in driver has taken. */
	for_each_pci_dev(pdev) {
		if (pci_match_id(lab_devices, pdev))
			pdev->dev.pm_domain = &lab_domain;
	}
	/* Linux expects the clock's alarm as an ACPI event, which QEMU raises only in S3. */
	enable_irq_wake(RTC_IRQ);
	return 0;
}
module_init(lab_sleep_init);

MODULE_DESCRIPTION("Keeps a roce-lab guest's shared folder and agent through system sleep");
MODULE_LICENSE("GPL");
