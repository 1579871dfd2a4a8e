/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What QEMU (qemu.c) and the model of a card (C++) offer each other. QEMU's headers
 * are not valid C++. Every call is made with QEMU's one big lock held.
 */
#ifndef CARD_QEMU_H
#define CARD_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct card_device; /* QEMU's side */
struct card_model;

#define CARD_BAR_SIZE (64 << 20)
#define CARD_VECTORS 16
/* The test's registers, in PCI configuration space. See card.hpp. */
#define CARD_CONTROL 0xd0
#define CARD_CONTROL_SIZE 0x30

struct card_model *card_create(struct card_device *device, const uint8_t *mac);
uint32_t card_read(struct card_model *card, uint64_t offset);
void card_write(struct card_model *card, uint64_t offset, uint64_t value);
uint32_t card_read_control(struct card_model *card, uint32_t index);
void card_write_control(struct card_model *card, uint32_t index,
			uint32_t value);
void card_receive(struct card_model *card, const uint8_t *frame, size_t length);
void card_wake(struct card_model *card);

/* Through the guest's IOMMU, if it has one. False on a fault. */
bool card_dma(struct card_device *device, uint64_t address, void *bytes,
	      size_t length, bool write);
void card_interrupt(struct card_device *device, uint32_t vector);
void card_transmit(struct card_device *device, const uint8_t *frame,
		   size_t length);
int64_t card_now_ns(void);
/* Arranges card_wake(), in place of any that was arranged before. */
void card_wake_at(struct card_device *device, int64_t time_ns);

#ifdef __cplusplus
}
#endif

#endif /* CARD_QEMU_H */
