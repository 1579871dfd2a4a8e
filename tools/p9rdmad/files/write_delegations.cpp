// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The part of Delegations that is for clients which gather writes. */
#include <tools/p9rdmad/base/hash.hpp>
#include <tools/p9rdmad/base/log.hpp>

#include "delegations.hpp"

namespace p9rdmad
{
namespace
{

using namespace std::chrono_literals;

/* For a client to send its next request, after we have kept it waiting. */
constexpr auto after_a_request = 2s;
constexpr auto longest_idle_writer = 30s;
/* Then the next server need not wait for that mount before it lets others read. */
constexpr auto longest_without_writers = 10min;

} // namespace

Delegations::Writer::~Writer()
{
	const std::lock_guard lock(all_.mutex_);

	all_.end(*this);
}

void Delegations::Writer::recall()
{
	const std::lock_guard lock(all_.mutex_);

	if (is_held_)
		all_.recall(*this, false);
}

size_t Delegations::slot_of(FileId id) const
{
	return hash_of({ id.first, id.second }) % writer_counts_.size();
}

bool Delegations::may_have_writer(FileId id) const
{
	return earlier_writers_ || writer_counts_[slot_of(id)];
}

std::shared_ptr<Description> Delegations::description_of_writer(FileId id)
{
	if (!may_have_writer(id))
		return nullptr;

	const std::lock_guard lock(mutex_);
	const auto found = writers_.find(id);

	return found == writers_.end() ? nullptr :
					 found->second->lease_.description();
}

/* The count of those that have ended moves first, for those who read both. */
void Delegations::end(Writer &writer)
{
	Holder &holder = *writer.holder_;

	if (!writer.is_held_.exchange(false))
		return;
	writer.lease_.end();
	writers_ended_++;
	writer_counts_[slot_of(writer.id_)]--;
	writers_.erase(writer.id_);
	holder.writers--;
	note({ Past::of_id, writer.id_, &holder });
	if (holder.recalled_writers.erase(&writer))
		answered_.notify_all();
}

void Delegations::recall(Writer &writer, bool is_wanted)
{
	Holder &holder = *writer.holder_;
	const Clock::time_point now = Clock::now();

	if (is_wanted && !std::exchange(writer.is_wanted_, true))
		table.pause(writer.id_, now);
	if (!holder.recalled_writers.insert(&writer).second)
		return;
	writer.recall_ =
		table.recall_from(holder, writer.id_, writer.inode_, now);
	if (holder.has_written_back)
		end(writer);
}

bool Delegations::must_await_writer(FileId id, const Holder *except)
{
	const auto found = writers_.find(id);

	if (found == writers_.end() || found->second->holder_.get() == except)
		return false;

	Writer &writer = *found->second;

	recall(writer, true);
	return writer.is_held_;
}

bool Delegations::await_writer(FileId id, const Mount *by, Awaited awaited,
			       Clock::duration patience)
{
	Holder *const holder = by ? by->holder_.get() : nullptr;
	std::unique_lock lock(mutex_);

	return wait(lock, holder, patience, [&] {
		return !must_await_writer(id, awaited == of_others ? holder :
								     nullptr) &&
		       (awaited == of_this_server || !earlier_writers_);
	});
}

void Delegations::note_lease_breaks()
{
	const std::lock_guard lock(mutex_);

	for (auto at = writers_.begin(); at != writers_.end();) {
		Writer &writer = *at++->second;

		if (writer.lease_.is_breaking())
			recall(writer, true);
	}
}

/* A program here that opens the file with O_NONBLOCK fails for as long as it has a lease. */
void Delegations::recall_idle_writers(Clock::time_point now)
{
	for (auto at = writers_.begin(); at != writers_.end();) {
		Writer &writer = *at++->second;

		if (writer.is_used_.exchange(false))
			writer.used_at_ = now;
		else if (now >= writer.used_at_ + longest_idle_writer)
			recall(writer, false);
	}
}

void Delegations::end_write_leases()
{
	const std::lock_guard lock(mutex_);

	while (!writers_.empty())
		end(*writers_.begin()->second);
}

void Delegations::stop_awaiting_writes(Holder &holder)
{
	if (!std::exchange(holder.may_write_back, false))
		return;
	writers_ended_++;
	earlier_writers_--;
	answered_.notify_all();
}

/* After any Tnotify. A client sends none while it has writes that must come first. */
void Delegations::settle_writers(Holder &holder)
{
	const auto is_settled = [&](u64 recall) {
		return holder.has_written_back || holder.answered >= recall;
	};

	stop_awaiting_writes(holder);
	for (auto at = holder.recalled_writers.begin();
	     at != holder.recalled_writers.end();) {
		Writer &writer = **at++;

		if (is_settled(writer.recall_))
			end(writer);
	}
	if (holder.is_revoked && is_settled(holder.revocation))
		holder.is_revoked = false;
}

/* With its storage's lock. It lets go of the mutex meanwhile. */
void Delegations::erase_writer_record(std::unique_lock<std::mutex> &lock,
				      Holder &holder)
{
	if (!holder.is_stored_writer.exchange(false))
		return;
	lock.unlock();
	if (const int error = services_.note_holder(Holding::write_delegations,
						    holder.key, false))
		log_limited(
			"cannot store that a mount has no write delegations: " +
			std::generic_category().message(error));
	lock.lock();
}

/*
 * Gives up on a holder whose lease is over. The disk must say so first, or the next
 * server would let its writes land on what others have done meanwhile.
 */
void Delegations::review_writers(Holder &holder, Clock::time_point now)
{
	const std::lock_guard storage(holder.storage);
	std::unique_lock lock(mutex_);
	const auto is_served = [&] { return holder.requests > holder.waiting; };

	if (!holder.may_write_back &&
	    std::ranges::none_of(holder.recalled_writers,
				 &Writer::is_wanted_)) {
		if (!holder.writers &&
		    now >= holder.wrote_at + longest_without_writers)
			erase_writer_record(lock, holder);
		return;
	}
	if (is_served())
		holder.writes_end =
			std::max(holder.writes_end, now + after_a_request);
	if (now < holder.writes_end)
		return;
	if (!holder.is_revoked.exchange(true))
		holder.revocation = table.revoke(holder);
	erase_writer_record(lock, holder);
	if (is_served() || !holder.is_revoked)
		return;
	stop_awaiting_writes(holder);
	for (Writer *writer : std::set(holder.recalled_writers)) {
		if (writer->is_wanted_)
			end(*writer);
	}
}

bool Delegations::Mount::enrol_as_writer()
{
	if (holder_->is_stored_writer)
		return true;

	const std::lock_guard storage(holder_->storage);

	if (!holder_->is_stored_writer &&
	    (holder_->is_revoked ||
	     all_.services_.note_holder(Holding::write_delegations,
					holder_->key, true)))
		return false;

	const std::lock_guard lock(all_.mutex_);

	holder_->wrote_at = Clock::now();
	holder_->is_stored_writer = true;
	return true;
}

std::unique_ptr<Delegations::Writer>
Delegations::Mount::grant_writes(FileId id, u64 inode, WriteLease lease)
{
	std::unique_ptr<Writer> writer(
		new Writer(all_, holder_, id, inode, std::move(lease)));
	const std::lock_guard lock(all_.mutex_);

	if (!holder_->is_stored_writer || holder_->is_revoked ||
	    !all_.table.holds(*holder_, id) || writer->lease_.is_breaking() ||
	    !all_.writers_.try_emplace(id, writer.get()).second)
		return nullptr;
	writer->is_held_ = true;
	all_.writer_counts_[all_.slot_of(id)]++;
	holder_->writers++;
	holder_->wrote_at = Clock::now();
	return writer;
}

void Delegations::Mount::end_own_writer(FileId id)
{
	const std::lock_guard lock(all_.mutex_);
	const auto found = all_.writers_.find(id);

	if (found != all_.writers_.end() && found->second->holder_ == holder_)
		all_.end(*found->second);
}

Delegations::Mount::Standing
Delegations::Mount::standing_of(const Writer *writer)
{
	if (writer && writer->is_held_ && !holder_->is_revoked)
		return holds;

	const std::lock_guard lock(all_.mutex_);

	/* A revocation is for those alone that others have asked for. */
	if (writer && writer->is_held_ && !writer->is_wanted_)
		return holds;
	return holder_->may_write_back && !holder_->is_revoked ?
		       held_before_restart :
		       has_none;
}

} // namespace p9rdmad
