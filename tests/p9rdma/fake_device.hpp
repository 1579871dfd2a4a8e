/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The host's stand-in for the connecting side of rdmaxx/verbs.h. It bounces
 * each mapped buffer, and carries out what is posted only when run() is called.
 */
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include <rdmaxx/verbs.h>
#include <tests/fakes/kernel.hpp>

#include "message.hpp"

using namespace ninep;

constexpr rdmaxx_device_limits roce = { 16384, 65536, 32,    32,
					128,   512,   false, true };
constexpr rdmaxx_device_limits iwarp = { 16384, 65536, 6,    1,
					 128,	256,   true, true };

struct rdmaxx_region {
	rdmaxx_endpoint *device;
	u32 index, most_pages;
	std::vector<u8 *> bytes; /* the start of each page, while mapped */
	u32 offset = 0, length = 0;
	rdmaxx_remote remote{};
	bool valid = false;
};

struct rdmaxx_endpoint {
	struct Entry {
		enum { send, open, close, probe, fence } kind;
		void *cookie;
		rdmaxx_region *region;
		Data bytes;
	};

	struct Mapping {
		u8 *memory;
		Data bounce;
	};

	void run();
	/* The server's side. A Send needs a Receive. */
	void send(const Data &bytes, std::optional<u32> invalidate = {});
	/* To or from what a placed request names. False if that is refused. */
	bool move(const Message &request, Data &bytes, bool read);
	void complete(const rdmaxx_completion &completion, u32 slots = 0);

	rdmaxx_device_limits limits = roce;
	u32 registration_slots = 2;
	bool may_read = true;
	bool silent = false; /* nothing that is posted gets anywhere */

	rdmaxx_qp_size size{};
	bool running = false, armed = true, signalled = false;
	u32 slots_used = 0, slots_unreported = 0;
	long resources = 0, doorbells = 0, probes = 0, local_invalidations = 0;
	std::map<u64, Mapping> mappings;
	std::set<rdmaxx_region *> regions;
	std::deque<std::pair<u64, void *>> receives;
	std::deque<Entry> chain, posted;
	std::deque<std::pair<rdmaxx_completion, u32>> completions;
	std::deque<Message> inbox; /* the server's */
};

using FakeDevice = rdmaxx_endpoint;

struct rdmaxx_qp {
	FakeDevice &device;
};
