// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "loopback.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include <tests/fakes/kernel.hpp>

/* It is a macro too, around the two functions below. */
#undef ibv_reg_mr

namespace
{

using Guard = std::lock_guard<std::mutex>;

/* The connection manager's events. There is one channel. */
struct Manager {
	void raise(Link &link, rdma_cm_event_type type,
		   rdma_conn_param param = {})
	{
		const Guard guard(mutex);
		rdma_cm_event &event = events.emplace_back();

		event.id = &link.id;
		event.event = type;
		event.param.conn = param;
		eventfd_write(channel.fd, 1);
	}

	std::mutex mutex;
	std::condition_variable acknowledged;
	rdma_event_channel channel = { eventfd(0, EFD_SEMAPHORE) };
	std::deque<rdma_cm_event> events;
	rdma_cm_event taken{};
};

/* The server's threads outlast main(). */
Manager &manager = *new Manager;

Link &link_of(ibv_context *context)
{
	return *static_cast<Link *>(context);
}

uint8_t *bytes_of(const ibv_sge &segment)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): as the verbs have it
	return reinterpret_cast<uint8_t *>(segment.addr);
}

int post_receive(ibv_qp *qp, ibv_recv_wr *wr, ibv_recv_wr **)
{
	Link &link = link_of(qp->context);
	const Guard guard(link.mutex);

	link.receives.emplace_back(wr->wr_id, *wr->sg_list);
	return 0;
}

int post_send(ibv_qp *qp, ibv_send_wr *wr, ibv_send_wr **)
{
	Link &link = link_of(qp->context);
	const Guard guard(link.mutex);
	const ibv_sge segment = wr->num_sge ? *wr->sg_list : ibv_sge{};
	uint8_t *local = bytes_of(segment);

	if (link.state != Link::up)
		return 0;
	if (wr->opcode == IBV_WR_RDMA_READ)
		std::copy_n(&link.memory.at(wr->wr.rdma.remote_addr),
			    segment.length, local);
	else if (wr->opcode == IBV_WR_RDMA_WRITE)
		std::copy_n(local, segment.length,
			    &link.memory.at(wr->wr.rdma.remote_addr));
	else
		link.replies.emplace_back(
			ninep::Data(local, local + segment.length));
	link.changed.notify_all();
	link.complete(link.queues.at(0), wr->wr_id, 0);
	return 0;
}

int poll_queue(ibv_cq *cq, int most, ibv_wc *found)
{
	const Guard guard(link_of(cq->context).mutex);
	std::deque<ibv_wc> &waiting =
		static_cast<Link::Queue *>(cq)->completions;
	const int count = std::min(most, static_cast<int>(waiting.size()));

	std::copy_n(waiting.begin(), count, found);
	waiting.erase(waiting.begin(), waiting.begin() + count);
	return count;
}

int arm_queue(ibv_cq *cq, int)
{
	const Guard guard(link_of(cq->context).mutex);

	static_cast<Link::Queue *>(cq)->is_armed = true;
	return 0;
}

} // namespace

Link::Link(ninep::Data &memory) : ibv_context{}, memory(memory)
{
	own_device.dev_path[0] = '/'; /* it must exist */
	device = &own_device;
	num_comp_vectors = 1;
	ops.post_recv = post_receive;
	ops.post_send = post_send;
	ops.poll_cq = poll_queue;
	ops.req_notify_cq = arm_queue;
	id.verbs = pd.context = qp.context = channel.context = this;
	id.qp = &qp;
	id.route.addr.dst_sin = {
		AF_INET, htons(700), { htonl(0xc0000201) }, {}
	};
}

bool Link::connect(const ninep::Data &private_data)
{
	rdma_conn_param param{};

	param.private_data = private_data.data();
	param.private_data_len = private_data.size();
	param.initiator_depth = 1;
	manager.raise(*this, RDMA_CM_EVENT_CONNECT_REQUEST, param);

	std::unique_lock lock(mutex);

	changed.wait(lock, [this] { return state != connecting; });
	return state == up;
}

void Link::send(const ninep::Data &message)
{
	const Guard guard(mutex);

	if (state != up)
		return;
	REQUIRE(!receives.empty());

	const auto [number, segment] = receives.front();

	receives.pop_front();
	std::ranges::copy(message, bytes_of(segment));
	complete(queues.at(1), number, message.size());
}

