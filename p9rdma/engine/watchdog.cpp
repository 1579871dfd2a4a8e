// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Each second while requests are out: is the link alive? The server's device
 * answers a probe however slow its software is, so only a dead link fails one.
 */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 probe_after_ticks = 5;
/* A timer may fire an eighth late, and the promise is 60 s. */
constexpr u32 give_up_after_ticks = 45;

bool is_busy(const Transport &trans)
{
	return is_up(trans) &&
	       (trans.credits.requests() || !trans.waiters.empty() ||
		!trans.clunks.empty());
}

Error check_link(Transport &trans)
{
	Watchdog &watchdog = trans.watchdog;

	watchdog.silent_ticks++;
	if (watchdog.timed && watchdog.silent_ticks >= give_up_after_ticks)
		return Error::link_silent;

	/* siw overlooks what comes before its accept returns, until more comes. */
	const u32 ticks =
		trans.params.iwarp && !watchdog.heard ? 1 : probe_after_ticks;

	if (watchdog.probing || watchdog.silent_ticks < ticks)
		return Error::none;
	watchdog.probing = true;
	p9rdma_count(trans.mount, p9rdma_stat_probes, 1);
	return trans.sender.submit_probe(watchdog.probe_reads);
}

} // namespace

void start_ticking(Transport &trans)
{
	if (trans.watchdog.ticking)
		return;
	trans.watchdog.ticking = true;
	p9rdma_schedule_tick(trans.mount);
}

} // namespace p9rdma

void p9rdma_on_tick(p9_trans_rdma *trans, bool forced)
{
	using namespace p9rdma;

	const Lock lock(*trans);

	trans->watchdog.ticking = false;
	poll(*trans);
	if (!is_busy(*trans)) {
		trans->watchdog.silent_ticks = 0;
		return;
	}
	fail_on(*trans, forced ? Error::forced : check_link(*trans));
	start_ticking(*trans);
}
