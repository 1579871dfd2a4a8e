// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "modules.hpp"

namespace rdmaxx_stat
{

const ModuleType svcrdma = {
	.name = "svcrdma",
	.objects = "connections",
	.uses_nfsd_threads = true,
	.gauges = { "held_bytes", "memory_bytes", "pooled_bytes",
		    "shared_receives" },
	.columns = {
		{ "PEER", Shows::name, "peer" },
		{ "DEVICE", Shows::name, "device" },
		{ "INLINE", Shows::fact, "call_inline", "reply_inline" },
		{ "CREDITS", Shows::fact, "credits" },
		{ "CALLS", Shows::count, "calls" },
		{ "IN", Shows::bytes, "received_bytes", "rdma_read_bytes" },
		{ "OUT", Shows::bytes, "sent_bytes", "rdma_write_bytes" },
		{ "STALLS", Shows::count, "stalls" },
		{ "CAPPED", Shows::count, "cap_waits" },
		{ "HELD", Shows::level_bytes, "held_bytes" },
		{ "MEMORY", Shows::level_bytes, "memory_bytes" },
	},
};

const ModuleType p9rdma = {
	.name = "p9rdma",
	.objects = "mounts",
	.is_client = true,
	.gauges = { "connected", "reconnecting", "requests_in_flight",
		    "memory_bytes" },
	.columns = {
		{ "PEER", Shows::name, "peer" },
		{ "DEVICE", Shows::name, "device" },
		{ "UP", Shows::level, "connected" },
		{ "MSIZE", Shows::fact, "msize" },
		{ "INLINE", Shows::fact, "inline_size" },
		{ "CREDITS", Shows::fact, "credits" },
		{ "REQUESTS", Shows::count, "requests" },
		{ "IN", Shows::bytes, "received_bytes", "rdma_write_bytes" },
		{ "OUT", Shows::bytes, "sent_bytes", "rdma_read_bytes" },
		{ "STALLS", Shows::count, "stalls" },
		{ "HITS", Shows::count, "cache_hits" },
		{ "RECALLS", Shows::count, "recalls" },
		{ "ACTIVE", Shows::level, "requests_in_flight" },
		{ "MEMORY", Shows::level_bytes, "memory_bytes" },
	},
};

const ModuleType p9rdmad = {
	.name = "p9rdmad",
	.objects = "sessions",
	.is_daemon = true,
	.columns = {
		{ "PEER", Shows::name, "peer" },
		{ "DEVICE", Shows::name, "device" },
		{ "REQUESTS", Shows::count, "requests" },
		{ "IN", Shows::bytes, "received_bytes", "rdma_read_bytes" },
		{ "OUT", Shows::bytes, "sent_bytes", "rdma_write_bytes" },
		{ "DELEGATIONS", Shows::level, "delegations" },
		{ "RECALLS", Shows::count, "recalls" },
		{ "WAIT_MS", Shows::count, "recall_wait_ms" },
		{ "EXPIRED", Shows::count, "recalls_expired" },
	},
};

const ModuleType hfi1_exp_rcv = {
	.name = "hfi1_exp_rcv",
	.objects = "contexts",
	.gauges = { "entries_held", "pinned_bytes", "memory_bytes" },
	.columns = {
		{ "DEVICE", Shows::name, "device" },
		{ "PID", Shows::fact, "pid" },
		{ "ENTRIES", Shows::fact, "entries" },
		{ "HELD", Shows::level, "entries_held" },
		{ "UPDATES", Shows::count, "updates" },
		{ "PARTIAL", Shows::count, "updates_partial" },
		{ "REGISTERED", Shows::bytes, "registered_bytes" },
		{ "INVALIDATED", Shows::count, "entries_invalidated" },
		{ "PINNED", Shows::level_bytes, "pinned_bytes" },
		{ "MEMORY", Shows::level_bytes, "memory_bytes" },
	},
};

String ModuleType::directory() const
{
	return String("/sys/module/") + name + '/';
}

const ModuleType *find_module_type(const String &name)
{
	for (const ModuleType *type : module_types) {
		if (type->name == name)
			return type;
	}
	return nullptr;
}

String module_names()
{
	String text;

	for (const ModuleType *type : module_types) {
		if (!text.empty())
			text += type == std::end(module_types)[-1] ? " or " :
								     ", ";
		text += type->name;
	}
	return text;
}

} // namespace rdmaxx_stat
