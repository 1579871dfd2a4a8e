// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "write_delegation.hpp"

#include "call.hpp"

namespace p9rdma
{
namespace
{

/* The server must have room for them, whenever they are sent. */
constexpr u32 most_locks_granted = 32;
/* Every file system that has delegations takes a file of this size. */
constexpr u64 largest_gathered_file = 1ULL << 34;
constexpr u32 set_id_bits = 06000, mode_bits = 07777;

static_assert(p9::size_of(p9::Rwriteback{}) >= p9::size_of(p9::Twriteback{}));

/* A time that is not given is that of the request. */
bool are_times_given(u32 valid)
{
	return (!(valid & P9RDMA_SET_ATIME) || valid & P9RDMA_GIVEN_ATIME) &&
	       (!(valid & P9RDMA_SET_MTIME) || valid & P9RDMA_GIVEN_MTIME);
}

} // namespace

WriteDelegation::WriteDelegation(WriteDelegations *all, p9rdma_file *file,
				 const p9rdma_entry *entry, u32 uid, u8 flags)
	: file(*file), is_owner(flags & p9::Ropenat::as_owner),
	  is_root(flags & p9::Ropenat::as_root), all_(*all),
	  session_(all->session), handle_(entry->handle), uid_(uid),
	  status_(entry->status), request_(session_)
{
}

bool WriteDelegation::is_of(ConstBytes handle) const
{
	return handle.size() == handle_.length &&
	       !__builtin_memcmp(handle.data(), handle_.bytes, handle_.length);
}

bool WriteDelegation::is_trusted() const
{
	return is_held && !file.write_error &&
	       p9rdma_lease_clock_ms() < all_.lease_end_ms &&
	       session_.recovery.lost_locks.empty();
}

u64 WriteDelegation::size() const
{
	return max(status_.size, count_ ? offset_ + count_ : 0);
}

p9rdma_status WriteDelegation::status() const
{
	p9rdma_status status = status_;

	status.delegation = 0;
	if (!has_gathered())
		return status;
	status.version = p9::Status::no_version;
	status.size = size();
	if (attributes_.valid & P9RDMA_SET_MODE)
		status.mode = (status.mode & type_bits) | attributes_.mode;
	if (attributes_.valid & P9RDMA_SET_UID)
		status.uid = attributes_.uid;
	if (attributes_.valid & P9RDMA_SET_GID)
		status.gid = attributes_.gid;
	return status;
}

void WriteDelegation::learn(const p9rdma_status &status)
{
	status_ = status;
	knows_status = true;
	is_older = false;
}

/* The server sets the attributes after it has written. */
bool WriteDelegation::is_in_the_way(const p9rdma_io &io) const
{
	const bool appends = io.kind == P9RDMA_APPEND;

	return attributes_.valid || (appends && !knows_status) ||
	       (count_ && (count_ + io.count > P9RDMA_MAX_DATA ||
			   offset_ + count_ != (appends ? size() : io.offset)));
}

/* Writes that are scattered would gain nothing, and could not overlap. */
bool WriteDelegation::gather(p9rdma_io &io)
{
	const u64 offset = io.kind == P9RDMA_APPEND ? size() : io.offset;
	p9rdma_data *bytes = bytes_.get();

	if (is_in_the_way(io) || offset >= largest_gathered_file ||
	    (io.kind == P9RDMA_WRITE && next_offset_ != no_offset &&
	     offset != next_offset_) ||
	    !all_.take_room(count_, io.count))
		return false;

	const bool is_gathered =
		p9rdma_gather(&bytes, count_, io.data, io.count);

	(void)bytes_.leak();
	bytes_.reset(bytes);
	if (!is_gathered) {
		all_.give_room(count_ + io.count, count_);
		return false;
	}
	offset_ = offset - count_;
	count_ += io.count;
	next_offset_ = io.end = offset + io.count;
	io.moved = io.count;
	p9rdma_count(session_.mount, p9rdma_stat_writes_gathered, 1);
	return true;
}

/* Only what the server cannot refuse, and what is the same in any order. */
bool WriteDelegation::gather(const p9rdma_changes &changes, u32 uid)
{
	const u32 valid = changes.valid;
	const p9::Attributes set = attributes_of(changes);
	const bool keeps_owner =
		knows_status &&
		(!(valid & P9RDMA_SET_UID) || set.uid == status_.uid) &&
		(!(valid & P9RDMA_SET_GID) || set.gid == status_.gid);

	if (uid != uid_ || !is_owner ||
	    valid & (P9RDMA_SET_SIZE | P9RDMA_SET_CTIME) ||
	    !are_times_given(valid) ||
	    (status_.mode | set.mode) & set_id_bits ||
	    (valid & (P9RDMA_SET_UID | P9RDMA_SET_GID) && !is_root &&
	     !keeps_owner))
		return false;
	attributes_.valid |= valid;
	if (valid & P9RDMA_SET_MODE)
		attributes_.mode = set.mode & mode_bits;
	if (valid & P9RDMA_SET_UID)
		attributes_.uid = set.uid;
	if (valid & P9RDMA_SET_GID)
		attributes_.gid = set.gid;
	if (valid & P9RDMA_SET_ATIME)
		attributes_.atime = set.atime;
	if (valid & P9RDMA_SET_MTIME)
		attributes_.mtime = set.mtime;
	return true;
}

/* Between owners, and beside a lock that it has granted, the server decides. */
bool WriteDelegation::grant(const LockRange &lock)
{
	HeldLocks &held = session_.recovery.locks;

	if (!held.has_any_on(lock.file))
		locks_granted_ = 0;
	else if (const LockRange *first = held.next_delegated(lock.file);
		 !first || first->owner != lock.owner)
		return false;
	if (!has_locked || locks_granted_++ >= most_locks_granted)
		return false;
	if (held.set(lock, HeldLocks::delegated) == Error::none)
		return true;
	lose_locks(lock);
	return false;
}

bool WriteDelegation::write_back(u8 what)
{
	const bool was_busy = is_busy();

	is_due_ |= what & status_too || (what & data && has_gathered());
	sends_locks_ |= what & locks &&
			session_.recovery.locks.next_delegated(file.inode);
	if (was_busy || !is_busy())
		return was_busy;
	clunks_ = what & clunk && !file.requests &&
		  !session_.recovery.locks.has_any_on(file.inode);
	file.requests++;
	advance();
	return true;
}

/* A killed task leaves its unlock for the next connection, which sends that first. */
int WriteDelegation::await(Caller &caller, p9rdma_caller *task,
			   bool is_for_unlock)
{
	const u8 type = is_for_unlock ? twriteback : tfsync;
	Session &session = session_;
	Sleeper sleeper = { nullptr, task, false };

	sleepers_.push_front(&sleeper);

	const bool has_waited =
		caller.wait_for_server(p9::request_table[type], [&] {
			return sleeper.is_done ||
			       (is_for_unlock &&
				session.phase == MountPhase::reconnecting &&
				p9rdma_current_state() == P9RDMA_TASK_KILLED);
		});

	if (!sleeper.is_done)
		sleepers_.remove(&sleeper);
	if (has_waited)
		return 0;
	session.kill_timeout.note_expiry(type);
	return to_errno(counted(session, Error::interrupted));
}

/* A lock is not sent again as it is: by then it may have been reclaimed, or unlocked. */
void WriteDelegation::observe()
{
	if (!is_sending_ && is_busy())
		advance();
	else if (is_sending_ && request_.summary.type == tlock &&
		 session_.phase != MountPhase::open)
		request_.cancel();
}

/* Locks go first, so that no write follows one that is lost. */
void WriteDelegation::advance()
{
	if (sends_locks_ && session_.phase == MountPhase::reconnecting)
		return;
	if (const LockRange *range =
		    sends_locks_ ?
			    session_.recovery.locks.next_delegated(file.inode) :
			    nullptr)
		return send_lock(*range);
	sends_locks_ = false;
	if (is_due_)
		return send_data();
	while (Sleeper *sleeper = sleepers_.pop_front()) {
		sleeper->is_done = true;
		p9rdma_wake(sleeper->task);
	}
	all_.note_written_back(*this);
}

void WriteDelegation::send_lock(const LockRange &range)
{
	lock_ = range;
	new (&request_) Request(session_);
	(void)request_.compose(room_,
			       range.as_tlock(p9::Tlock::delegated_flag));
	request_.reply_room = room_;
	is_sending_ = true;
	request_.submit(
		[](void *self) {
			static_cast<WriteDelegation *>(self)->take_rlock();
		},
		this);
}

void WriteDelegation::take_rlock()
{
	Result<p9::Rlock> reply = request_.reply<p9::Rlock>();

	is_sending_ = false;
	if (reply.error() == Error::none &&
	    reply.value().status == p9::Rlock::granted)
		session_.recovery.locks.note_reclaimed(
			lock_, session_.recovery.state.instance());
	else if (request_.error != Error::interrupted)
		lose_locks(lock_);
	advance();
}

[[RDMAXX_COLD]] void WriteDelegation::lose_locks(const LockRange &range)
{
	RecoveryState &recovery = session_.recovery;

	if (session_.phase != MountPhase::ended)
		p9rdma_log_loss(session_.mount, Error::lock_lost, range.file);
	if (recovery.note_lock_lost(range) != Error::none) {
		recovery.locks.forget(range.file, range.fid);
		end_mount(session_, Error::no_memory);
	}
	recovery.find_fids_of_lost_locks();
}

void WriteDelegation::send_data()
{
	const p9::Timestamp ctime = { static_cast<u64>(status_.ctime.seconds),
				      status_.ctime.nanoseconds };
	const u32 count = min(count_, sent_ + all_.fs.most_data);

	new (&request_) Request(session_);
	(void)request_.compose(
		room_, p9::Twriteback{
			       { { file.fid, offset_, count } },
			       offset_ + count_,
			       ctime,
			       attributes_,
			       static_cast<u8>(
				       clunks_ ? p9::Twriteback::clunks : 0) });
	request_.reply_room = room_;
	request_.data = count_ ? bytes_.get() : nullptr;
	request_.data_length = sent_;
	sent_at_ = all_.now();
	is_sending_ = true;
	request_.submit(
		[](void *context) {
			WriteDelegation &self =
				*static_cast<WriteDelegation *>(context);
			const int error = self.take_rwriteback();

			self.is_sending_ = false;
			if (error || self.sent_ == self.count_)
				self.end_data(error);
			self.advance();
		},
		this);
}

[[gnu::noinline]] int WriteDelegation::take_rwriteback()
{
	p9rdma_status status;

	PASS(errno_of(session_, request_));
	if ((count_ && request_.data_length <= sent_) ||
	    !take_status(request_.reply<p9::Rwriteback>().value().status,
			 status) ||
	    (status.mode & type_bits) != regular_type)
		return to_errno(counted(session_, Error::impossible_reply));
	sent_ = request_.data_length;
	learn(status);
	knows_status = all_.is_unchanged(file.inode, sent_at_);
	return 0;
}

/* The file lacks bytes that its writer was told that it has, so it takes no more. */
void WriteDelegation::end_data(int error)
{
	if (error && has_gathered()) {
		file.write_error = error == -RDMAXX_ESTALE ?
					   to_errno(Error::writeback) :
					   error;
		session_.recovery.unsynced.note_other_loss();
		p9rdma_log_loss(session_.mount, Error::writeback, file.inode);
	}
	if (error)
		is_held = knows_status = false;
	else if (clunks_)
		file.state = p9rdma_file::State::clunked;
	is_held &= !clunks_;
	all_.fs.changes += has_gathered();
	all_.give_room(count_, 0);
	bytes_.reset();
	count_ = sent_ = 0;
	attributes_ = {};
	is_due_ = clunks_ = false;
	/* Nothing else would send them, once it has gone. */
	sends_locks_ |= !is_held &&
			session_.recovery.locks.next_delegated(file.inode);
}

} // namespace p9rdma
