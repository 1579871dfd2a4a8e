/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How a file system takes swap I/O, which differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_SWAP_H
#define RDMAXX_COMPAT_SWAP_H

#include <linux/blk_types.h>
#include <linux/fs.h>
#include <linux/swap.h>
#include <linux/uio.h>

#include "probes.h"

/* The file system defines this, as swap_rw(). It always completes @iocb. */
static int compat_swap_rw(struct kiocb *iocb, struct iov_iter *iter);

#if !HAVE_SWAP_RW

#include <linux/swap_ops.h>

#define COMPAT_SWAP_OPERATIONS(activate) .swap_activate = (activate)

static inline void compat_submit_swap(struct swap_io_ctx *context, int rw)
{
	struct iov_iter iter;

	swap_fs_prepare_rw(context, rw, &iter);
	compat_swap_rw(&context->sio->iocb, &iter);
}

static inline void compat_swap_in(struct swap_io_ctx *context)
{
	compat_submit_swap(context, READ);
}

static inline void compat_swap_out(struct swap_io_ctx *context)
{
	compat_submit_swap(context, WRITE);
}

/* Returns as swap_activate() does. */
static inline int compat_activate_swap(struct swap_info_struct *swap)
{
	static const struct swap_ops ops = {
		.flags = SWAP_OPS_F_REQUIRE_NOFS,
		.can_merge = swap_fs_can_merge,
		.submit_read = compat_swap_in,
		.submit_write = compat_swap_out,
	};

	return swap_fs_activate(swap, &ops);
}

#else

#define COMPAT_SWAP_OPERATIONS(activate) \
	.swap_activate = (activate), .swap_rw = compat_swap_rw

static inline int compat_activate_swap(struct swap_info_struct *swap)
{
	swap->flags |= SWP_FS_OPS;
	return add_swap_extent(swap, 0, swap->max, 0);
}

#endif

#endif /* RDMAXX_COMPAT_SWAP_H */
