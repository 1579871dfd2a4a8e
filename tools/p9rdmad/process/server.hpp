/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The confined process, which alone hears from the network. */
#pragma once

#include <tools/p9rdmad/files/source.hpp>

#include "limits.hpp"
#include "stable_storage.hpp"
#include "upcalls.hpp"

namespace p9rdmad
{

/*
 * Serves until SIGTERM, or until a device or the supervisor has gone, and then ends
 * the process. If @waits, the lack of a device is waited out. Throws only before it
 * listens.
 */
[[noreturn]] void run_server(const Options &options, const Source &source,
			     const Limits &limits, const Exports &exports,
			     const Recovery &recovery, Fd to_supervisor,
			     bool waits);

} // namespace p9rdmad
