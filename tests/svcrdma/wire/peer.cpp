// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "peer.hpp"

#include <cstring>
#include <ctime>

#include <poll.h>

namespace client
{
namespace
{

/* More than we advertise, so that an overlong message can be measured. */
constexpr uint32_t slot_size = 5120;
constexpr uint64_t send_id = ~0ULL;
constexpr unsigned int remote_access = IBV_ACCESS_REMOTE_READ |
				       IBV_ACCESS_REMOTE_WRITE;

void require(bool ok, const std::string &what)
{
	if (!ok)
		throw std::runtime_error(what + ": " + std::strerror(errno));
}

/* For the verbs that return an errno. */
void verb(int error, const char *name)
{
	errno = error;
	require(!error, name);
}

uint64_t address_of(const Data &data)
{
	return reinterpret_cast<uint64_t>(data.data());
}

time_t now_s()
{
	timespec now{};

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

} // namespace

std::string setting(const char *name, const char *fallback)
{
	const char *value = std::getenv(name);

	if (value && *value)
		return value;
	if (!fallback)
		throw std::runtime_error(std::string(name) + " is not set");
	return fallback;
}

/* It delegates so that the destructor runs if it throws. */
Peer::Peer(const Habits &habits) : Peer(nullptr)
{
	const std::string server = setting("SERVER");
	rdma_addrinfo hints{}, *address = nullptr;

	hints.ai_port_space = RDMA_PS_TCP;
	if (rdma_getaddrinfo(server.c_str(), setting("PORT", "20049").c_str(),
			     &hints, &address))
		throw std::runtime_error("SERVER and PORT name no address");

	const int failed = rdma_create_ep(&id_, address, nullptr, nullptr);

	rdma_freeaddrinfo(address);
	require(!failed, "no RDMA route to " + server);
	create_queues(habits);
	connect(habits);
	/* iWARP has no such retry. */
	if (!habits.retries &&
	    id_->verbs->device->transport_type != IBV_TRANSPORT_IWARP) {
		restart([](ibv_qp_attr &attr) { attr.rnr_retry = 0; });
		for (uint32_t slot = 0; slot < habits.receives; slot++)
			post_receive(slot);
	}
}

Peer::~Peer()
{
	for (ibv_mw *window : windows_)
		ibv_dealloc_mw(window);
	if (id_ && id_->qp)
		rdma_destroy_qp(id_);
	for (const Region &region : regions_)
		ibv_dereg_mr(region.mr);
	if (cq_)
		ibv_destroy_cq(cq_);
	if (channel_)
		ibv_destroy_comp_channel(channel_);
	if (id_)
		rdma_destroy_ep(id_);
}

void Peer::create_queues(const Habits &habits)
{
	ibv_qp_init_attr attr{};

	attr.cap = { habits.burst + 1, habits.receives + 1, 1, 1, 0 };
	channel_ = ibv_create_comp_channel(id_->verbs);
	require(channel_, "ibv_create_comp_channel");
	cq_ = ibv_create_cq(
		id_->verbs,
		static_cast<int>(attr.cap.max_send_wr + attr.cap.max_recv_wr),
		nullptr, channel_, 0);
	require(cq_, "ibv_create_cq");
	attr.send_cq = attr.recv_cq = cq_;
	attr.qp_type = IBV_QPT_RC;
	require(!rdma_create_qp(id_, nullptr, &attr), "rdma_create_qp");

	inbox_ = &add_region(Data(size_t{ habits.receives } * slot_size));
	for (uint32_t slot = 0; slot < habits.receives; slot++)
		post_receive(slot);
}

void Peer::connect(const Habits &habits)
{
	rdma_conn_param param{};

	param.private_data = habits.private_data.data();
	param.private_data_len = habits.private_data.size();
	param.responder_resources = 16;
	param.retry_count = habits.server_retries ? 7 : 6;
	param.rnr_retry_count = habits.server_retries ? 7 : 0;
	require(!rdma_connect(id_, &param), "rdma_connect");

	const rdma_conn_param &theirs = id_->event->param.conn;
	const auto *bytes = static_cast<const uint8_t *>(theirs.private_data);

	server_private_data.assign(bytes, bytes + theirs.private_data_len);
}

/* Sets the queue pair up again, before any traffic. That drops its Receives. */
void Peer::restart(void (*adjust)(ibv_qp_attr &))
{
	ibv_qp_attr attr{};
	int mask = IBV_QP_STATE;

	for (const ibv_qp_state state :
	     { IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS }) {
		attr.qp_state = state;
		require(state == IBV_QPS_RESET ||
				!rdma_init_qp_attr(id_, &attr, &mask),
			"rdma_init_qp_attr");
		adjust(attr);
		verb(ibv_modify_qp(id_->qp, &attr, mask), "ibv_modify_qp");
	}
}

/* From now on, each of the server's requests seems to be out of sequence. */
void Peer::stop_responding()
{
	restart([](ibv_qp_attr &attr) {
		attr.rq_psn = (attr.rq_psn - 0x10000) & 0xffffff;
	});
}

Peer::Region &Peer::add_region(Data data, unsigned int access)
{
	/* An empty region could not be registered. */
	if (data.empty())
		data.resize(1);

	ibv_mr *mr = ibv_reg_mr(id_->pd, data.data(), data.size(),
				IBV_ACCESS_LOCAL_WRITE | access);

	require(mr, "ibv_reg_mr");
	return regions_.emplace_back(Region{ std::move(data), mr });
}

Chunk Peer::expose(const Data &data, uint32_t segments)
{
	Region &region = add_region(Data(data.size()), remote_access);
	uint32_t left = data.size();
	Chunk chunk;

	/* Laid out back to front, so that no segment runs on into the next. */
	for (; segments; segments--) {
		const uint32_t even = left / segments;
		const uint32_t length = segments == 1 ? left : even - even / 7;
		const uint8_t *from = data.data() + data.size() - left;

		left -= length;
		std::memcpy(region.data.data() + left, from, length);
		chunk.push_back({ region.mr->rkey, length,
				  address_of(region.data) + left });
	}
	return chunk;
}

/* siw has no windows, but lets a peer invalidate any region. */
Chunk Peer::lend(const Data &data)
{
	ibv_mw *window = ibv_alloc_mw(id_->pd, IBV_MW_TYPE_2);

	if (!window)
		return expose(data);
	windows_.push_back(window);

	const Region &region = add_region(data, IBV_ACCESS_MW_BIND);
	const Segment segment = { ibv_inc_rkey(window->rkey),
				  static_cast<uint32_t>(data.size()),
				  address_of(region.data) };
	ibv_send_wr bind{};

	bind.wr_id = send_id;
	bind.opcode = IBV_WR_BIND_MW;
	bind.send_flags = IBV_SEND_SIGNALED;
	bind.bind_mw = { window,
			 segment.handle,
			 { region.mr, segment.offset, segment.length,
			   remote_access } };
	post(bind);
	return { segment };
}

Data Peer::contents(const Chunk &chunk)
{
	Data data;

	for (const Segment &segment : chunk) {
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		const auto *from = reinterpret_cast<uint8_t *>(segment.offset);

		data.insert(data.end(), from, from + segment.length);
	}
	return data;
}

void Peer::post_receive(uint64_t slot)
{
	ibv_sge sge = { address_of(inbox_->data) + slot * slot_size, slot_size,
			inbox_->mr->lkey };
	ibv_recv_wr wr = { slot, nullptr, &sge, 1 }, *bad = nullptr;

	/* If this fails the connection has ended, and its event will come. */
	ibv_post_recv(id_->qp, &wr, &bad);
}

/* Returns whether there was any completion. */
bool Peer::drain()
{
	bool any = false;

	for (ibv_wc wc; ibv_poll_cq(cq_, 1, &wc) > 0; any = true) {
		if (wc.status != IBV_WC_SUCCESS) {
			ended_ = true;
		} else if (wc.wr_id == send_id) {
			sending_ = false;
		} else {
			heard_ = true;
			arrived_.push_back(part(inbox_->data,
						wc.wr_id * slot_size,
						wc.byte_len));
			post_receive(wc.wr_id);
		}
	}
	return any;
}

/*
 * siw overlooks a message that comes before its accept has returned, until more
 * follows. An empty RDMA Write means nothing to the server.
 */
void Peer::nudge()
{
	ibv_send_wr wr{}, *bad = nullptr;

	wr.opcode = IBV_WR_RDMA_WRITE;
	if (!heard_ &&
	    id_->verbs->device->transport_type == IBV_TRANSPORT_IWARP)
		ibv_post_send(id_->qp, &wr, &bad);
}

/* Also returns once the connection has ended. */
template <typename Condition> void Peer::wait_until(Condition done)
{
	const time_t deadline =
		now_s() + std::stol(setting("PATIENCE_S", "90"));

	for (drain(); !done() && !ended_; drain()) {
		pollfd events[] = { { channel_->fd, POLLIN, 0 },
				    { id_->channel->fd, POLLIN, 0 } };
		void *context = nullptr;

		if (now_s() > deadline)
			throw std::runtime_error("no reply, and no disconnect");
		verb(ibv_req_notify_cq(cq_, 0), "ibv_req_notify_cq");
		if (drain())
			continue;
		if (!poll(events, 2, 1000))
			nudge();
		if (events[0].revents &&
		    !ibv_get_cq_event(channel_, &cq_, &context))
			ibv_ack_cq_events(cq_, 1);
		ended_ = events[1].revents;
	}
}

/* The last in the chain must be signalled. */
void Peer::post(ibv_send_wr &first)
{
	ibv_send_wr *bad = nullptr;

	sending_ = true;
	/* siw refuses work once the connection has ended, whose event follows. */
	if (const int error = ibv_post_send(id_->qp, &first, &bad);
	    error != ENOTCONN)
		verb(error, "ibv_post_send");
	wait_until([this] { return !sending_; });
}

void Peer::send_at_once(const std::vector<Data> &messages)
{
	std::vector<ibv_send_wr> wrs(messages.size());
	std::vector<ibv_sge> sges(messages.size());
	size_t total = 0, at = 0;

	for (const Data &message : messages)
		total += message.size();
	if (!outbox_ || outbox_->data.size() < total)
		outbox_ = &add_region(Data(total + 1024));
	for (size_t i = 0; i < messages.size(); i++) {
		const uint32_t length = messages[i].size();
		const bool is_last = i + 1 == messages.size();

		std::memcpy(outbox_->data.data() + at, messages[i].data(),
			    length);
		sges[i] = { address_of(outbox_->data) + at, length,
			    outbox_->mr->lkey };
		at += length;
		wrs[i].wr_id = send_id;
		wrs[i].next = is_last ? nullptr : &wrs[i + 1];
		wrs[i].sg_list = &sges[i];
		wrs[i].num_sge = 1;
		wrs[i].opcode = IBV_WR_SEND;
		wrs[i].send_flags = is_last ? IBV_SEND_SIGNALED : 0;
	}
	if (!ended_)
		post(wrs.at(0));
}

void Peer::send(const Data &data)
{
	send_at_once({ data });
}

std::optional<Message> Peer::receive()
{
	wait_until([this] { return !arrived_.empty(); });
	if (arrived_.empty())
		return {};

	const Data data = std::move(arrived_.front());

	arrived_.pop_front();
	last_length = data.size();
	return decode(data);
}

Message Peer::next()
{
	if (auto message = receive())
		return *message;
	throw std::runtime_error("the connection was closed");
}

Message Peer::call(const Message &message)
{
	send(encode(message));
	return next();
}

} // namespace client
