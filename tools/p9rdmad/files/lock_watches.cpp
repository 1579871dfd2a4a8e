// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "lock_watches.hpp"

#include <thread>

#include "fids.hpp"

namespace p9rdmad
{
namespace
{

constexpr std::chrono::milliseconds poll_interval(100);

bool overlaps(const FileLock &lock, u64 first, u64 last)
{
	return lock.start <= last &&
	       (!lock.length || lock.start + lock.length > first);
}

bool is_same(const FileLock &one, const FileLock &other)
{
	return one.type == other.type && one.start == other.start &&
	       one.length == other.length && one.process == other.process;
}

/* Whoever has the mutex may be waiting for a disk. */
bool may_be_free(const OpenFile &file, const FileLock &lock)
{
	const std::unique_lock guard(file.inode->mutex, std::try_to_lock);

	return guard && file.inode->locks.may_be_free(file.description, lock);
}

} // namespace

auto LockWatches::of(Watches &watches, FileId file)
{
	return std::pair(watches.lower_bound({ file, 0 }),
			 watches.upper_bound({ file, ~0ULL }));
}

/* Returns the next. */
LockWatches::Watches::iterator LockWatches::fire(Watches::iterator watch)
{
	LockEvents &events = watch->second.events;
	const auto next = std::next(watch);

	events.fired_.insert(waiting_.extract(watch));
	count_--;
	if (events.waker_)
		events.waker_();
	return next;
}

void LockWatches::note_release(FileId file, u64 first, u64 last)
{
	if (!count_)
		return;

	const std::lock_guard lock(mutex_);

	for (auto [at, end] = of(waiting_, file); at != end;)
		at = overlaps(at->second.lock, first, last) ? fire(at) :
							      std::next(at);
}

void LockWatches::poll()
{
	std::unique_lock lock(mutex_);

	for (auto at = waiting_.begin(); at != waiting_.end();) {
		const auto key = at->first;
		const OpenFile &file = at->second.file;
		const FileLock wanted = at->second.lock;

		under_test_ = &file;
		lock.unlock();

		const bool is_free = may_be_free(file, wanted);

		lock.lock();
		under_test_ = nullptr;
		tested_.notify_all();
		at = waiting_.lower_bound(key);
		if (at != waiting_.end() && at->first == key)
			at = is_free ? fire(at) : std::next(at);
	}
}

void LockWatches::poll_for_ever()
{
	for (;; poll()) {
		std::unique_lock lock(mutex_);

		added_.wait(lock, [this] { return !waiting_.empty(); });
		lock.unlock();
		std::this_thread::sleep_for(poll_interval);
	}
}

bool LockEvents::watch(const OpenFile &file, u32 fid, const FileLock &lock)
{
	const FileId id = file.inode->id;
	const std::lock_guard guard(watches.mutex_);

	for (auto [at, end] = watches.of(watches.waiting_, id); at != end;
	     ++at) {
		if (&at->second.file == &file && is_same(at->second.lock, lock))
			return true;
	}

	Charge charge(limit_, 1);

	if (!charge)
		return false;
	has_watched_ = true;
	watches.waiting_.emplace(std::pair(id, watches.made_++),
				 LockWatches::Watch{ std::move(charge), *this,
						     file, fid, lock });
	watches.count_++;
	watches.added_.notify_one();
	return true;
}

void LockEvents::cancel(const OpenFile &file)
{
	if (!has_watched_)
		return;

	std::unique_lock guard(watches.mutex_);

	for (LockWatches::Watches *each : { &watches.waiting_, &fired_ }) {
		for (auto [at, end] = watches.of(*each, file.inode->id);
		     at != end;)
			at = &at->second.file == &file ? each->erase(at) :
							 std::next(at);
	}
	watches.count_ = watches.waiting_.size();
	watches.tested_.wait(guard,
			     [&] { return watches.under_test_ != &file; });
}

/* The oldest first, so that a busy file keeps no other's waiters waiting. */
std::vector<u32> LockEvents::take(size_t most)
{
	const std::lock_guard guard(watches.mutex_);
	std::vector<u32> fids;

	while (!fired_.empty() && fids.size() < most) {
		const u32 fid = fids.emplace_back(
			std::ranges::min_element(
				fired_, {},
				[](const auto &each) {
					return each.first.second;
				})
				->second.fid);

		std::erase_if(fired_, [&](const auto &each) {
			return each.second.fid == fid;
		});
	}
	return fids;
}

void LockEvents::set_waker(std::function<void()> waker)
{
	const std::lock_guard guard(watches.mutex_);

	waker_ = std::move(waker);
}

} // namespace p9rdmad
