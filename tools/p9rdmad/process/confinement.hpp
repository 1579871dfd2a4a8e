/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the server gives up before it hears from the network. */
#pragma once

#include <tools/p9rdmad/base/system.hpp>

#include "options.hpp"

namespace p9rdmad
{

/*
 * Leaves it no files but RDMA's and @exports, and no privilege but the capabilities
 * @at_hand. This changes credentials, so it comes before RDMA's files are opened.
 */
void confine(const Options &options, const Exports &exports, uint64_t at_hand);
/* Whether that keeps it out of an export's @directory, which was not there then. */
bool is_shut_out(const Fd &directory);
/* Leaves it, and the threads that it starts, the system calls of serving. */
void filter_system_calls();

} // namespace p9rdmad
