// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Which calls go on at once, and which wait: for max_held_kb, or so as not to
 * leave an earlier RPCSEC_GSS call too far behind.
 */
#include "connection.hpp"
#include "protocol/binding.hpp"

using namespace svcrdma;

namespace
{

/*
 * nfsd drops a call that is 128 behind the newest in its context (RFC 2203
 * 5.3.3.1). Its threads and the client reorder calls too, so we take a quarter.
 */
constexpr u32 gss_window = 32;

bool needs_reads(const Header &header)
{
	for (const Chunk &chunk : header.reads.span()) {
		if (chunk.length)
			return true;
	}
	return header.is_long();
}

bool is_in_window(const Connection &connection, u64 order)
{
	u64 &least = connection.queues->least_gss_order;

	if (order - least < gss_window)
		return true;
	least = order;
	for (const Credit &credit : connection.credits.span()) {
		if (credit.gss_order)
			least = min(least, credit.gss_order);
	}
	return order - least < gss_window;
}

bool may_go(Connection &connection, Call &call)
{
	Queues &queues = *connection.queues;
	const u64 gss_order = call.credit->gss_order;

	if (gss_order && !is_in_window(connection, gss_order))
		return false;
	if (call.held && !queues.held_charge.hold(call.held))
		return false;
	if (gss_order && !needs_reads(call.header))
		note_ready(queues, call);
	return true;
}

} // namespace

void svcrdma::note_ready(Queues &queues, Call &call)
{
	if (take(call.credit->gss_order))
		queues.gss_calls--;
}

bool svcrdma::admit(Connection &connection, Call &call)
{
	Queues &queues = *connection.queues;

	if (!call.held && !queues.gss_calls)
		return true;
	if (call.fault == Error::none && may_be_gss(call.header)) {
		call.credit->gss_order = ++queues.last_gss_order;
		queues.gss_calls++;
	}
	if ((!call.held || queues.waiting.empty()) && may_go(connection, call))
		return true;
	svcrdma_count(connection.xprt, svcrdma_stat_cap_waits, 1);
	queues.waiting.push_back(&call);
	queues.sender.arm_always();
	return false;
}

[[gnu::noinline]] void svcrdma::admit_waiting(Connection &connection)
{
	Queues &queues = *connection.queues;

	while (Call *call = queues.waiting.front()) {
		if (!may_go(connection, *call)) {
			queues.sender.arm_always();
			return;
		}
		queues.ready.push_back(queues.waiting.pop_front());
	}
}