std::optional<ninep::Message> Link::receive()
{
	std::unique_lock lock(mutex);

	/* It is only so that a lost wake-up fails the test and does not hang it. */
	REQUIRE(changed.wait_for(lock, std::chrono::minutes(2), [this] {
		return !replies.empty() || state != up;
	}));
	if (replies.empty())
		return {};

	ninep::Message reply = std::move(replies.front());

	replies.pop_front();
	return reply;
}

void Link::cut()
{
	const Guard guard(mutex);

	/* The server goes down before it destroys the ID. */
	if (std::exchange(state, down) == up)
		manager.raise(*this, RDMA_CM_EVENT_DISCONNECTED);
}

void Link::complete(Queue &queue, uint64_t number, size_t length)
{
	ibv_wc &completion = queue.completions.emplace_back();

	completion.wr_id = number;
	completion.byte_len = length;
	if (!std::exchange(queue.is_armed, false))
		return;
	events.push_back(&queue);
	eventfd_write(channel.fd, 1);
}

void Link::set_state(State next)
{
	const Guard guard(mutex);

	state = next;
	changed.notify_all();
}

rdma_event_channel *rdma_create_event_channel()
{
	return &manager.channel;
}

int rdma_get_cm_event(rdma_event_channel *channel, rdma_cm_event **event)
{
	const Guard guard(manager.mutex);
	eventfd_t count;

	if (eventfd_read(channel->fd, &count) || manager.events.empty())
		return -1;
	*event = &(manager.taken = manager.events.front());
	manager.events.pop_front();
	return 0;
}

int rdma_ack_cm_event(rdma_cm_event *event)
{
	const Guard guard(manager.mutex);

	event->id = nullptr;
	manager.acknowledged.notify_all();
	return 0;
}

/* As in the library, it drops the ID's events, and waits for one that was taken. */
int rdma_destroy_id(rdma_cm_id *id)
{
	std::unique_lock lock(manager.mutex);

	std::erase_if(manager.events, [&](const rdma_cm_event &event) {
		return event.id == id;
	});
	manager.acknowledged.wait(lock, [&] { return manager.taken.id != id; });
	return 0;
}

int rdma_accept(rdma_cm_id *id, rdma_conn_param *)
{
	link_of(id->verbs).set_state(Link::up);
	return 0;
}

int rdma_reject(rdma_cm_id *id, const void *, uint8_t)
{
	return rdma_disconnect(id);
}

int rdma_disconnect(rdma_cm_id *id)
{
	link_of(id->verbs).set_state(Link::down);
	return 0;
}

int rdma_create_qp(rdma_cm_id *, ibv_pd *, ibv_qp_init_attr *)
{
	return 0;
}

void rdma_destroy_qp(rdma_cm_id *)
{
}

int ibv_query_device(ibv_context *, ibv_device_attr *limits)
{
	*limits = {};
	limits->max_qp_init_rd_atom = 1;
	return 0;
}

ibv_pd *ibv_alloc_pd(ibv_context *context)
{
	return &link_of(context).pd;
}

int ibv_dealloc_pd(ibv_pd *)
{
	return 0;
}

ibv_mr *ibv_reg_mr(ibv_pd *, void *, size_t, int)
{
	return new ibv_mr{};
}

ibv_mr *ibv_reg_mr_iova2(ibv_pd *, void *, size_t, uint64_t, unsigned)
{
	return new ibv_mr{};
}

int ibv_dereg_mr(ibv_mr *region)
{
	delete region;
	return 0;
}

ibv_comp_channel *ibv_create_comp_channel(ibv_context *context)
{
	link_of(context).channel.fd = eventfd(0, EFD_SEMAPHORE);
	return &link_of(context).channel;
}

int ibv_destroy_comp_channel(ibv_comp_channel *channel)
{
	return close(channel->fd);
}

ibv_cq *ibv_create_cq(ibv_context *context, int, void *, ibv_comp_channel *,
		      int)
{
	Link::Queue &queue = link_of(context).queues.emplace_back();

	queue.context = context;
	return &queue;
}

int ibv_destroy_cq(ibv_cq *)
{
	return 0;
}

int ibv_get_cq_event(ibv_comp_channel *channel, ibv_cq **cq, void **)
{
	Link &link = link_of(channel->context);
	const Guard guard(link.mutex);
	eventfd_t count;

	if (eventfd_read(channel->fd, &count))
		return -1;
	*cq = link.events.front();
	link.events.pop_front();
	return 0;
}

void ibv_ack_cq_events(ibv_cq *, unsigned)
{
}
