// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since 6.4, 6.1.30 and 5.15.113, a deferred call's context is always released. */
#include <linux/sunrpc/svc_xprt.h>

bool probe(const struct svc_xprt_ops *ops);
bool probe(const struct svc_xprt_ops *ops)
{
	return ops->xpo_release_ctxt;
}
