// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "limits.hpp"

#include <sys/resource.h>

#include <fstream>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/rdma/queue_pair.hpp>

namespace p9rdmad
{
namespace
{

/* A descriptor keeps its file's inode in memory, so this lets them have a tenth. */
constexpr u64 memory_per_descriptor = 16 << 10;
constexpr u64 fids_per_node = 8;
/* One takes up to 350 bytes, so this lets them have 2%. */
constexpr u64 memory_per_delegation = 16 << 10;

u64 raise_limit(int resource, rlim_t wanted)
{
	rlimit limit;

	check(getrlimit(resource, &limit), "getrlimit");
	if (limit.rlim_cur >= wanted)
		return wanted;

	const rlimit raised = { wanted, std::max(wanted, limit.rlim_max) };

	if (!setrlimit(resource, &raised))
		return wanted;
	limit.rlim_cur = limit.rlim_max;
	check(setrlimit(resource, &limit), "setrlimit");
	return limit.rlim_cur;
}

u64 raise_memlock(const Options &options, u64 memory)
{
	const u64 each = memory_per_mount(options.legacy_msize);
	const u64 common = memory / 8;
	/* A mount's memory is freed a moment late. */
	const u64 limit = raise_limit(
		RLIMIT_MEMLOCK, each * (options.max_mounts + 1) + 2 * common);
	const std::string advice =
		"the memlock limit is " + std::to_string(limit >> 10) +
		" KiB, and a mount can need " + std::to_string(each >> 10) +
		" KiB; raise it with ulimit -l or LimitMEMLOCK=";

	if (limit < each)
		throw std::runtime_error(advice);
	if (limit / each < options.max_mounts)
		log("warning: " + advice);
	return min(common, limit / 2);
}

u64 raise_descriptors(const Options &options, u64 memory)
{
	/* For connections, and for requests while they run. */
	const u64 own = 4096 + u64{ 8 } * options.max_mounts;
	const u64 for_fids = memory / memory_per_descriptor;
	u64 most = 1 << 20;

	std::ifstream("/proc/sys/fs/nr_open") >> most;

	const u64 limit = raise_limit(
		RLIMIT_NOFILE,
		min(most, own + for_fids + for_fids / fids_per_node));

	return limit - min(own, limit / 2);
}

} // namespace

Limits raise_limits(const Options &options)
{
	const u64 memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	const u64 descriptors = raise_descriptors(options, memory);
	const u64 nodes = descriptors / (fids_per_node + 1);

	return { descriptors - nodes, nodes, raise_memlock(options, memory),
		 memory / memory_per_delegation };
}

} // namespace p9rdmad
