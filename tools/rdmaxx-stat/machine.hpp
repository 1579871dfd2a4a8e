/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What both reports and checks ask about the machine. */
#pragma once

#include "files.hpp"

namespace rdmaxx_stat
{

struct Mount {
	bool has(const String &option) const
	{
		return contains(options, option);
	}

	/* Its directory in /sys/module/p9rdma/mounts, or 0. */
	u64 p9rdma_id() const;

	String point, type;
	Strings options;
};

/* Of /proc/mounts or /etc/fstab, in order. */
std::vector<Mount> read_mounts(const Files &files, const String &path);
u64 nfsd_threads(const Files &files);

/* A p9rdmad that is running. */
struct Server {
	String listener; /* its port, or its first address */
	String path;
	std::optional<String> answer; /* none if it gave none in time */
};

std::vector<Server> ask_p9rdmads(const Files &files);

} // namespace rdmaxx_stat
