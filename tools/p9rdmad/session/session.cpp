// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "session.hpp"

#include <tools/p9rdmad/base/log.hpp>

#include "folded.hpp"

namespace p9rdmad
{
namespace
{

bool needs(p9::FidUse use, u32 fid)
{
	return fid != no_fid && use != p9::FidUse::made &&
	       use != p9::FidUse::restored;
}

/*
 * Whether @job has done nothing, and must be tried afresh if it is sent again. The
 * event for a lock may have been lost together with the reply.
 */
bool is_unanswered(const Job &job, int error)
{
	return error == Job::try_later || error == Job::parked ||
	       (!error && job.request.watches_lock() &&
		*job.reply.written().data() == p9::Rlock::blocked);
}

/* One that may have been done can find its file, or make another with no name. */
bool can_open_again(const Request &request)
{
	const u32 flags = request.openat_flags();

	return flags & open_temporary ||
	       (flags & open_create && !(flags & open_exclusive));
}

} // namespace

Session::Session(SessionContext &context, const Address &client)
	: context_(context), client_(client),
	  mount_(context.exports, client, context.make_files(client, {}))
{
}

Session::Session(SessionContext &context, const Address &client,
		 const HandleKeys &handle_keys, ReplyCache::Record &record,
		 bool is_recovering)
	: context_(context), client_(client),
	  mount_(context.exports, client,
		 context.make_files(client, handle_keys)),
	  cache_(std::in_place, record), instance_(random_id()),
	  is_recovering_(is_recovering), awaits_reclaim_(is_recovering)
{
}

/* A file with no name goes with the server that made it. */
bool Session::has_lost_result(const Request &request)
{
	return request.openat_flags() & open_temporary &&
	       !resumable().has_fid(request.second_fid);
}

/* What a request needs first: a fid that we have lost, or the end of the grace. */
int Session::hold_back(Job &job)
{
	const Request &request = job.request;
	const bool is_reclaim = awaits_reclaim_ && request.type == tlock &&
				request.as<p9::Tlock>().flags &
					p9::Tlock::reclaim_flag;
	const auto is_missing = [&](p9::FidUse use, u32 fid) {
		job.count = fid;
		return needs(use, fid) && !resumable().has_fid(fid);
	};

	if (is_recovering_ &&
	    (is_missing(request.fid_use, request.fid) ||
	     is_missing(request.second_fid_use, request.second_fid)))
		return Job::fid_is_missing;
	job.count = 0;
	if (context_.grace.is_on() &&
	    (request.type == tgetlock || (request.takes_lock() && !is_reclaim)))
		return Job::try_later;
	return 0;
}

int Session::serve(Job &job)
{
	if (!cache_) {
		if (!context_.grace.is_on() || !job.request.takes_lock())
			return mount_.serve(job);
		job.reply.put(p9::Rlock{ p9::Rlock::blocked });
		return 0;
	}

	FoldedRequests folded(mount_, job);

	folded.clunk();
	PASS(static_cast<int>(job.request.error));
	if (job.request.sequence && !has_lost_result(job.request)) {
		if (const std::optional<int> error = cache_->replay(job))
			return *error;
	}
	PASS(folded.clone());
	PASS(hold_back(job));
	PASS(perform_once(job));
	folded.prefetch();
	return 0;
}

/* Keeps its reply, if it has a Sequence. */
int Session::perform_once(Job &job)
{
	const std::optional<Sequence> sequence = job.request.sequence;

	job.before_commit = nullptr;
	job.may_be_done = sequence && (cache_->note_start(job.request) ||
				       sequence->is_uncertain);
	if (!sequence)
		return perform(job);

	/* Most of a change's time is this wait, so most crashes fall within it. */
	job.before_commit = [this, &job] {
		cache_->note_answer(*job.request.sequence, job, 0,
				    ReplyCache::Entry::uncommitted);
	};

	const int error = perform(job);

	if (is_unanswered(job, error))
		cache_->forget(*sequence);
	else
		cache_->note_answer(*sequence, job, error);
	return error;
}

int Session::perform(Job &job)
{
	const Request &request = job.request;

	if (request.type == treclaimed)
		return finish_reclaim();
	if (request.takes_lock() && awaits_reclaim_)
		return reclaim_lock(job);
	if (request.takes_lock() && !is_lock_holder_)
		note_locks();
	return job.may_be_done ? repeat(job) : mount_.serve(job);
}

/*
 * For a request that an earlier server may have done. No name shows whether it was:
 * one that was made may have been moved since, and one that was removed made again.
 */
int Session::repeat(Job &job)
{
	Request &request = job.request;

	if ((!request.has(p9::only_once) || can_open_again(request)) &&
	    !(request.type == twrite && resumable().appends(request.fid)))
		return mount_.serve(job);
	if (request.ends_fid()) {
		request.turn_into_clunk();
		mount_.serve(job);
	}
	log_limited(
		client_.text() +
		": a change was cut short by a crash, and may or may not have been made");
	return EIO;
}

/* If this were lost, a server that had restarted would not wait for the client. */
void Session::note_locks()
{
	const std::lock_guard lock(mutex_);

	if (is_lock_holder_)
		return;
	if (const int error =
		    context_.holders.note_holder(Holding::locks, key(), true))
		log_limited(client_.text() +
			    ": its locks will not outlast a crash: " +
			    std::generic_category().message(error));
	is_lock_holder_ = true;
}

/* A fid whose lock is lost must not go on as if it had it. */
int Session::reclaim_lock(Job &job)
{
	Request &request = job.request;
	const std::lock_guard lock(mutex_);

	if (context_.grace.awaits(key()) && !lost_.contains(request.fid) &&
	    !mount_.serve(job) &&
	    *job.reply.written().data() == p9::Rlock::granted) {
		context_.grace.note_progress(key());
		return 0;
	}
	log_limited(client_.text() + ": a lock cannot be reclaimed");
	lost_.insert(request.fid);
	request.turn_into_clunk();
	mount_.serve(job);
	return ENOLCK;
}

int Session::finish_reclaim()
{
	const std::lock_guard lock(mutex_);

	if (context_.grace.awaits(key()))
		is_lock_holder_ = true;
	context_.grace.note_reclaimed(key());
	awaits_reclaim_ = false;
	lost_.clear();
	return 0;
}

bool Session::give_up_locks(bool may_reclaim)
{
	if (!is_lock_holder_ && !context_.grace.awaits(key()))
		return true;
	if (!may_reclaim)
		context_.holders.note_holder(Holding::locks, key(), false);
	else if (!context_.grace.strike_off(key()))
		return false;
	context_.grace.note_reclaimed(key());
	return true;
}

void Session::save(Saver &out)
{
	cache_->freeze();
	out.put(instance_, is_recovering_, awaits_reclaim_, is_lock_holder_);
	mount_.save(out);
}

void Session::load(Loader &in)
{
	instance_ = in.number();
	is_recovering_ = in.number();
	awaits_reclaim_ = in.number();
	is_lock_holder_ = in.number();
	mount_.load(in);
}

} // namespace p9rdmad
