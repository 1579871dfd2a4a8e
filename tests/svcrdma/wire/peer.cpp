// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "peer.hpp"

#include <chrono>
#include <cstring>

#include <poll.h>

namespace client
{
namespace
{

using namespace std::chrono_literals;

void require(bool ok, const std::string &what)
{
	if (!ok)
		throw std::runtime_error(what + ": " + std::strerror(errno));
}

} // namespace

Peer::Peer(const Data &private_data)
{
	const char *server = std::getenv("SERVER");
	rdma_addrinfo hints{}, *address = nullptr;
	ibv_qp_init_attr attr{};
	rdma_conn_param param{};

	require(server, "SERVER is not set");
	hints.ai_port_space = RDMA_PS_TCP;
	require(!rdma_getaddrinfo(server, "20049", &hints, &address), server);
	attr.cap = { 64, 4, 1, 1, 0 };

	const int failed = rdma_create_ep(&id_, address, nullptr, &attr);

	rdma_freeaddrinfo(address);
	require(!failed, "rdma_create_ep");
	inbox_ = &add_region(Data(4096));
	post_receive();

	param.private_data = private_data.data();
	param.private_data_len = private_data.size();
	param.responder_resources = 16;
	param.retry_count = 6;
	require(!rdma_connect(id_, &param), "rdma_connect");

	const rdma_conn_param &theirs = id_->event->param.conn;
	const auto *bytes = static_cast<const uint8_t *>(theirs.private_data);

	server_private_data.assign(bytes, bytes + theirs.private_data_len);
}

Peer::~Peer()
{
	rdma_destroy_qp(id_);
	for (const Region &region : regions_)
		ibv_dereg_mr(region.mr);
	rdma_destroy_ep(id_);
}

Peer::Region &Peer::add_region(const Data &data)
{
	/* The extra byte lets an empty region be registered. */
	Region &region =
		regions_.emplace_back(Region{ data + Data(1), nullptr });

	region.mr = ibv_reg_mr(id_->pd, region.data.data(), region.data.size(),
			       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
				       IBV_ACCESS_REMOTE_WRITE);
	require(region.mr, "ibv_reg_mr");
	return region;
}

Chunk Peer::expose(const Data &data, uint32_t segments)
{
	const Region &region = add_region(data);
	uint64_t end =
		reinterpret_cast<uint64_t>(region.data.data()) + data.size();
	uint32_t left = data.size();
	size_t from = 0;
	Chunk chunk;

	/* Laid out back to front, so that no segment runs on into the next. */
	for (; segments; segments--) {
		const uint32_t even = left / segments;
		const uint32_t length = segments % 3 == 0 ? 0 :
					segments == 1	  ? left :
							    even - even / 7;

		end -= length;
		left -= length;
		std::memcpy(regions_.back().data.data() + left,
			    data.data() + from, length);
		from += length;
		chunk.push_back({ region.mr->rkey, length, end });
	}
	return chunk;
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

void Peer::post_receive()
{
	require(!rdma_post_recv(id_, nullptr, inbox_->data.data(), 4096,
				inbox_->mr),
		"rdma_post_recv");
}

void Peer::send(const Data &data)
{
	Region &region = add_region(data);
	ibv_wc wc;

	while (ibv_poll_cq(id_->send_cq, 1, &wc) > 0)
		;
	require(!rdma_post_send(id_, nullptr, region.data.data(), data.size(),
				region.mr, IBV_SEND_SIGNALED),
		"rdma_post_send");
}

bool Peer::disconnected() const
{
	pollfd events = { id_->channel->fd, POLLIN, 0 };

	return poll(&events, 1, 2) > 0;
}

std::optional<Message> Peer::receive()
{
	const auto deadline = std::chrono::steady_clock::now() + 90s;
	ibv_wc wc;

	while (ibv_poll_cq(id_->recv_cq, 1, &wc) <= 0) {
		if (disconnected())
			return {};
		if (std::chrono::steady_clock::now() > deadline)
			throw std::runtime_error("no reply, and no disconnect");
	}
	if (wc.status != IBV_WC_SUCCESS)
		return {};

	const Message message = decode(part(inbox_->data, 0, wc.byte_len));

	post_receive();
	return message;
}

std::optional<Message> Peer::call(const Message &message)
{
	send(encode(message));
	return receive();
}

} // namespace client
