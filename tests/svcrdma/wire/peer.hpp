/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A client connection on librdmacm that sends whatever it is told to. */
#pragma once

#include <list>

#include <rdma/rdma_verbs.h>

#include "message.hpp"

namespace client
{

/* Throws std::runtime_error if a verb fails or the server stays silent. */
class Peer {
public:
	/* Connects to $SERVER, on port 20049. */
	explicit Peer(const Data &private_data = client::private_data(false));
	Peer(const Peer &) = delete;
	~Peer();

	/* A chunk with @data, in this many segments of uneven length. */
	Chunk expose(const Data &data, uint32_t segments = 1);
	static Data contents(const Chunk &chunk);

	void send(const Data &data);
	/* Nothing, if the server has closed the connection. */
	std::optional<Message> receive();
	std::optional<Message> call(const Message &message);

	Data server_private_data;

private:
	struct Region {
		Data data;
		ibv_mr *mr;
	};

	Region &add_region(const Data &data);
	void post_receive();
	bool disconnected() const;

	rdma_cm_id *id_ = nullptr;
	std::list<Region> regions_;
	Region *inbox_ = nullptr;
};

} // namespace client
