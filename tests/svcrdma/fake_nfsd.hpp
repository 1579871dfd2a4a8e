/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The host's fake of svcrdma's adaptor, and of the nfsd above it. */
#pragma once

#include <array>
#include <climits>
#include <functional>
#include <memory>
#include <set>

#include <svcrdma/boundary.h>
#include <tests/fakes/device.hpp>

#include "wire/message.hpp"

using client::Data;
using client::operator+;

/* The device, with an NFS client's memory behind it. */
struct NfsPeer : FakeDevice {
	/* A chunk of that memory with @data, cut into these lengths. */
	client::Chunk expose(const Data &data, std::vector<u32> lengths = {});
	Data contents(const client::Chunk &chunk);

	void on_sent(Sent message) override
	{
		sent.push_back(std::move(message));
	}

	void on_last_wqe() override
	{
		svcrdma_flushed(engine);
	}

	std::deque<Sent> sent;
	svcxprt_rdma *engine = nullptr;
};

/* A reply laid out as nfsd does it: head and tail share the first page. */
class Reply {
public:
	explicit Reply(const Data &head, const Data &paged = {},
		       const Data &tail = {}, u32 page_base = 0);
	Reply(const Reply &) = delete;
	~Reply();

	const xdr_buf *xdr() const
	{
		return &xdr_;
	}

private:
	xdr_buf xdr_{};
	std::vector<page *> pages_;
};

/* A call as nfsd is given it. */
struct Request {
	Data bytes() const;

	svcrdma_call *call;
	svcrdma_message message;
};

/* What connections share: max_held_kb, the parameters and the clock. */
struct FakeServer {
	FakeServer();
	FakeServer(const FakeServer &) = delete;
	~FakeServer();

	svcrdma_server *engine;
	u32 max_connections = 100;
	u32 max_shared_receives = SVCRDMA_MAX_SHARED_RECEIVES;
	u64 max_held_bytes = 1 << 30;
	u32 stall_timeout_ms = 60000;
	u32 now_ms = -3000; /* about to wrap */
	bool is_tracing = false;
	bool ticks_hastened = false;
	std::array<u64, SVCRDMA_NR_COUNTERS> counters{}; /* of no connection */
};

struct Options {
	/* As small as rxe, under a driver that shares Receives. */
	Profile limits = [] {
		Profile small = profiles::rxe;

		small.driver = RDMAXX_DRIVER_MLX5;
		return small;
	}();
	Data private_data = client::private_data(true);
	u32 max_message = (4 << 20) + 4096;
	bool needs_aligned_writes = false;
	bool may_share_receives = true;
	u32 real_sges = ~0U;
	u32 regions = ~0U;
	u32 credits = 64;
	u32 inline_size = 4096;
	u8 callback_credits = 4;
	FakeServer *server = nullptr; /* by default, one of its own */
	ib_device *ib = nullptr; /* likewise */
};

/* One connection. It is accepted when made, and torn down when dropped. */
struct svcrdma_xprt {
	explicit svcrdma_xprt(const Options &options = {});
	svcrdma_xprt(const svcrdma_xprt &) = delete;
	~svcrdma_xprt();

	/* Runs the device and nfsd's threads until neither has more to do. */
	void settle(bool reads = true);
	/* The same for at most that many threads, but the device stands still. */
	void dispatch(long most = LONG_MAX);
	/* The soft interrupt, and then the work that it asks for at once. */
	void interrupt();
	/* Lets time pass, and then ticks if that was asked for. */
	void tick(u32 after_ms = 2000);
	/* nfsd offers these bytes of its reply for a Write chunk. */
	int mark(svcrdma_call *call, u32 offset, u32 length, u32 flavor = 1);
	/* nfsd replies, and nothing else happens. */
	int reply(svcrdma_call *call, const Reply &reply);
	/* The client sends; returns the call if nfsd then gets one. */
	std::optional<Request> send(const client::Message &message);
	/* nfsd replies; returns what the client then gets, if anything. */
	std::optional<client::Message> answer(const Request &request,
					      const Reply &reply);
	std::optional<client::Message> take_sent();
	/* How many more messages the client may send, callbacks' replies included. */
	size_t free_credits();

	NfsPeer device;
	std::unique_ptr<FakeServer> own_server;
	FakeServer &server;
	svcxprt_rdma *engine;
	svcrdma_conn_info params{};
	std::deque<Request> requests;
	long dispatches = 0;
	int reply_status = 0;
	bool closed = false;
	bool busy =
		false; /* a thread, or one in its place, is in svcrdma_next() */
	std::string cause; /* of the close */
	u32 status = 0; /* of it too */
	svcrdma_pages thread{}; /* the reply pages of the one that receives */
	std::string refusal; /* the last one */
	bool tick_due = false;
	std::function<void()> meanwhile = [] {}; /* during a wait for memory */
	std::array<u64, SVCRDMA_NR_COUNTERS> counters{};

	std::array<std::vector<u64>, RDMAXX_NR_STAGES> times_us;
	std::vector<std::pair<svcrdma_step, u64>> trace;

	std::set<u32> callbacks; /* the XIDs that wait for a reply */
	Data callback_reply;
	u32 callback_credits = 0;
	size_t free_at_callback_completion = 0;
};

using FakeNfsd = svcrdma_xprt;
