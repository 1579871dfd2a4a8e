// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fid_table.hpp"

namespace p9rdma
{

FidTable::FidTable(Session &session) : session_(session)
{
	run = [](Task &task, Lock &) {
		static_cast<FidTable &>(task).review();
	};
}

[[gnu::noinline]] Error FidTable::add_xattr(u32 fid)
{
	Box<Xattr> xattr = TRY(make_box<Xattr>());

	xattr->fid = fid;
	xattrs_.push_front(move(xattr));
	return Error::none;
}

FidTable::Xattr *FidTable::find_xattr(u32 fid) const
{
	Xattr *at = xattrs_.front();

	while (at && at->fid != fid)
		at = at->next;
	return at;
}

bool FidTable::sets_xattr(u32 fid) const
{
	return find_xattr(fid);
}

bool FidTable::remove_xattr(u32 fid)
{
	Xattr *found = find_xattr(fid);

	if (found)
		xattrs_.remove(found);
	return found;
}

bool FidTable::is_in_use(u32 fid) const
{
	return session_.connection->abandoned_request_names(fid);
}

/*
 * A server need not keep a Tclunk behind an earlier request, and diod can crash if
 * a file is closed while it is in use.
 */
Error FidTable::begin(Request &request)
{
	p9::Summary &summary = request.summary;

	request.heir = this;
	if (summary.type == txattrcreate)
		return add_xattr(summary.fid);
	if (summary.type != tclunk)
		return Error::none;
	request.sets_xattr = remove_xattr(summary.fid);
	if (request.sets_xattr)
		summary.on_kill = p9::OnKill::finish;
	if (is_in_use(summary.fid))
		request.cancel();
	return Error::none;
}

/*
 * The core drops the fid of a Tclunk or Tremove in any case, and the new fid of
 * a request that failed. Where we cannot tell whether the server has it, a
 * Tclunk too many does no harm.
 */
void FidTable::finish(const Request &request)
{
	const p9::Summary &summary = request.summary;
	const bool was_answered = request.outcome == Outcome::replied;
	const u32 destroyed = summary.destroys();

	if (session_.phase == MountPhase::ended)
		return;
	if (summary.type == txattrcreate && !was_answered)
		remove_xattr(summary.fid);
	if (request.outcome == Outcome::unknown && summary.creates() != no_fid)
		hold(summary.creates(), true, request.dotl);
	if (destroyed == no_fid)
		return;
	if (!was_answered)
		hold(destroyed,
		     summary.type != tclunk ||
			     !session_.connection->abandoned_clunk_of(
				     destroyed),
		     request.dotl);
	else if (is_in_use(destroyed))
		hold(destroyed, false, request.dotl);
}

/* With no memory to track it, the fid is held until the unmount, and this is null. */
[[RDMAXX_COLD, gnu::noinline]] FidTable::Held *
FidTable::add_held(u32 fid, bool needs_clunk, bool dotl)
{
	Box<Held> held = make_box<Held>(this).value();

	if (!held || held->clunk.compose(held->message, p9::Tclunk{ fid }) !=
			     Error::none)
		return nullptr;
	held->clunk.origin = Origin::own;
	held->clunk.dotl = dotl;
	held->needs_clunk = needs_clunk;
	held->connections_lost = session_.connections_lost;
	held_.push_front(move(held));
	session_.run_queue.wake(*this);
	return held_.front();
}

[[RDMAXX_COLD, gnu::noinline]] void FidTable::hold(u32 fid, bool needs_clunk,
						   bool dotl)
{
	p9rdma_hold_fid(session_.mount, fid);
	add_held(fid, needs_clunk, dotl);
}

[[RDMAXX_COLD, gnu::noinline]] void FidTable::clunk_held(u32 fid, u32 awaited)
{
	if (Held *held = add_held(fid, true, true))
		held->awaited = awaited;
}

void FidTable::clunk_all_held(Span<const u32> fids)
{
	Held *first = nullptr;

	for (const u32 fid : fids) {
		if (first && first->folding.clunks.push(fid))
			first->clunk.folding = &first->folding;
		else
			first = add_held(fid, true, true);
	}
}

/* One that was abandoned may yet clunk them, whatever has their numbers by then. */
void FidTable::finish_clunks(const Request &request)
{
	const Folding &folding = *request.folding;
	const bool are_done = folding.was_sent && !request.is_cancelled() &&
			      request.outcome == Outcome::replied;

	for (const u32 fid : folding.clunks.span()) {
		if (are_done)
			p9rdma_release_fid(session_.mount, fid);
		else
			clunk_held(fid, request.is_cancelled() ?
						request.summary.fid :
						no_fid);
	}
}

/* Lets go of the fids that nothing uses now, or sends their Tclunks. */
void FidTable::review()
{
	BoxList<Held> in_use;

	if (session_.phase == MountPhase::ended)
		return;
	while (Box<Held> held = held_.pop_front()) {
		Request &clunk = held->clunk;

		if (is_in_use(clunk.summary.fid) ||
		    (held->awaited != no_fid && is_in_use(held->awaited)))
			in_use.push_front(move(held));
		else if (held->needs_clunk ||
			 held->connections_lost != session_.connections_lost)
			clunk.submit(on_clunked, held.leak());
		else
			p9rdma_release_fid(session_.mount, clunk.summary.fid);
	}
	while (!in_use.empty())
		held_.push_front(in_use.pop_front());
}

void FidTable::on_clunked(void *context)
{
	const Box<Held> held(static_cast<Held *>(context));
	const Session &session = held->table.session_;
	const Request &clunk = held->clunk;

	if (session.phase == MountPhase::ended)
		return;
	if (clunk.outcome == Outcome::replied)
		p9rdma_release_fid(session.mount, clunk.summary.fid);
	if (clunk.folding)
		held->table.finish_clunks(clunk);
}

} // namespace p9rdma
