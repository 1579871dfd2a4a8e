// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since 9P took to the new mount API, it parses a transport's options. */
#include <linux/module.h>
#include <net/9p/9p.h>
#include <net/9p/client.h>

int probe(struct v9fs_context *context);
int probe(struct v9fs_context *context)
{
	return context->rdma_opts.sq_depth;
}
