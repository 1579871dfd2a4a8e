/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Runs system calls with a user's credentials. A thread that has ever changed its
 * own can no longer write to an RDMA device's files. So each thread that needs to
 * has a second, which changes for it.
 */
#pragma once

#include <functional>

#include "services.hpp"

namespace p9rdmad
{

/* The capabilities that changing needs, and those of a root that is not squashed. */
extern const uint64_t switching_capabilities;
extern const uint64_t root_capabilities;
/* Those that it has as any user. They give access to no file. */
extern const uint64_t common_capabilities;

/* Of the calling thread alone. The second returns an errno. */
uint64_t permitted_capabilities();
int set_capabilities(uint64_t effective, uint64_t permitted);

/* Waits for @work, and returns its errno, or why it could not be run. */
int run_as(const Credentials &user, const std::function<int()> &work);
/* Within run_as(): changes the group that new files get. Returns an errno. */
int use_group(uint32_t gid);

} // namespace p9rdmad
