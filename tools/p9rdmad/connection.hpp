/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One mount, from its acceptance to its end, in a thread of its own. */
#pragma once

#include <atomic>
#include <thread>

#include "broker.hpp"
#include "options.hpp"
#include "queue_pair.hpp"

namespace p9rdmad
{

/* What a client's request to connect said. */
struct Proposal {
	Address peer;
	bool extended;
	u8 reads_it_answers;
	u8 reads_it_issues;
};

/* Gives the reason only to a client that can understand it. */
void reject(rdma_cm_id *id, const Proposal &proposal, Greeting::Refusal reason);

class Connection {
public:
	Connection(CmId id, const Proposal &proposal, const Options &options,
		   Broker &broker);
	/* Waits for the thread. */
	~Connection();

	/* Fails the client's requests, and then disconnects it. */
	void stop();

	bool finished() const
	{
		return finished_;
	}

	const ibv_context *device() const
	{
		return device_;
	}

private:
	void run();
	void set_up();
	void accept();
	void serve();
	bool on_cm_event();
	void read_backend();
	void write_backend();
	void lose_backend(const std::string &why);

	CmChannel channel_;
	CmId id_;
	const ibv_context *device_;
	const Proposal proposal_;
	const Options &options_;
	Broker &broker_;
	Fd stop_;
	Fd backend_;
	std::optional<QueuePair> queues_;
	std::optional<Relay> relay_;
	std::atomic<bool> finished_ = false;
	std::thread thread_;
};

} // namespace p9rdmad
