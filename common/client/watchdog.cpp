// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "watchdog.hpp"

namespace rdmaxx::client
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

/*
 * Only the handshake says whether the server answers Reads: asked about the queue
 * pair, iWARP's drivers give 0 or the depth of the other direction.
 */
bool grants_reads(rdmaxx_driver driver, const rdmaxx_cm_event &established)
{
	switch (driver) {
	case RDMAXX_DRIVER_CXGB4: /* it gives the depths from our side */
		return established.initiator_depth;
	case RDMAXX_DRIVER_ERDMA: /* it gives none, and known servers grant one */
		return true;
	default:
		return established.responder_resources;
	}
}

void Watchdog::start(const Link &link)
{
	timed_ = link.is_iwarp ? link.may_read : link.server_has_receives;
	/* siw overlooks what comes before its accept returns, until more comes. */
	probe_early_ = link.is_iwarp;
	may_read_ = link.may_read;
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

} // namespace rdmaxx::client
