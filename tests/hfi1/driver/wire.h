/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The model's stand-in for a fabric. A test hands a packet to the model's
 * driver, which leaves it in memory and rings a second PCI device, the wire.
 */
#ifndef RDMAXX_HFI1_WIRE_H
#define RDMAXX_HFI1_WIRE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Not Intel's vendor ID, so that the real driver leaves the model alone. */
#define MODEL_VENDOR 0x1234
#define MODEL_CHIP 0x24f0
#define MODEL_WIRE 0x24f1

#define MODEL_RCV_ARRAY 0x1200000
#define MODEL_ENTRIES 16384
#define MODEL_MAX_BYTES 65536
#define MODEL_MAX_FRAMES (MODEL_MAX_BYTES / 4096 + 1)

struct model_census {
	__u32 valid_entries;
	__u32 mapped_pages; /* in the IOMMU's tables for the chip */
	__u32 violations; /* ever seen; the model says what they were */
};

enum model_operation { MODEL_DELIVER, MODEL_PEEK, MODEL_CENSUS };

/* At the page whose number is written to the wire's only register. */
struct model_packet {
	__u32 operation;
	__u32 base; /* of the context, as the real chip has in a register */
	__u32 count;
	__u32 tid;
	__u32 offset;
	__u32 length;

	/* The reply. */
	__u32 version; /* how often the TID's entry has been written */
	__u32 frames; /* that the bytes went to; none if they were dropped */
	__u64 frame[MODEL_MAX_FRAMES];
	struct model_census census;

	__u8 bytes[MODEL_MAX_BYTES];
};

struct model_send {
	__u64 bytes;
	__u32 context;
	__u32 tid;
	__u32 offset;
	__u32 length;
};

/* On any open /dev/hfi1_0. Returns 1 if the chip delivered the bytes, or 0. */
#define MODEL_IOCTL_SEND _IOW('M', 1, struct model_send)
#define MODEL_IOCTL_CENSUS _IOR('M', 2, struct model_census)
/* Leaves the chip that many pages of I/O address space; 0 gives all back. */
#define MODEL_IOCTL_LIMIT_DMA _IO('M', 3)

#endif /* RDMAXX_HFI1_WIRE_H */
