// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The model as a PCI device. With this library in LD_PRELOAD, QEMU takes
 * -device connectx,mac=ADDRESS[,netdev=ID].
 */
#include <qemu/osdep.h>

#include <hw/pci/msix.h>
#include <hw/pci/pci.h>
#include <hw/qdev-properties.h>
#include <net/net.h>
#include <qapi/error.h>
#include <qemu/module.h>
#include <qemu/timer.h>

#include "qemu.h"

#define EXPRESS_CAPABILITY 0x60
#define MSIX_BAR 2

struct card_device {
	PCIDevice pci;
	MemoryRegion bar;
	NICConf conf;
	NICState *nic;
	QEMUTimer *timer;
	struct card_model *model;
};

static struct card_device *device_of(PCIDevice *pci)
{
	return container_of(pci, struct card_device, pci);
}

bool card_dma(struct card_device *device, uint64_t address, void *bytes,
	      size_t length, bool write)
{
	return pci_dma_rw(&device->pci, address, bytes, length,
			  write ? DMA_DIRECTION_FROM_DEVICE :
				  DMA_DIRECTION_TO_DEVICE,
			  MEMTXATTRS_UNSPECIFIED) == MEMTX_OK;
}

void card_interrupt(struct card_device *device, uint32_t vector)
{
	if (msix_enabled(&device->pci))
		msix_notify(&device->pci, vector);
}

void card_transmit(struct card_device *device, const uint8_t *frame,
		   size_t length)
{
	qemu_send_packet(qemu_get_queue(device->nic), frame, length);
}

int64_t card_now_ns(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

void card_wake_at(struct card_device *device, int64_t time_ns)
{
	timer_mod(device->timer, time_ns);
}

static void on_timer(void *model)
{
	card_wake(model);
}

static uint64_t on_read(void *model, hwaddr offset, unsigned int size)
{
	/* The driver reads its health by the byte. */
	if (size == 1)
		return card_read(model, offset & ~3ULL) >> 8 * (3 - offset % 4);
	return card_read(model, offset);
}

static void on_write(void *model, hwaddr offset, uint64_t value,
		     unsigned int size)
{
	card_write(model, offset, value);
}

static const MemoryRegionOps bar_ops = {
	.read = on_read,
	.write = on_write,
	.endianness = DEVICE_BIG_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8 },
	.impl = { .min_access_size = 1, .max_access_size = 8 },
};

static bool is_control(uint32_t address, int length)
{
	return address - CARD_CONTROL < CARD_CONTROL_SIZE && length == 4;
}

static uint32_t on_config_read(PCIDevice *pci, uint32_t address, int length)
{
	if (!is_control(address, length))
		return pci_default_read_config(pci, address, length);
	return card_read_control(device_of(pci)->model,
				 (address - CARD_CONTROL) / 4);
}

static void on_config_write(PCIDevice *pci, uint32_t address, uint32_t value,
			    int length)
{
	if (is_control(address, length))
		card_write_control(device_of(pci)->model,
				   (address - CARD_CONTROL) / 4, value);
	else
		pci_default_write_config(pci, address, value, length);
}

static ssize_t on_frame(NetClientState *client, const uint8_t *frame,
			size_t length)
{
	const struct card_device *device = qemu_get_nic_opaque(client);

	card_receive(device->model, frame, length);
	return length;
}

static NetClientInfo nic_info = {
	.type = NET_CLIENT_DRIVER_NIC,
	.size = sizeof(NICState),
	.receive = on_frame,
};

static void realize(PCIDevice *pci, Error **error)
{
	struct card_device *device = device_of(pci);

	qemu_macaddr_default_if_unset(&device->conf.macaddr);
	device->model = card_create(device, device->conf.macaddr.a);
	device->timer =
		timer_new_ns(QEMU_CLOCK_VIRTUAL, on_timer, device->model);
	memory_region_init_io(&device->bar, OBJECT(pci), &bar_ops,
			      device->model, "connectx", CARD_BAR_SIZE);
	pci_register_bar(pci, 0,
			 PCI_BASE_ADDRESS_MEM_TYPE_64 |
				 PCI_BASE_ADDRESS_MEM_PREFETCH,
			 &device->bar);
	pcie_endpoint_cap_init(pci, EXPRESS_CAPABILITY);
	if (msix_init_exclusive_bar(pci, CARD_VECTORS, MSIX_BAR, error))
		return;
	for (int vector = 0; vector < CARD_VECTORS; vector++)
		msix_vector_use(pci, vector);
	device->nic = qemu_new_nic(&nic_info, &device->conf, "connectx",
				   pci->qdev.id,
				   &pci->qdev.mem_reentrancy_guard, device);
}

static Property properties[] = {
	DEFINE_NIC_PROPERTIES(struct card_device, conf),
	DEFINE_PROP_END_OF_LIST(),
};

static void init_class(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = realize;
	pci->config_read = on_config_read;
	pci->config_write = on_config_write;
	pci->vendor_id = 0x15b3;
	pci->device_id = 0x1017; /* ConnectX-5 */
	pci->class_id = PCI_CLASS_NETWORK_ETHERNET;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static InterfaceInfo interfaces[] = { { INTERFACE_PCIE_DEVICE }, {} };

static const TypeInfo type = {
	.name = "connectx",
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(struct card_device),
	.class_init = init_class,
	.interfaces = interfaces,
};

static void register_type(void)
{
	type_register_static(&type);
}

type_init(register_type);
