/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A client connection on librdmacm that sends whatever it is told to. */
#pragma once

#include <list>

#include <rdma/rdma_cma.h>

#include "message.hpp"

namespace client
{

/* From the environment. Throws if it is unset and there is no @fallback. */
std::string setting(const char *name, const char *fallback = nullptr);

struct Habits {
	Data private_data = client::private_data(false);
	uint32_t receives = 4; /* kept posted */
	uint32_t burst = 1; /* the most messages sent at once */
	bool server_retries = false; /* as long as its device allows */
	/* Whether a Send that finds no Receive is tried again, if the server asks. */
	bool retries = true;
};

/*
 * Throws std::runtime_error if a verb fails, or if the server keeps it waiting
 * for $PATIENCE_S.
 */
class Peer {
public:
	/* Connects to $SERVER, on $PORT or else the well-known port. */
	explicit Peer(const Habits &habits = {});
	Peer(const Peer &) = delete;
	~Peer();

	/* A chunk with @data, in this many segments of uneven length. */
	Chunk expose(const Data &data, uint32_t segments = 1);
	/* The same, with a handle that the server is able to invalidate. */
	Chunk lend(const Data &data);
	static Data contents(const Chunk &chunk);

	void send(const Data &data);
	void send_at_once(const std::vector<Data> &messages);
	/* Nothing, if the connection has ended. */
	std::optional<Message> receive();
	/* Throws, if the connection has ended. */
	Message next();
	Message call(const Message &message);

	/* Before any traffic; not on iWARP. Sends go out, and nothing comes in. */
	void stop_responding();

	Data server_private_data;
	size_t last_length = 0; /* of the message last received */

private:
	struct Region {
		Data data;
		ibv_mr *mr;
	};

	explicit Peer(std::nullptr_t)
	{
	}

	void create_queues(const Habits &habits);
	void connect(const Habits &habits);
	void restart(void (*adjust)(ibv_qp_attr &));
	Region &add_region(Data data, unsigned int access = 0);
	void post_receive(uint64_t slot);
	void post(ibv_send_wr &first);
	void nudge();
	bool drain();
	template <typename Condition> void wait_until(Condition done);

	rdma_cm_id *id_ = nullptr;
	ibv_comp_channel *channel_ = nullptr;
	ibv_cq *cq_ = nullptr;
	std::list<Region> regions_;
	std::vector<ibv_mw *> windows_;
	Region *inbox_ = nullptr, *outbox_ = nullptr;
	std::list<Data> arrived_;
	bool sending_ = false, heard_ = false, ended_ = false;
};

} // namespace client
