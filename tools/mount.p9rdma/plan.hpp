/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* From what a user types to what the kernel's 9P client is given. */
#pragma once

#include <string>
#include <vector>

namespace mount_p9rdma
{

struct Plan {
	std::string host;
	std::string path;
	std::string options; /* 9P's own, but for trans and privport */
	bool privport = false; /* was asked for */
	bool no_privport = false;
};

/*
 * @source is HOST:/PATH. @options holds none of mount(8)'s own. Throws
 * std::invalid_argument, but if @sloppy an unknown option is only left out.
 */
Plan make_plan(const std::string &source, const std::string &options,
	       bool sloppy);

/*
 * Throws unless the mount has all of @options already. @listed is what the kernel
 * says that it has, and @in_fstab what it is taken to have been mounted with.
 */
void check_remount(const std::string &options, const std::string &listed,
		   const std::string &in_fstab, bool sloppy);

} // namespace mount_p9rdma
