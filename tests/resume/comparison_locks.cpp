// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Locks of the three kinds, and waiting for them. */
#include <sys/file.h>

#include "comparison.hpp"

using p9rdmad::Fd;
using p9rdmad::ProcPath;
using std::to_string;

namespace
{

const char *const kind_names[] = { "record lock", "OFD lock", "flock" };
constexpr int flock_operations[] = { LOCK_SH, LOCK_EX, LOCK_UN };

struct flock record_for(const LockRequest &lock)
{
	constexpr short types[] = { F_RDLCK, F_WRLCK, F_UNLCK };

	return { types[lock.type], SEEK_SET, off_t(lock.first),
		 off_t(lock.last == INT64_MAX ? 0 : lock.last - lock.first + 1),
		 0 };
}

std::string details_of(const Descriptor &file, const LockRequest &lock)
{
	return "file " + to_string(file.inode) + " type " +
	       to_string(lock.type) + ' ' + to_string(lock.first) + '-' +
	       to_string(lock.last);
}

} // namespace

p9rdma_lock Comparison::describe(Descriptor &file,
				 const LockRequest &lock) const
{
	return { lock.first, lock.last,
		 lock.kind == lock.record ? static_cast<void *>(&file.process) :
					    &file,
		 lock.type, lock.kind == lock.flock };
}

int Comparison::locker_of(Descriptor &file, const LockRequest &lock) const
{
	if (lock.kind != lock.record)
		return file.local.get();

	Fd &locker = file.process.lockers[file.inode];

	if (!locker)
		locker = Fd(::open(ProcPath(file.local.get()).get(), O_RDWR));
	REQUIRE(locker);
	return locker.get();
}

/* One that waits for an flock() has none. */
bool Comparison::is_free(Descriptor &file, const LockRequest &lock) const
{
	const int locker = locker_of(file, lock);
	struct flock record = record_for(lock);

	if (lock.kind == lock.flock)
		return !flock(locker, flock_operations[lock.type] | LOCK_NB) &&
		       !flock(locker, LOCK_UN);
	REQUIRE(!fcntl(locker, F_OFD_GETLK, &record));
	return record.l_type == F_UNLCK;
}

int Comparison::lock(Descriptor &file, const LockRequest &lock, bool waits)
{
	const int locker = locker_of(file, lock);
	const bool is_flock = lock.kind == lock.flock;
	const auto remote = [&] {
		FakeFs &fs = fs_of(file.process);

		if (is_flock && file.flock_type != lock.type)
			must(fs.lock(file.remote,
				     describe(file,
					      { lock.kind, P9RDMA_UNLOCKED })));

		const int error = fs.lock(file.remote, describe(file, lock),
					  waits ? &file.waiter : nullptr);

		if (waits && error == -EAGAIN)
			file.awaited = lock;
		if (is_flock)
			file.flock_type = error ? P9RDMA_UNLOCKED : lock.type;
		return to_string(must(error));
	};
	const auto local = [&] {
		const struct flock record = record_for(lock);

		return to_string(sys(
			is_flock ? flock(locker, flock_operations[lock.type] |
							 LOCK_NB) :
				   fcntl(locker, F_OFD_SETLK, &record)));
	};

	stop_waiting(file);
	return compare({ kind_names[lock.kind],
			 details_of(file, lock),
			 file.process,
			 remote,
			 local,
			 false,
			 { &file } });
}

/* Several may be in the way, so the one that is named need only be there. */
int Comparison::test_lock(Descriptor &file, const LockRequest &lock)
{
	const bool is_blocked = !is_free(file, lock);
	const auto remote = [&]() -> std::string {
		p9rdma_lock it = describe(file, lock);
		const auto is_held = [&](u64 byte) {
			return !is_free(file, { lock.kind,
						it.type == P9RDMA_SHARED ?
							P9RDMA_EXCLUSIVE :
							P9RDMA_SHARED,
						byte, byte });
		};

		must(fs_of(file.process)
			     .ask(p9rdma_fs_test_lock, file.remote, &it));
		if (it.type == P9RDMA_UNLOCKED)
			return "free";
		return it.first <= lock.last && it.last >= lock.first &&
				       is_held(it.first) && is_held(it.last) ?
			       "blocked" :
			       "blocked by a lock that nobody has";
	};

	return compare({ is_blocked ? "find a lock" : "find no lock",
			 details_of(file, lock),
			 file.process,
			 remote,
			 [&] { return is_blocked ? "blocked" : "free"; },
			 false,
			 { &file } });
}

void Comparison::stop_waiting(Descriptor &file)
{
	if (std::exchange(file.awaited, {}))
		REQUIRE(!fs_of(file.process)
				 .ask(p9rdma_fs_stop_waiting, file.remote,
				      &file.waiter));
	file.waiter.wakes = 0;
}

/* As close() does. It can fail only for a file that has gone. */
void Comparison::unlock_all(Descriptor &file)
{
	stop_waiting(file);
	for (const auto kind : { LockRequest::record, LockRequest::description,
				 LockRequest::flock }) {
		if (fs_of(file.process)
			    .lock(file.remote,
				  describe(file, { kind, P9RDMA_UNLOCKED })) &&
		    !is_gone(file))
			fail("an unlock has failed");
	}
	file.process.lockers.erase(file.inode);
}

/* One may be woken for nothing, but none may sleep on while its lock is free. */
void Comparison::wake_waiters()
{
	for (Descriptor &file : descriptors) {
		if (!file.awaited)
			continue;

		const LockRequest wanted = *file.awaited;

		if (is_free(file, wanted)) {
			for (int tries = 30; !file.waiter.wakes && tries--;)
				idle(100);
			if (!file.waiter.wakes)
				fail("nobody wakes the waiter for " +
				     details_of(file, wanted));
			tally["woken"]++;
		}
		if (file.waiter.wakes)
			lock(file, wanted, true);
	}
}
