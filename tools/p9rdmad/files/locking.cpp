// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that lock an open file, or wait until they can. */
#include <thread>

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

using namespace std::chrono_literals;

/* So that waiting for locks leaves a mount most of its credits. */
constexpr u32 most_lock_waiters = 3;
constexpr auto longest_lock_pause = 256ms;

} // namespace

/*
 * Null if it cannot be. What a Topenat has allowed needs no permission again, as its
 * user's groups may be forgotten. The fid's own mode still limits its locks.
 */
Locks::Opened LocalFiles::open_for_locks(Operation &op, int access)
{
	const int flags = op.fid->file->description->flags;
	Locks::Opened opened;
	const auto attempt = [&] {
		return reopen(*op.node, access | (flags & O_APPEND) | O_CLOEXEC,
			      opened);
	};

	if (access != O_RDONLY && op.options.read_only)
		return nullptr;

	const int error = as_user(op, attempt);

	if (flags & Description::by_openat)
		retry_as_root(error, attempt);
	return opened;
}

/*
 * One that a client has granted by itself is good only if nobody can have come between.
 * A second description would break the lease, so the delegation must end before that.
 */
int LocalFiles::check_delegated_lock(Operation &op)
{
	const auto &request = op.request.as<p9::Tlock>();
	const OpenFile &file = *op.fid->file;

	if (delegations_ && request.flags & request.delegated_flag)
		return delegations_->standing_of(file.writer.get()) !=
					       Delegations::Mount::has_none ||
				       (request.flags & request.reclaim_flag &&
					delegations_->was_writer()) ?
			       0 :
			       ENOLCK;
	if (!file.writer || !op.request.takes_lock())
		return 0;

	std::unique_lock guard(file.inode->mutex);

	if (file.inode->locks.can_use(file.description, request.lock.process))
		return 0;
	guard.unlock();
	return await_writer(op, *op.node, Delegations::of_this_server);
}

int LocalFiles::try_lock(Operation &op)
{
	const OpenFile &file = *op.fid->file;
	const std::lock_guard guard(file.inode->mutex);

	return file.inode->locks.set(
		file.description, op.request.as<p9::Tlock>().lock,
		[&](int access) { return open_for_locks(op, access); });
}

/*
 * A client that is told to wait sleeps for a second or more. Most locks are held
 * for less, so it is worth trying for half a second first.
 */
int LocalFiles::await_lock(Operation &op)
{
	const bool may_wait = lock_waiters_++ < most_lock_waiters;
	int error = EAGAIN;

	for (auto pause = 1ms; may_wait && error == EAGAIN &&
			       pause <= longest_lock_pause && !op.job.flushed;
	     pause *= 2) {
		std::this_thread::sleep_for(pause);
		error = try_lock(op);
	}
	lock_waiters_--;
	return error;
}

int LocalFiles::lock(Operation &op)
{
	const auto &request = op.request.as<p9::Tlock>();

	PASS(check_delegated_lock(op));

	int error = try_lock(op);

	if (error == EAGAIN && signers_ && op.request.watches_lock()) {
		if (!lock_events_.watch(*op.fid->file, request.fid,
					request.lock))
			return Job::try_later;
		/* It may have been let go before there was a watch. */
		error = try_lock(op);
	} else if (error == EAGAIN && request.flags & request.wait_flag) {
		error = await_lock(op);
	}
	if (error && error != EAGAIN)
		return error;
	/* Its last holder may have been a program here. */
	if (!error && delegations_ && op.request.takes_lock() &&
	    !(request.flags & request.delegated_flag))
		delegations_->catch_up();
	op.job.reply.put(
		p9::Rlock{ error ? p9::Rlock::blocked : p9::Rlock::granted });
	return 0;
}

int LocalFiles::test_lock(Operation &op)
{
	const OpenFile &file = *op.fid->file;
	const std::lock_guard guard(file.inode->mutex);
	FileLock lock = op.request.as<p9::Tgetlock>().lock;

	PASS(file.inode->locks.test(file.description, lock));
	op.job.reply.put(p9::Rgetlock{ lock, {} });
	return 0;
}

} // namespace p9rdmad
