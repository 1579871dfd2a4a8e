/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The unprivileged process, which alone hears from the network. */
#pragma once

#include "broker.hpp"
#include "options.hpp"

namespace p9rdmad
{

/*
 * Gives up root, and serves until SIGTERM or until a device has gone. If
 * @waits, the lack of a device is waited out.
 */
void run_front_end(const Options &options, Broker &broker, bool waits);

/* privileges.cpp */
void raise_limits(const Options &options);
void drop_privileges(const Options &options);

} // namespace p9rdmad
