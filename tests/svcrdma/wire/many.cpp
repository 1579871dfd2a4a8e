// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: SERVER=ADDRESS [PORT=N] EXPORT=PATH many-nfs-clients COUNT FILE
 * In each round, COUNT connections all write their own part of FILE and read it
 * back, through chunks. One that fails connects again, and repeats its call. After
 * each round this prints the connections made so far and the longest wait, and
 * ends if its input has. A wait of $PATIENCE_S is a failure.
 */
#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>

#include "nfs.hpp"

using namespace client;

namespace
{

using Clock = std::chrono::steady_clock;

constexpr uint32_t part_size = 1024;
constexpr auto retry_delay = std::chrono::seconds(1);

struct Client {
	enum Step { writing, reading, finished };

	uint8_t call[512], reply[512], data[part_size];
	rdma_cm_id *id;
	bool is_connected;
	Step step;
	uint32_t xid;
	Clock::time_point retry_at;
};

class Crowd {
public:
	explicit Crowd(size_t count, const char *file);

	/* Returns how long the slowest took. */
	Clock::duration run_round();

	long connections_made = 0;

private:
	uint32_t offset_of(const Client &client) const
	{
		return (&client - clients_.data()) * part_size;
	}

	Data data_for(const Client &client) const
	{
		return pattern(part_size, offset_of(client) + round_);
	}

	ibv_sge piece(const uint8_t *start, size_t length) const
	{
		return { reinterpret_cast<uint64_t>(start),
			 static_cast<uint32_t>(length), mr_->lkey };
	}

	void resolve(Client &client);
	void connect(Client &client);
	void drop(Client &client);
	void call(Client &client);
	void on_reply(Client &client, const Message &reply);
	void on_event(Client &client, rdma_cm_event_type event);
	bool take_completions();
	bool take_event();

