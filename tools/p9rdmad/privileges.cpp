// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What the front end does as root, and how it stops being root. */
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "front_end.hpp"
#include "log.hpp"
#include "queue_pair.hpp"

namespace p9rdmad
{
namespace
{

rlim_t raise_limit(int resource, rlim_t wanted)
{
	rlimit limit;

	check(getrlimit(resource, &limit), "getrlimit");
	if (limit.rlim_cur >= wanted)
		return limit.rlim_cur;

	const rlimit raised = { wanted, std::max(wanted, limit.rlim_max) };

	if (!setrlimit(resource, &raised))
		return wanted;
	limit.rlim_cur = limit.rlim_max;
	check(setrlimit(resource, &limit), "setrlimit");
	return limit.rlim_cur;
}

void keep_only_low_ports()
{
	__user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	__user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3]{};

	sets[0].effective = sets[0].permitted = 1U << CAP_NET_BIND_SERVICE;
	check(syscall(SYS_capset, &header, sets), "capset");
}

} // namespace

void raise_limits(const Options &options)
{
	/* Queues count too, and a mount's memory is freed a moment late. */
	const u64 each = memory_per_mount(options.legacy_msize) + (256 << 10);
	const rlim_t limit =
		raise_limit(RLIMIT_MEMLOCK, each * (options.max_mounts + 1));
	const std::string advice =
		"the memlock limit is " + std::to_string(limit >> 10) +
		" KiB, and a mount can need " + std::to_string(each >> 10) +
		" KiB; raise it with ulimit -l or LimitMEMLOCK=";

	raise_limit(RLIMIT_NOFILE, 64 + rlim_t{ 8 } * options.max_mounts);
	if (limit < each)
		throw std::runtime_error(advice);
	if (limit / each < options.max_mounts)
		log("warning: " + advice);
}

/* RDMA's files refuse a process whose credentials changed after it opened them. */
void drop_privileges(const Options &options)
{
	check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
	if (geteuid())
		return;

	const passwd *user = getpwnam(options.user.c_str());
	const bool low_port = options.port < IPPORT_RESERVED;

	if (!user || !user->pw_uid)
		throw std::runtime_error("--user '" + options.user +
					 "' is not an unprivileged user");
	check(prctl(PR_SET_KEEPCAPS, low_port, 0, 0, 0), "prctl");
	check(setgroups(0, nullptr), "setgroups");
	check(setgid(user->pw_gid), "setgid");
	check(setuid(user->pw_uid), "setuid");
	if (low_port)
		keep_only_low_ports();
}

} // namespace p9rdmad
