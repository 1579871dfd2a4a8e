/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The system calls that mount, and the tables of mounts. */
#pragma once

#include <optional>

#include <tools/p9rdmad/base/system.hpp>

#include "command.hpp"

namespace mount_p9rdma
{

using p9rdmad::Fd;
using p9rdmad::Owned;

struct Outcome {
	int error = 0; /* an errno */
	std::string cause = {}; /* in words, if more is known than that */
};

/* What the kernel is given, besides the command's general options. */
struct Request {
	std::string type, source, options;
};

/* With mount(2), which gives no cause. */
Outcome mount_plainly(const Command &command, const Request &request);
/* Through a file system context, whose messages are the cause. */
Outcome mount_in_context(const Command &command, const Request &request);
Outcome remount_in_context(const Command &command, const Request &request);

/* Whether the kernel neither has that file system, nor can load it. */
bool lacks_file_system(const char *type);
bool is_loaded(const std::string &module);

/* The last entry for @target, without mount(8)'s own options. */
std::optional<Request> mounted_on(const std::string &target);
std::optional<Request> in_fstab_for(const std::string &target);

} // namespace mount_p9rdma
