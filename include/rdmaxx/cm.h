/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The connection manager, as a client's engine sees it. Valid as C and as C++;
 * defined in common/kernel/cm.c. All may sleep, and an int is 0 or an errno.
 */
#ifndef RDMAXX_CM_H
#define RDMAXX_CM_H

#include <rdmaxx/verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The way to one address of a server, for one connection at a time. */
struct rdmaxx_cm;

enum rdmaxx_cm_kind {
	RDMAXX_CM_ADDR_RESOLVED,
	RDMAXX_CM_ROUTE_RESOLVED,
	RDMAXX_CM_ESTABLISHED,
	RDMAXX_CM_REJECTED,
	RDMAXX_CM_ERROR,
	RDMAXX_CM_DISCONNECTED,
	RDMAXX_CM_DEVICE_REMOVED,
};

struct rdmaxx_cm_event {
	const u8 *private_data;
	enum rdmaxx_cm_kind kind;
	int status; /* a negative errno, with RDMAXX_CM_ERROR */
	u8 private_data_len;
	/* With RDMAXX_CM_ESTABLISHED, as the driver gives them. */
	u8 responder_resources;
	u8 initiator_depth;
};

static_assert(sizeof(struct rdmaxx_cm_event) <= sizeof(void *) + 16);

/* False unless @text is an IPv4 or IPv6 address, and nothing more. */
RDMAXX_MUST_CHECK bool rdmaxx_cm_set_address(struct rdmaxx_cm *cm,
					     const char *text, u16 port);
RDMAXX_MUST_CHECK struct rdmaxx_endpoint *
rdmaxx_cm_create_id(struct rdmaxx_cm *cm);
void rdmaxx_cm_destroy_id(struct rdmaxx_endpoint *cm_id);
/* Both are for a local port, in the address family of the server. */
bool rdmaxx_cm_tcp_has_port(struct rdmaxx_cm *cm, u16 port);
int rdmaxx_cm_bind(struct rdmaxx_cm *cm, u16 port);
int rdmaxx_cm_resolve_addr(struct rdmaxx_cm *cm, u32 timeout_ms);
int rdmaxx_cm_resolve_route(struct rdmaxx_cm *cm, u32 timeout_ms);

/* For a completion. Fails with ETIMEDOUT, or with EINTR if the task is killed. */
int rdmaxx_cm_wait(struct rdmaxx_cm *cm, u32 timeout_ms);
void rdmaxx_cm_complete(struct rdmaxx_cm *cm);
/* Forgets the completions that nobody waited for. */
void rdmaxx_cm_reinit(struct rdmaxx_cm *cm);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_CM_H */
