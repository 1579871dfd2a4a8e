// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Taking, freeing and testing locks. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

using p9::FileLock;

static_assert(P9RDMA_SHARED == u32{ FileLock::shared } &&
	      P9RDMA_EXCLUSIVE == u32{ FileLock::exclusive } &&
	      P9RDMA_UNLOCKED == u32{ FileLock::unlocked });

constexpr int would_block = -11; /* EAGAIN */

/* Of a record lock of the one byte that stands for an flock(). */
bool is_only_local(const p9rdma_lock &lock)
{
	return !lock.is_flock && lock.first == flock_byte;
}

FileLock on_the_wire(const p9rdma_lock &lock, u32 owner)
{
	const u8 type = lock.type;

	if (lock.is_flock)
		return { type, flock_byte, 1, owner };
	return { type, lock.first, min(lock.last + 1, flock_byte) - lock.first,
		 owner };
}

/* Returns 1 if it needs no request. Otherwise the server has by then all that are held. */
int grant_here(Call &call, const p9rdma_op &op, const FileLock &lock)
{
	WriteDelegation *it = op.file->write_delegation;

	if (!it)
		return 0;
	if (it->is_trusted() && !it->is_busy() &&
	    it->grant(LockRange::of(op.file->fid, lock, op.file->inode))) {
		p9rdma_count(op.fs->session.mount, p9rdma_stat_cache_hits, 1);
		return 1;
	}
	return op.fs->session.recovery.locks.next_delegated(op.file->inode) &&
			       it->write_back(it->locks) ?
		       it->await(call.caller, op.caller,
				 lock.type == FileLock::unlocked) :
		       0;
}

int send_tlock(Call &call, const p9rdma_op &op, const FileLock &lock,
	       p9rdma_lock_waiter *waiter)
{
	Notifier &waiters = op.fs->notifier;
	const u32 connections_lost = op.fs->session.connections_lost;
	const u32 flags = waiter ? p9::Tlock::notify_flag : 0;
	p9::Rlock reply;

	if (const int is_granted = grant_here(call, op, lock))
		return min(is_granted, 0);
	if (waiter)
		waiters.add(*waiter, op.file->fid);

	const int error =
		call.ask(p9::Tlock{ op.file->fid, lock, flags, {} }, reply);

	if (!error && reply.status == p9::Rlock::blocked &&
	    lock.type != FileLock::unlocked) {
		if (waiter)
			waiters.watch(connections_lost);
		return would_block;
	}
	if (waiter)
		waiters.remove(*waiter);
	if (error ? error == would_block : reply.status != p9::Rlock::granted)
		return call.reject();
	if (!error && lock.type != FileLock::unlocked &&
	    op.file->write_delegation)
		op.file->write_delegation->has_locked = true;
	return error;
}

/* Whether the server is known to have granted @owner any of those bytes. */
bool has_any(const p9rdma_op &op, u32 owner, u64 first, u64 last)
{
	return op.fs->session.recovery.locks.has_any(
		{ op.file->inode, first, last, no_fid, owner, 0 });
}

/* Sets @is_in_doubt if it has failed, and yet may be all that its owner has there. */
[[gnu::noinline]] int set_lock(const p9rdma_op &op, const p9rdma_lock &lock,
			       p9rdma_lock_waiter *waiter, bool &is_in_doubt)
{
	Call call(op);
	LockOwners &owners = op.fs->lock_owners;
	const LockOwners::Key key(op.file->inode, lock);
	const u32 connections_lost = op.fs->session.connections_lost;
	const bool unlocks = lock.type == P9RDMA_UNLOCKED;

	if (is_only_local(lock) || (unlocks && !owners.find(key)))
		return 0;

	const u32 owner = owners.find_or_add(key).value();

	if (owner == LockOwners::nobody)
		return call.fail(Error::no_memory);

	const FileLock sent = on_the_wire(lock, owner);
	const u64 end = sent.start + sent.length;
	const int error = send_tlock(call, op, sent, waiter);
	const bool has_here = has_any(op, owner, sent.start, end - 1);
	const bool was_killed = call.request.error == Error::interrupted;

	is_in_doubt = was_killed && !unlocks && !has_here &&
		      call.request.outcome == Outcome::unknown &&
		      connections_lost != op.fs->session.connections_lost;
	/* The session sends a killed task's unlock later, and has its number. */
	if (!is_in_doubt && (!has_here || (was_killed && unlocks)) &&
	    !(sent.start && has_any(op, owner, 0, sent.start - 1)) &&
	    !has_any(op, owner, end, last_offset))
		owners.erase(key);
	return error;
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

int p9rdma_fs_lock(const p9rdma_op *op, const p9rdma_lock *lock,
		   p9rdma_lock_waiter *waiter)
{
	bool is_in_doubt = false;
	const int error = set_lock(*op, *lock, waiter, is_in_doubt);

	/* The VFS would not end it, and others may keep its fid open. */
	if (is_in_doubt) {
		p9rdma_lock unlock = *lock;

		unlock.type = P9RDMA_UNLOCKED;
		(void)set_lock(*op, unlock, nullptr, is_in_doubt);
	}
	return error;
}

int p9rdma_fs_stop_waiting(const p9rdma_op *op, p9rdma_lock_waiter *waiter)
{
	const Lock lock(op->fs->session);

	op->fs->notifier.remove(*waiter);
	return waiter->error;
}

int p9rdma_fs_test_lock(const p9rdma_op *op, p9rdma_lock *lock)
{
	Call call(*op);
	const u32 owner = op->fs->lock_owners.find({ op->file->inode, *lock });
	p9::Rgetlock reply = { { FileLock::unlocked, 0, 0, 0 }, {} };
	const WriteDelegation *delegation = op->file->write_delegation;

	if (!is_only_local(*lock) && !(delegation && delegation->is_trusted()))
		PASS(call.ask(p9::Tgetlock{ op->file->fid,
					    on_the_wire(*lock, owner),
					    {} },
			      reply));

	const FileLock &found = reply.lock;

	if (found.type == FileLock::unlocked) {
		lock->type = P9RDMA_UNLOCKED;
		return 0;
	}
	if (found.type > FileLock::unlocked ||
	    !fits(found.start, found.length, last_offset + 1) ||
	    found.start > last_offset)
		return call.reject();

	const u64 end = found.start + found.length;

	lock->type = static_cast<p9rdma_lock_type>(found.type);
	lock->first = found.start;
	lock->last = found.length && end < flock_byte ? end - 1 : last_offset;
	return 0;
}
