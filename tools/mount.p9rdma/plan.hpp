/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* From what a user types to what the file system, or the kernel's 9P client, is given. */
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

namespace mount_p9rdma
{

/* Options by their names. A flag has an empty value. */
using Values = std::map<std::string, std::string>;

struct Plan {
	bool has(const std::string &flag) const
	{
		return values.contains(flag);
	}

	/* The name or address to connect to. */
	std::string server() const;
	std::chrono::minutes retry_time() const;

	/* For the type p9rdma. */
	std::string options_at(const std::string &address) const;
	/* One that means what only the kernel's client can do. */
	std::optional<std::string> option_for_v9fs() const;

	bool suits_v9fs() const;
	/* If it does: for the type 9p, but for trans and privport. */
	std::string v9fs_options() const;

	std::string host, path;
	Values values;
};

/*
 * @source is HOST:/PATH. @options holds none of mount(8)'s own. Throws
 * std::invalid_argument, but if @sloppy an unknown option is only left out.
 */
Plan make_plan(const std::string &source, const std::string &options,
	       bool sloppy);

/*
 * For a mount of the type p9rdma, which refuses any that is a change. @listed is
 * what the kernel says that it has. Throws for one that it cannot be given.
 */
std::string options_to_remount(const std::string &options,
			       const std::string &listed, bool sloppy);

/*
 * Throws unless a mount of the type 9p has all of @options already. @in_fstab is
 * what it is taken to have been mounted with.
 */
void check_v9fs_remount(const std::string &options, const std::string &listed,
			const std::string &in_fstab, bool sloppy);

} // namespace mount_p9rdma
