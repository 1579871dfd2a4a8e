// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The connection manager. */
#include <linux/inet.h>
#include <linux/net.h>

#include "adaptor.h"

static int kind_of(const struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return P9RDMA_ADDR_RESOLVED;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return P9RDMA_ROUTE_RESOLVED;
	case RDMA_CM_EVENT_ESTABLISHED:
		return P9RDMA_ESTABLISHED;
	case RDMA_CM_EVENT_REJECTED:
		return P9RDMA_REJECTED;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		return P9RDMA_CM_ERROR;
	case RDMA_CM_EVENT_DISCONNECTED:
		return P9RDMA_DISCONNECTED;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return P9RDMA_DEVICE_REMOVED;
	default:
		return -1;
	}
}

/* A device's removal waits for our ID, which the engine then destroys. */
static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct p9rdma_mount *mount = id->context;
	const int kind = kind_of(event);
	const struct p9rdma_cm_event ours = {
		.kind = kind,
		.status = event->status,
		.private_data = event->param.conn.private_data,
		.private_data_len = event->param.conn.private_data_len,
		.responder_resources = event->param.conn.responder_resources,
		.initiator_depth = event->param.conn.initiator_depth,
	};

	if (kind >= 0)
		p9rdma_nofs(p9rdma_on_cm_event(mount->trans, &ours));
	return 0;
}

/* The kernel's parser stops at a colon or a newline, and ignores the rest. */
bool p9rdma_parse_address(struct p9rdma_mount *mount,
			  struct sockaddr_storage *addr, u16 port)
{
	const char *source = mount->source;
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
	return !inet_pton_with_scope(mount->net, is_ipv4 ? AF_INET : AF_INET6,
				     text, service, addr);
}

struct rdmaxx_endpoint *p9rdma_create_id(struct p9rdma_mount *mount)
{
	mount->endpoint.id = rdma_create_id(mount->net, on_event, mount,
					    RDMA_PS_TCP, IB_QPT_RC);
	return IS_ERR(mount->endpoint.id) ? NULL : &mount->endpoint;
}

void p9rdma_destroy_id(struct rdmaxx_endpoint *cm_id)
{
	rdma_destroy_id(cm_id->id);
}

static struct sockaddr_in6 any_address(const struct p9rdma_mount *mount,
				       u16 port)
{
	BUILD_BUG_ON(offsetof(struct sockaddr_in6, sin6_port) !=
		     offsetof(struct sockaddr_in, sin_port));
	return (struct sockaddr_in6){ .sin6_family = mount->addr.ss_family,
				      .sin6_port = htons(port) };
}

bool p9rdma_tcp_has_port(struct p9rdma_mount *mount, u16 port)
{
	struct sockaddr_in6 any = any_address(mount, port);
	struct socket *sock;
	int err;

	if (sock_create_kern(mount->net, any.sin6_family, SOCK_STREAM, 0,
			     &sock))
		return false;
	err = kernel_bind(sock, (void *)&any, sizeof(any));
	sock_release(sock);
	return err == -EADDRINUSE;
}

int p9rdma_bind(struct p9rdma_mount *mount, u16 port)
{
	struct sockaddr_in6 any = any_address(mount, port);
	const int err =
		rdma_bind_addr(mount->endpoint.id, (struct sockaddr *)&any);

	/* How a taken port is reported to a wildcard address. */
	return err == -EADDRNOTAVAIL ? -EADDRINUSE : err;
}

int p9rdma_resolve_addr(struct rdmaxx_endpoint *cm_id,
			struct sockaddr_storage *addr, u32 timeout_ms)
{
	return rdma_resolve_addr(cm_id->id, NULL, (struct sockaddr *)addr,
				 timeout_ms);
}

int p9rdma_resolve_route(struct rdmaxx_endpoint *cm_id, u32 timeout_ms)
{
	return rdma_resolve_route(cm_id->id, timeout_ms);
}

int p9rdma_await(struct completion *cm_done, u32 timeout_ms)
{
	long left = wait_for_completion_killable_timeout(
		cm_done, msecs_to_jiffies(timeout_ms));

	if (left < 0)
		return -EINTR;
	return left ? 0 : -ETIMEDOUT;
}

void p9rdma_complete(struct completion *cm_done)
{
	complete(cm_done);
}

void p9rdma_forget_events(struct p9rdma_mount *mount)
{
	reinit_completion(&mount->cm_done);
	WRITE_ONCE(mount->failure, 0);
}
