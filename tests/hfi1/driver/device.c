// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The model's two PCI devices: the chip, and the wire that brings it packets. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "wire.h"
#include "model.h"

struct hfi1_devdata model_dd = {
	.flags = HFI1_PRESENT,
	.num_rcv_contexts = MODEL_CONTEXTS,
	.rcv_entries.group_size = 8,
};

static DEFINE_MUTEX(wire_lock);
static struct model_packet *packet;
static void __iomem *doorbell;
static u32 strays;

static void ring(enum model_operation operation)
{
	packet->operation = operation;
	writel(virt_to_phys(packet) / PAGE_SIZE, doorbell);
}

/*
 * A frame may well have been unpinned since the delivery, but only if its entry
 * was cleared first. If not, the bytes may have landed in a freed page.
 */
static void check_pins(void)
{
	u32 version = packet->version;

	for (u32 i = 0; i < packet->frames; i++) {
		if (folio_maybe_dma_pinned(pfn_folio(packet->frame[i])))
			continue;
		ring(MODEL_PEEK);
		if (packet->version == version) {
			pr_err("BUG: TID %#x delivers to a page with no pin\n",
			       packet->tid);
			strays++;
		}
		return;
	}
}

static long send_packet(const struct model_send __user *from)
{
	struct model_send send;
	bool delivered;

	if (copy_from_user(&send, from, sizeof(send)))
		return -EFAULT;
	if (send.context >= MODEL_CONTEXTS || send.length > MODEL_MAX_BYTES)
		return -EINVAL;
	if (copy_from_user(packet->bytes, u64_to_user_ptr(send.bytes),
			   send.length))
		return -EFAULT;
	packet->base = model_expected_base(send.context);
	packet->count = MODEL_MAX_EXPECTED;
	packet->tid = send.tid;
	packet->offset = send.offset;
	packet->length = send.length;
	ring(MODEL_DELIVER);
	delivered = packet->frames;
	check_pins();
	return delivered;
}

static long take_census(struct model_census __user *to)
{
	ring(MODEL_CENSUS);
	packet->census.violations += strays;
	return copy_to_user(to, &packet->census, sizeof(*to)) ? -EFAULT : 0;
}

long model_wire_ioctl(unsigned int command, unsigned long argument)
{
	guard(mutex)(&wire_lock);

	switch (command) {
	case MODEL_IOCTL_SEND:
		return send_packet((void __user *)argument);
	case MODEL_IOCTL_CENSUS:
		return take_census((void __user *)argument);
	case MODEL_IOCTL_LIMIT_DMA:
		model_dd.pcidev->dev.bus_dma_limit =
			argument ? argument * PAGE_SIZE - 1 : 0;
		return 0;
	default:
		return -EINVAL;
	}
}

static struct miscdevice node = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "hfi1_0",
	.fops = &model_fops,
	.mode = 0666,
};

static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	resource_size_t bar = pci_resource_start(pdev, 0);
	struct device *dev = &pdev->dev;
	void __iomem *registers = devm_ioremap(dev, bar, PAGE_SIZE);
	int err = registers ? pcim_enable_device(pdev) : -ENOMEM;

	if (err)
		return err;
	if (pdev->device == MODEL_WIRE) {
		doorbell = registers;
		return 0;
	}

	pci_set_master(pdev);
	model_dd.pcidev = pdev;
	model_dd.kregbase1 = registers;
	model_dd.rcvarray_wc = devm_ioremap_wc(dev, bar + MODEL_RCV_ARRAY,
					       MODEL_ENTRIES * sizeof(u64));
	if (!model_dd.rcvarray_wc)
		return -ENOMEM;
	return dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64));
}

static const struct pci_device_id ids[] = {
	{ PCI_DEVICE(MODEL_VENDOR, MODEL_CHIP) },
	{ PCI_DEVICE(MODEL_VENDOR, MODEL_WIRE) },
	{}
};

/* The devices stay for as long as the module, which an open file holds. */
static struct pci_driver driver = {
	.name = "hfi1_model",
	.id_table = ids,
	.probe = probe,
	.driver.suppress_bind_attrs = true,
};

static void free_memory(void)
{
	vfree(model_dd.events);
	kfree(packet);
}

static int __init model_init(void)
{
	int err = -ENOMEM;

	packet = kzalloc(roundup_pow_of_two(sizeof(*packet)), GFP_KERNEL);
	model_dd.events = vmalloc_user(MODEL_SHARED_SIZE);
	if (packet && model_dd.events)
		err = pci_register_driver(&driver);
	if (err)
		goto free;
	err = doorbell && model_dd.rcvarray_wc ? misc_register(&node) : -ENODEV;
	if (!err)
		return 0;

	pci_unregister_driver(&driver);
free:
	free_memory();
	return err;
}

static void __exit model_exit(void)
{
	misc_deregister(&node);
	pci_unregister_driver(&driver);
	free_memory();
}

module_init(model_init);
module_exit(model_exit);

MODULE_DESCRIPTION("Driver for a model of the hfi1 RcvArray (rdmaxx tests)");
MODULE_LICENSE("Dual BSD/GPL");
