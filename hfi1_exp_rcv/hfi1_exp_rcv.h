/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What hfi1_exp_rcv.ko offers a driver. Every function may sleep. Calls on one
 * handle may be concurrent, except for hfi1_exp_rcv_close().
 */
#ifndef HFI1_EXP_RCV_H
#define HFI1_EXP_RCV_H

#include <linux/types.h>

struct device;
struct hfi1_exp_rcv;
struct hfi1_tid_info;

/**
 * struct hfi1_exp_rcv_config - one open file's view of a receive context
 * @dev: does the DMA. Behind an IOMMU, scattered pages share an entry up to
 *	dma_get_max_seg_size(), so raise that to 2 MiB.
 * @rcvarray: the whole RcvArray, mapped write-combined
 * @flush: a register that can be read with no effect, to flush posted writes
 * @base: the context's first expected entry; a multiple of 8
 * @count: how many it has; a multiple of 8, and at most 2048
 * @quota: how many of them this file may hold
 * @events: the file's event word, if the user caches TIDs and so must hear of
 *	unmapped buffers. If NULL, entries outlast munmap() until they are freed.
 * @may_pin: optional. Whether a file that has pinned @held pages may pin @more.
 *	RLIMIT_MEMLOCK applies whatever it says.
 * @data: for @may_pin
 *
 * Files with the same @rcvarray and @base are sub-contexts, and share entries.
 * What the pointers name must outlive the handle.
 */
struct hfi1_exp_rcv_config {
	struct device *dev;
	void __iomem *rcvarray;
	const void __iomem *flush;
	u32 base;
	u32 count;
	u32 quota;
	unsigned long *events;
	bool (*may_pin)(void *data, u32 held, u32 more);
	void *data;
};

/**
 * hfi1_exp_rcv_open() - start managing a file's entries
 * @config: copied. A new context's entries must be clear in the chip.
 *
 * Return: a handle, or an ERR_PTR() of -EINVAL or -ENOMEM.
 */
struct hfi1_exp_rcv *
hfi1_exp_rcv_open(const struct hfi1_exp_rcv_config *config);

/**
 * hfi1_exp_rcv_close() - free all of a file's entries, and the handle
 * @rcv: the handle. Any process may close it.
 */
void hfi1_exp_rcv_close(struct hfi1_exp_rcv *rcv);

/**
 * hfi1_exp_rcv_update() - TID_UPDATE: register a prefix of the caller's buffer
 * @rcv: the handle
 * @info: gives vaddr, length and the user's tidlist; receives length and tidcnt
 *
 * Return: 0, or with nothing changed, -EINVAL, -EOVERFLOW, -EFAULT, -ENOMEM,
 * -ENOSPC, -EBUSY or -EINTR.
 */
int hfi1_exp_rcv_update(struct hfi1_exp_rcv *rcv, struct hfi1_tid_info *info);

/**
 * hfi1_exp_rcv_free() - TID_FREE: give entries back
 * @rcv: the handle
 * @info: gives tidcnt and the user's tidlist
 *
 * Return: 0, or with nothing changed, -EINVAL, -EFAULT or -EBADF.
 */
int hfi1_exp_rcv_free(struct hfi1_exp_rcv *rcv,
		      const struct hfi1_tid_info *info);

/**
 * hfi1_exp_rcv_read_invalid() - TID_INVAL_READ: list newly unmapped entries
 * @rcv: the handle
 * @info: gives the user's tidlist, with room for the quota; receives tidcnt
 *
 * The entries are already clear in the chip, but are the user's until freed.
 *
 * Return: 0, or with nothing changed, -EFAULT.
 */
int hfi1_exp_rcv_read_invalid(struct hfi1_exp_rcv *rcv,
			      struct hfi1_tid_info *info);

#endif /* HFI1_EXP_RCV_H */
