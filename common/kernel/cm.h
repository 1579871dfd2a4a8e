/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a client's adaptor shares with the connection manager's. C only. */
#ifndef RDMAXX_COMMON_CM_H
#define RDMAXX_COMMON_CM_H

#include <linux/completion.h>
#include <linux/socket.h>

#include <rdmaxx/cm.h>

#include "qp.h"

/* Its owner sets @on_event, and the hooks of @endpoint. */
struct rdmaxx_cm {
	struct rdmaxx_endpoint endpoint;
	struct net *net;
	struct sockaddr_storage addr;
	struct completion cm_done;
	/* May sleep, but must not destroy the ID. */
	void (*on_event)(struct rdmaxx_cm *cm,
			 const struct rdmaxx_cm_event *event);
};

/* It holds @net until it is destroyed. */
void rdmaxx_cm_init(struct rdmaxx_cm *cm, struct net *net);
void rdmaxx_cm_destroy(struct rdmaxx_cm *cm);

#endif /* RDMAXX_COMMON_CM_H */
