/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What mount(8) asks of its helper, and what the helper says back. */
#pragma once

#include <string>

namespace mount_p9rdma
{

struct Command {
	bool is_remount() const;

	std::string source, target;
	std::string
		general; /* mount(8)'s own options, each with a comma after it */
	std::string own;
	bool sloppy = false, fake = false, no_mtab = false, verbose = false;
};

/* False if it printed the help or the version. Throws std::invalid_argument. */
bool parse_command(int argc, char **argv, Command &command);

/* On standard error, or after go_to_background() in the system's log. */
void say(const std::string &line);

/* The caller's process exits with success, and a child of it returns. */
void go_to_background();

} // namespace mount_p9rdma
