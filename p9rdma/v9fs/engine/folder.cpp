// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "folder.hpp"

namespace p9rdma
{
namespace
{

/* What the timer finds twice has waited long enough. */
constexpr u32 timer_ms = 50;

/* Whether its fid then stands for something else, or for nothing. */
bool changes_fid(const p9::Summary &request)
{
	return request.fid_use == p9::FidUse::unopened ||
	       request.fid_use == p9::FidUse::ended ||
	       (request.type == twalk && request.second_fid == request.fid);
}

/* The data of a write may fill its Send. */
bool has_room_to_fold(const Request &request)
{
	const u64 data = request.data && is_write(request.summary.type) ?
				 request.summary.count :
				 0;

	return request.summary.fid != no_fid &&
	       request.message.size() + data + Folding::most_bytes <=
		       inline_size;
}

bool has_succeeded(const Request &request)
{
	return request.error == Error::none &&
	       p9::Decoder(request.reply_room).next<Header>().type != rlerror;
}

} // namespace

Folder::Folder(Session &session, FidTable &fids)
	: session_(session), fids_(fids)
{
	run = [](Task &task, Lock &) {
		static_cast<Folder &>(task).on_timer();
	};
}

bool Folder::server_folds() const
{
	return session_.phase == MountPhase::open &&
	       session_.connection->params().folds;
}

bool Folder::answer(p9rdma_call &call, const p9::Summary &summary)
{
	if (!session_.resumes || session_.phase == MountPhase::ended)
		return false;

	const u32 task = p9rdma_task_id();

	if (Prefetch &own = prefetched_[task % prefetches]; own.is_for(task)) {
		if (own.answer(session_.mount, call, summary))
			return true;
		clunk_held(own.clear());
	}
	if (summary.type == tclunk)
		return defer_clunk(call, summary.fid);
	return summary.type == twalk && defer_clone(call);
}

/* Its record lets a server make it that has lost the source, or does not fold. */
bool Folder::defer_clone(p9rdma_call &call)
{
	RecoveryState &recovery = session_.recovery;
	ConstBytes message(call.request, call.request_length);

	if (message.size() != p9::size_of(p9::Twalk{}) || !server_folds() ||
	    clones_.is_full())
		return false;

	const auto walk = p9::decode_message<p9::Twalk>(message).value();
	const FidRecord *source = recovery.find(walk.fid);

	if (!source || source->is_open || walk.second_fid == walk.fid ||
	    clones_.find(walk.fid).fid != no_fid ||
	    !give_reply(call, p9::Rwalk::type, p9::Rwalk{}))
		return false;
	recovery.note_walk(walk, 0, {});
	if (!recovery.find(walk.second_fid))
		return false;
	clones_.add(walk.second_fid, walk.fid);
	return true;
}

/* The root's is the mount's last, and takes the others along. */
bool Folder::may_defer_clunk(u32 fid) const
{
	const RecoveryState &recovery = session_.recovery;
	const FidRecord *record = recovery.find(fid);

	return server_folds() && clunks_.size() < p9::List<u32>::most &&
	       !(record && record->may_have_locks) && recovery.is_complete() &&
	       recovery.lost_locks.empty() && !recovery.is_root(fid) &&
	       !fids_.sets_xattr(fid);
}

bool Folder::defer_clunk(p9rdma_call &call, u32 fid)
{
	if (!give_reply(call, p9::Rclunk::type, p9::Rclunk{}))
		return false;

	const bool is_source = clones_.keep_source(fid);

	if (!is_source && !may_defer_clunk(fid))
		return false;
	p9rdma_hold_fid(session_.mount, fid);
	if (!is_source)
		clunk_held(fid);
	end_clone(fid);
	return true;
}

/* Does nothing for no_fid. */
void Folder::clunk_held(u32 fid)
{
	if (fid == no_fid)
		return;
	session_.recovery.forget(fid);
	if (fids_.is_in_use(fid) || !clunks_.push(fid))
		return fids_.clunk_held(fid);
	start_timer();
}

void Folder::end_clone(u32 fid)
{
	clunk_held(clones_.remove(fid));
}

/*
 * Every kernel's client walks to what it has made, but some not to a symbolic
 * link. A walk that came later would be another system call's.
 */
void Folder::ask_for_attributes(const Request &request, Folding &folding)
{
	const p9::Summary &summary = request.summary;

	if (summary.type == tmkdir || summary.type == tmknod ||
	    (summary.type == tlcreate && folding.clones[0].source != no_fid))
		folding.made = p9rdma_reserve_fid(session_.mount);
	if (folding.made != no_fid ||
	    (summary.type == twalk && summary.creates() != no_fid &&
	     request.message.size() > p9::size_of(p9::Twalk{})))
		folding.flags = p9::Folded::wants_attributes;
}

void Folder::begin(Request &request, Folding &folding, bool has_acls)
{
	const p9::Summary &summary = request.summary;

	if (!session_.resumes)
		return;
	if (summary.type == tlock)
		session_.recovery.note_locking(summary.fid);
	if (changes_fid(summary))
		clones_.forget_source(summary.fid);
	folding.clones[0] = clones_.find(summary.fid);
	if (summary.second_fid != summary.fid)
		folding.clones[1] = clones_.find(summary.second_fid);
	if (server_folds() && has_room_to_fold(request)) {
		folding.clunks = clunks_;
		clunks_.clear();
		are_clunks_old_ = false;
		ask_for_attributes(request, folding);
	}
	if (folding.flags && has_acls)
		folding.flags |= p9::Folded::wants_acls;
	if (!folding.is_empty())
		request.folding = &folding;
}

/* A clone is sent again after a failure, which may have come before it. */
void Folder::finish(const Request &request)
{
	const Folding *folding = request.folding;
	const p9::Summary &summary = request.summary;

	if (!folding || session_.phase == MountPhase::ended)
		return;
	fids_.finish_clunks(request);
	if (has_succeeded(request)) {
		end_clone(summary.fid);
		end_clone(summary.second_fid);
	} else {
		end_clone(summary.destroys());
	}
	if (folding->has_attributes) {
		const u32 task = p9rdma_task_id();
		Prefetch &own = prefetched_[task % prefetches];

		clunk_held(own.clear());
		own.fill(task, request);
		start_timer();
	} else if (folding->made != no_fid && request.is_cancelled()) {
		fids_.clunk_held(folding->made, summary.fid);
	} else {
		clunk_held(folding->made);
	}
}

void Folder::start_timer()
{
	if (session_.sleeper)
		return;
	session_.sleeper = this;
	p9rdma_schedule_pause_over(session_.mount, timer_ms);
}

[[RDMAXX_COLD, gnu::noinline]] void Folder::on_timer()
{
	if (session_.phase == MountPhase::ended)
		return;
	for (Prefetch &each : prefetched_) {
		if (each.grow_old())
			clunk_held(each.clear());
		if (!each.is_empty())
			start_timer();
	}
	if (take(are_clunks_old_)) {
		fids_.clunk_all_held(clunks_.span());
		clunks_.clear();
	} else if (clunks_.size()) {
		are_clunks_old_ = true;
		start_timer();
	}
}

} // namespace p9rdma