	Peer first_; /* which builds the messages */
	const Data handle_;
	std::vector<Client> clients_;
	std::deque<Client *> unconnected_;
	rdma_addrinfo *address_ = nullptr;
	rdma_event_channel *events_ = rdma_create_event_channel();
	ibv_comp_channel *channel_ = nullptr;
	ibv_cq *cq_ = nullptr;
	ibv_mr *mr_ = nullptr;
	uint32_t round_ = 0;
	size_t unfinished_ = 0;
};

Crowd::Crowd(size_t count, const char *file)
	: handle_(find_handle(first_, file)), clients_(count)
{
	ibv_context *device = *rdma_get_devices(nullptr);
	rdma_addrinfo hints{};

	hints.ai_port_space = RDMA_PS_TCP;
	EXPECT(!rdma_getaddrinfo(setting("SERVER").c_str(),
				 setting("PORT", "20049").c_str(), &hints,
				 &address_));
	EXPECT(events_ && !fcntl(events_->fd, F_SETFL, O_NONBLOCK));
	EXPECT(channel_ = ibv_create_comp_channel(device));
	EXPECT(cq_ = ibv_create_cq(device, static_cast<int>(4 * count), nullptr,
				   channel_, 0));
	EXPECT(mr_ = ibv_reg_mr(ibv_alloc_pd(device), clients_.data(),
				count * sizeof(Client),
				IBV_ACCESS_LOCAL_WRITE |
					IBV_ACCESS_REMOTE_READ |
					IBV_ACCESS_REMOTE_WRITE));
	for (Client &client : clients_)
		unconnected_.push_back(&client);
}

void Crowd::resolve(Client &client)
{
	EXPECT(!rdma_create_id(events_, &client.id, &client, RDMA_PS_TCP));
	EXPECT(!rdma_resolve_addr(client.id, nullptr, address_->ai_dst_addr,
				  30000));
}

/* On the terms of the Linux client. */
void Crowd::connect(Client &client)
{
	const Data terms = private_data(false);
	ibv_qp_init_attr attr{};
	rdma_conn_param param{};

	attr.send_cq = attr.recv_cq = cq_;
	attr.cap = { 2, 1, 1, 1, 0 };
	attr.qp_type = IBV_QPT_RC;
	attr.sq_sig_all = 1;
	EXPECT(!rdma_create_qp(client.id, mr_->pd, &attr));
	param.private_data = terms.data();
	param.private_data_len = terms.size();
	param.responder_resources = 16;
	param.retry_count = 6;
	EXPECT(!rdma_connect(client.id, &param));
}

void Crowd::drop(Client &client)
{
	if (client.id->qp)
		rdma_destroy_qp(client.id);
	rdma_destroy_id(client.id);
	client.id = nullptr;
	client.is_connected = false;
	client.retry_at = Clock::now() + retry_delay;
	unconnected_.push_back(&client);
}

void Crowd::call(Client &client)
{
	if (!client.is_connected || client.step == Client::finished)
		return;

	const bool writes = client.step == Client::writing;
	const Chunk chunk = { { mr_->rkey, part_size,
				reinterpret_cast<uint64_t>(client.data) } };
	Message message =
		Call(first_, 3, writes ? nfs3::write : nfs3::read)
			.add(opaque(handle_) +
			     words({ 0, offset_of(client), part_size }) +
			     (writes ? words({ 0, part_size }) : Data()))
			.message;

	if (writes)
		message.reads = { { uint32_t(message.body.size()), chunk } };
	else
		message.writes = { chunk };
	client.xid = message.xid;
	std::ranges::copy(writes ? data_for(client) : Data(part_size),
			  client.data);

	const Data bytes = encode(message);
	const auto cookie = static_cast<uint64_t>(&client - clients_.data());
	ibv_sge in = piece(client.reply, sizeof(client.reply));
	ibv_sge out = piece(client.call, bytes.size());
	ibv_recv_wr receive = { cookie, nullptr, &in, 1 }, *bad_receive;
	ibv_send_wr send{}, *bad_send;

	std::ranges::copy(bytes, client.call);
	send.wr_id = cookie;
	send.sg_list = &out;
	send.num_sge = 1;
	send.opcode = IBV_WR_SEND;
	EXPECT(!ibv_post_recv(client.id->qp, &receive, &bad_receive));
	EXPECT(!ibv_post_send(client.id->qp, &send, &bad_send));
}

void Crowd::on_reply(Client &client, const Message &reply)
{
	Call answered(first_, 3, 0);

	answered.message.xid = client.xid;
	answered.reply = reply;
	EXPECT(reply.xid == client.xid && !answered.results().word());
	if (client.step == Client::writing) {
		client.step = Client::reading;
		return call(client);
	}
	expect_same({ client.data, client.data + part_size }, data_for(client));
	client.step = Client::finished;
	unfinished_--;
}

bool Crowd::take_completions()
{
	bool any = false;

	for (ibv_wc wc; ibv_poll_cq(cq_, 1, &wc) > 0; any = true) {
		Client &client = clients_.at(wc.wr_id);

		if (!client.is_connected || client.id->qp->qp_num != wc.qp_num)
			continue;
		if (wc.status != IBV_WC_SUCCESS)
			drop(client);
		else if (wc.opcode == IBV_WC_RECV)
			on_reply(client,
				 decode({ client.reply,
					  client.reply + wc.byte_len }));
	}
	return any;
}

void Crowd::on_event(Client &client, rdma_cm_event_type event)
{
	if (event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		EXPECT(!rdma_resolve_route(client.id, 30000));
	} else if (event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		connect(client);
	} else if (event == RDMA_CM_EVENT_ESTABLISHED) {
		connections_made++;
		client.is_connected = true;
		call(client);
	} else {
		drop(client);
	}
}

bool Crowd::take_event()
{
	rdma_cm_event *event = nullptr;

	if (rdma_get_cm_event(events_, &event))
		return false;

	Client &client = *static_cast<Client *>(event->id->context);
	const rdma_cm_event_type type = event->event;

	rdma_ack_cm_event(event);
	on_event(client, type);
	return true;
}

Clock::duration Crowd::run_round()
{
	const auto start = Clock::now();
	const std::chrono::seconds patience(
		std::stol(setting("PATIENCE_S", "90")));

	round_++;
	unfinished_ = clients_.size();
	for (Client &client : clients_) {
		client.step = Client::writing;
		call(client);
	}
	while (unfinished_) {
		pollfd waits[] = { { channel_->fd, POLLIN, 0 },
				   { events_->fd, POLLIN, 0 } };
		void *context = nullptr;

		EXPECT(Clock::now() - start < patience);
		if (take_completions() || take_event())
			continue;
		if (!unconnected_.empty() &&
		    unconnected_.front()->retry_at <= Clock::now()) {
			resolve(*unconnected_.front());
			unconnected_.pop_front();
			continue;
		}
		EXPECT(!ibv_req_notify_cq(cq_, 0));
		if (!take_completions() && poll(waits, 2, 200) > 0 &&
		    waits[0].revents &&
		    !ibv_get_cq_event(channel_, &cq_, &context))
			ibv_ack_cq_events(cq_, 1);
	}
	return Clock::now() - start;
}

bool input_has_ended()
{
	pollfd input = { 0, POLLIN, 0 };

	return poll(&input, 1, 0) > 0 && std::getchar() == EOF;
}

} // namespace

int main(int argc, char **argv)
try {
	if (argc != 3 || std::atoi(argv[1]) < 1) {
		std::fputs("usage: SERVER=ADDRESS [PORT=N] EXPORT=PATH"
			   " many-nfs-clients COUNT FILE\n",
			   stderr);
		return 2;
	}

	Crowd crowd(std::atoi(argv[1]), argv[2]);

	do {
		const std::chrono::duration<double> took = crowd.run_round();

		std::printf("connections %ld longest_wait_s %.1f\n",
			    crowd.connections_made, took.count());
		std::fflush(stdout);
	} while (!input_has_ended());
	return 0;
} catch (const std::exception &error) {
	std::fprintf(stderr, "many-nfs-clients: %s\n", error.what());
	return 1;
}
