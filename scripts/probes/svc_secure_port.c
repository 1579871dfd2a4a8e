// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Until 6.3, the RPC server asked each transport to set RQ_SECURE. */
#include <linux/sunrpc/svc_xprt.h>

void *probe(struct svc_xprt_ops *ops);
void *probe(struct svc_xprt_ops *ops)
{
	return ops->xpo_secure_port;
}
