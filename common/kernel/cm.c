// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The connection manager, for a client. */
#include <linux/inet.h>
#include <linux/net.h>
#include <net/net_namespace.h>

#include "cm.h"

void rdmaxx_cm_init(struct rdmaxx_cm *cm, struct net *net)
{
	cm->net = get_net(net);
	init_completion(&cm->cm_done);
}

void rdmaxx_cm_destroy(struct rdmaxx_cm *cm)
{
	put_net(cm->net);
}

static int cm_kind_of(const struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return RDMAXX_CM_ADDR_RESOLVED;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return RDMAXX_CM_ROUTE_RESOLVED;
	case RDMA_CM_EVENT_ESTABLISHED:
		return RDMAXX_CM_ESTABLISHED;
	case RDMA_CM_EVENT_REJECTED:
		return RDMAXX_CM_REJECTED;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		return RDMAXX_CM_ERROR;
	case RDMA_CM_EVENT_DISCONNECTED:
		return RDMAXX_CM_DISCONNECTED;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return RDMAXX_CM_DEVICE_REMOVED;
	default:
		return -1;
	}
}

/* A device's removal waits for our ID, which the engine then destroys. */
static int cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdmaxx_cm *cm = id->context;
	const int kind = cm_kind_of(event);
	const struct rdmaxx_cm_event ours = {
		.kind = kind,
		.status = event->status,
		.private_data = event->param.conn.private_data,
		.private_data_len = event->param.conn.private_data_len,
		.responder_resources = event->param.conn.responder_resources,
		.initiator_depth = event->param.conn.initiator_depth,
	};

	if (kind >= 0)
		cm->on_event(cm, &ours);
	return 0;
}

/* The kernel's parser stops at a colon or a newline, and ignores the rest. */
bool rdmaxx_cm_set_address(struct rdmaxx_cm *cm, const char *source, u16 port)
{
	const bool is_ipv4 = !source[strspn(source, "0123456789.")];
	char text[INET6_ADDRSTRLEN + IFNAMSIZ], service[8];
	size_t length = strlen(source);

	if (length > 2 && source[0] == '[' && source[length - 1] == ']') {
		source++;
		length -= 2;
	}
	if (length >= sizeof(text) || strchr(source, '\n'))
		return false;
	strscpy(text, source, length + 1);
	snprintf(service, sizeof(service), "%u", port);
	return !inet_pton_with_scope(cm->net, is_ipv4 ? AF_INET : AF_INET6,
				     text, service, &cm->addr);
}

struct rdmaxx_endpoint *rdmaxx_cm_create_id(struct rdmaxx_cm *cm)
{
	cm->endpoint.id =
		rdma_create_id(cm->net, cm_handler, cm, RDMA_PS_TCP, IB_QPT_RC);
	return IS_ERR(cm->endpoint.id) ? NULL : &cm->endpoint;
}

void rdmaxx_cm_destroy_id(struct rdmaxx_endpoint *cm_id)
{
	rdma_destroy_id(cm_id->id);
}

static struct sockaddr_in6 any_address(const struct rdmaxx_cm *cm, u16 port)
{
	BUILD_BUG_ON(offsetof(struct sockaddr_in6, sin6_port) !=
		     offsetof(struct sockaddr_in, sin_port));
	return (struct sockaddr_in6){ .sin6_family = cm->addr.ss_family,
				      .sin6_port = htons(port) };
}

bool rdmaxx_cm_tcp_has_port(struct rdmaxx_cm *cm, u16 port)
{
	struct sockaddr_in6 any = any_address(cm, port);
	struct socket *sock;
	int err;

	if (sock_create_kern(cm->net, any.sin6_family, SOCK_STREAM, 0, &sock))
		return false;
	err = kernel_bind(sock, (void *)&any, sizeof(any));
	sock_release(sock);
	return err == -EADDRINUSE;
}

int rdmaxx_cm_bind(struct rdmaxx_cm *cm, u16 port)
{
	struct sockaddr_in6 any = any_address(cm, port);
	const int err =
		rdma_bind_addr(cm->endpoint.id, (struct sockaddr *)&any);

	/* How a taken port is reported to a wildcard address. */
	return err == -EADDRNOTAVAIL ? -EADDRINUSE : err;
}

int rdmaxx_cm_resolve_addr(struct rdmaxx_cm *cm, u32 timeout_ms)
{
	return rdma_resolve_addr(cm->endpoint.id, NULL,
				 (struct sockaddr *)&cm->addr, timeout_ms);
}

int rdmaxx_cm_resolve_route(struct rdmaxx_cm *cm, u32 timeout_ms)
{
	return rdma_resolve_route(cm->endpoint.id, timeout_ms);
}

int rdmaxx_cm_wait(struct rdmaxx_cm *cm, u32 timeout_ms)
{
	long left = wait_for_completion_killable_timeout(
		&cm->cm_done, msecs_to_jiffies(timeout_ms));

	if (left < 0)
		return -EINTR;
	return left ? 0 : -ETIMEDOUT;
}

void rdmaxx_cm_complete(struct rdmaxx_cm *cm)
{
	complete(&cm->cm_done);
}

void rdmaxx_cm_reinit(struct rdmaxx_cm *cm)
{
	reinit_completion(&cm->cm_done);
}
