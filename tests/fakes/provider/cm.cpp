// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The fake's librdmacm. Each step succeeds at once, and queues its event. */
#include "provider.hpp"

static int result_of(const char *name)
{
	return fake.fails(name) ? -1 : 0;
}

static int step(const char *name, rdma_cm_id *id, rdma_cm_event_type outcome)
{
	if (fake.fails(name))
		return -1;
	id->verbs = fake.context();
	fake.deliver(id, outcome);
	return 0;
}

static rdma_cm_id *new_id(rdma_event_channel *channel)
{
	rdma_cm_id id = {};

	id.channel = channel;
	return fake.last_id = fake.create(id, { channel });
}

void FakeProvider::deliver(rdma_cm_id *id, rdma_cm_event_type type, int status)
{
	static constexpr char longest[UINT8_MAX] = "private";
	rdma_cm_event event = {};

	event.id = id;
	event.event = type;
	event.status = status;
	event.param.conn.private_data = longest;
	event.param.conn.private_data_len = sizeof(longest);
	events[id->channel].push_back(event);
}

rdma_event_channel *rdma_create_event_channel()
{
	if (fake.fails("rdma_create_event_channel"))
		return nullptr;
	return fake.create(rdma_event_channel{ -1 });
}

void rdma_destroy_event_channel(rdma_event_channel *channel)
{
	fake.events.erase(channel);
	fake.destroy(channel);
}

int rdma_create_id(rdma_event_channel *channel, rdma_cm_id **id, void *,
		   rdma_port_space)
{
	if (fake.fails("rdma_create_id"))
		return -1;
	*id = new_id(channel);
	return 0;
}

/* Only a listener, which has a context, outlasts a failure. */
int rdma_destroy_id(rdma_cm_id *id)
{
	const bool fails = fake.fails("rdma_destroy_id", true);

	if (!fails || !id->context)
		fake.destroy(id);
	return fails ? -1 : 0;
}

int rdma_migrate_id(rdma_cm_id *id, rdma_event_channel *channel)
{
	if (fake.fails("rdma_migrate_id"))
		return -1;
	id->channel = channel;
	fake.live.at(id).parents = { channel };
	return 0;
}

int rdma_getaddrinfo(const char *, const char *, const rdma_addrinfo *,
		     rdma_addrinfo **found)
{
	if (fake.fails("rdma_getaddrinfo"))
		return -1;
	*found = fake.create(rdma_addrinfo{});
	return 0;
}

void rdma_freeaddrinfo(rdma_addrinfo *found)
{
	fake.destroy(found);
}

int rdma_bind_addr(rdma_cm_id *id, sockaddr *)
{
	id->verbs = fake.context();
	return result_of("rdma_bind_addr");
}

int rdma_resolve_addr(rdma_cm_id *id, sockaddr *, sockaddr *, int)
{
	return step("rdma_resolve_addr", id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

int rdma_resolve_route(rdma_cm_id *id, int)
{
	if (fake.fail_named != "the route")
		return step("rdma_resolve_route", id,
			    RDMA_CM_EVENT_ROUTE_RESOLVED);
	fake.deliver(id, RDMA_CM_EVENT_ROUTE_ERROR, -fake.error);
	return 0;
}

/* Two clients are waiting. */
int rdma_listen(rdma_cm_id *id, int)
{
	if (fake.fails("rdma_listen"))
		return -1;
	id->context = id;
	fake.deliver(id, RDMA_CM_EVENT_CONNECT_REQUEST);
	fake.deliver(id, RDMA_CM_EVENT_CONNECT_REQUEST);
	return 0;
}

int rdma_connect(rdma_cm_id *id, rdma_conn_param *)
{
	return step("rdma_connect", id, RDMA_CM_EVENT_ESTABLISHED);
}

int rdma_accept(rdma_cm_id *id, rdma_conn_param *)
{
	return step("rdma_accept", id, RDMA_CM_EVENT_ESTABLISHED);
}

int rdma_reject(rdma_cm_id *, const void *, uint8_t)
{
	return result_of("rdma_reject");
}

int rdma_disconnect(rdma_cm_id *id)
{
	return step("rdma_disconnect", id, RDMA_CM_EVENT_DISCONNECTED);
}

/* Until it is acknowledged, an event holds the identifier that it came to. */
int rdma_get_cm_event(rdma_event_channel *channel, rdma_cm_event **event)
{
	auto &queue = fake.events[channel];

	if (fake.fails("rdma_get_cm_event"))
		return -1;
	if (queue.empty()) {
		errno = EAGAIN;
		return -1;
	}
	*event = fake.create(queue.front(), { queue.front().id });
	queue.pop_front();
	if ((*event)->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		(*event)->id = new_id(channel);
		(*event)->id->verbs = fake.context();
	}
	return 0;
}

int rdma_ack_cm_event(rdma_cm_event *event)
{
	fake.destroy(event);
	return fake.fails("rdma_ack_cm_event", true) ? -1 : 0;
}

const char *rdma_event_str(rdma_cm_event_type)
{
	return "an event";
}

int rdma_create_qp(rdma_cm_id *id, ibv_pd *pd, ibv_qp_init_attr *attr)
{
	ibv_qp qp = {};

	if (fake.fails("rdma_create_qp"))
		return -1;
	if (attr->cap.max_inline_data > fake.profile.most_inline) {
		errno = EINVAL;
		if (!fake.profile.grants_less_inline)
			return -1;
		attr->cap.max_inline_data = fake.profile.most_inline;
	}
	fake.inline_granted = attr->cap.max_inline_data;
	qp.context = pd->context;
	id->qp = fake.create(qp, { id, pd, attr->send_cq, attr->recv_cq,
				   attr->srq });
	return 0;
}

void rdma_destroy_qp(rdma_cm_id *id)
{
	fake.destroy(id->qp);
	id->qp = nullptr;
}
