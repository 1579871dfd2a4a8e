// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "watchdog.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 probe_every_ticks = 5;
/*
 * siw ends the connection if an empty Read arrives while it is sending, so one
 * comes as late as it can.
 */
constexpr u32 read_after_ticks = 30;
/* A timer may fire an eighth late, and the promise is 60 s. */
constexpr u32 give_up_after_ticks = 45;

} // namespace

void Watchdog::start(const ConnParams &params)
{
	/* A plain 9P server may have no Receive, which holds a probe up. */
	timed_ = params.iwarp ? params.may_read : params.extended;
	/* siw overlooks what comes before its accept returns, until more comes. */
	probe_early_ = params.iwarp;
	may_read_ = params.may_read;
}

Result<Watchdog::Probe> Watchdog::tick()
{
	silent_ticks_++;
	if (timed_ && silent_ticks_ >= give_up_after_ticks)
		return Error::link_silent;
	if (probing_ || (!probe_early_ && silent_ticks_ % probe_every_ticks))
		return none;
	probing_ = true;
	return may_read_ && silent_ticks_ >= read_after_ticks ? read : write;
}

} // namespace p9rdma
