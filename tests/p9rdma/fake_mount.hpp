/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The host's fake of p9rdma's adaptor. There is one thread: while a caller
 * sleeps the server runs, which may bring in further callers, and if nothing
 * wakes the caller the clock moves on.
 */
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include <p9rdma/fs/boundary.h>
#include <p9rdma/v9fs/boundary.h>
#include <tests/fakes/device.hpp>

#include "fake_fids.hpp"

using namespace ninep;

/* The device, with a 9P server behind it. */
struct NinePPeer : FakeDevice {
	/* To or from what a placed request names. False if that is refused. */
	bool move(const Message &request, Data &bytes, bool read)
	{
		return access({ request.address(), request.key(), read },
			      bytes);
	}

	void on_sent(Sent message) override
	{
		inbox.emplace_back(std::move(message.data));
	}

	std::deque<Message> inbox;
};

/* A caller's memory, in pieces that each start at an offset into a page. */
class Buffer {
public:
	struct Piece {
		u32 offset, length;
	};

	explicit Buffer(const std::vector<Piece> &pieces);
	Buffer(const Buffer &) = delete;
	~Buffer();

	Data contents() const;
	void fill(const Data &data);
	bool holds(const u8 *address) const;

	struct Run {
		std::vector<page *> pages;
		u8 *bytes;
		Piece piece;
	};

	std::vector<Run> runs;
};

struct p9rdma_caller {
	bool polling, woken;
};

struct p9rdma_data {
	Buffer *buffer = nullptr;
	bool is_source = false;
	size_t run = 0, at = 0;
};

struct Answer {
	int error;
	Message reply;
	u32 data_length;
};

struct p9rdma_mount {
	p9rdma_mount();
	p9rdma_mount(const p9rdma_mount &) = delete;
	~p9rdma_mount();

	/* The msize, or an errno. */
	int connect();
	Answer call(const Message &request, Buffer *data = nullptr,
		    u32 capacity = 4096);
	/* Lets the server, the device and the workers run with no caller there. */
	void idle(u32 ms = 0);
	void raise(rdmaxx_cm_kind kind, int status = 0);
	/* The oldest request that the server has not looked at. */
	Message take();
	bool logged(const std::string &text) const;

	/* The one that the adaptor's services are for: the last made, or as chosen. */
	static inline p9rdma_mount *current;

	struct Chosen {
		explicit Chosen(p9rdma_mount &mount)
			: before(std::exchange(current, &mount))
		{
		}

		~Chosen()
		{
			current = before;
		}

		p9rdma_mount *const before;
	};

	p9rdma_options options = { 32,	  32,	30000, P9RDMA_MAX_MSIZE,
				   65536, 32,	5640,  false,
				   false, false };
	bool caches_writes = false;
	Data private_data = greeting('!', 34);
	/* What each step of connecting raises. With nothing, it times out. */
	std::deque<std::pair<rdmaxx_cm_kind, int>> steps = {
		{ RDMAXX_CM_ADDR_RESOLVED, 0 },
		{ RDMAXX_CM_ROUTE_RESOLVED, 0 },
		{ RDMAXX_CM_ESTABLISHED, 0 },
	};
	/* If set, the first two steps succeed, and this answers the third. */
	std::function<void()> on_connect;
	std::function<void()> server = [] {};
	std::function<void()> on_pause = [] {};
	/* The fids that the caller has a descriptor for, and the VFS's locks. */
	std::set<u32> descriptors;
	std::function<void(u32 fid, p9rdma_local_locks &)> count_locks;
	std::function<void()> write_back = [] {};
	std::function<bool()> process_has_locks;
	p9rdma_task_state task_state = P9RDMA_TASK_LIVE;
	u32 task = 1;
	std::set<u16> rdma_ports, tcp_ports; /* that others have */
	bool forced = false;
	u32 reconnect_timeout_ms = 600000;
	bool data_is_callers = true;
	bool whole_writes = false;
	bool is_32_bit = false;
	bool has_acls = false;
	bool offers_folding = true; /* if it is the 9P core's */
	/* The names that the VFS has for whichever file is opened; or the right one. */
	std::optional<std::set<u64>> cached_links;
	bool private_pages = true; /* a Buffer's die with its task */

	NinePPeer device;
	p9_trans_rdma *trans = nullptr;
	p9rdma_v9fs *client = nullptr;
	p9rdma_fs *fs = nullptr; /* if a FakeFs has made it */
	u64 now_ms = 0, lease_end_ms = 0;
	bool is_lease_used = false;
	std::vector<u64> recalled;
	long recalls_of_all = 0;
	std::optional<u64> tick_at, reconnect_at, pause_over_at;
	bool is_reconnecting = false, has_paused = false;
	long attempts = 0, outage_lines = 0;
	bool teardown_due = false, locked = false, completed = false;
	bool has_id = false;
	u16 local_port = 0;
	u32 status = 0; /* of the failure that was logged */
	long wake_ups = 0;
	std::set<u32> held_fids;
	FakeFids fids{ held_fids };
	std::vector<std::string> log;
	s64 counters[P9RDMA_NR_COUNTERS] = {};
	std::vector<u64> times_us[RDMAXX_NR_STAGES];
	std::vector<std::string> errors;
	p9rdma_conn_info info{};
};

using FakeMount = p9rdma_mount;
