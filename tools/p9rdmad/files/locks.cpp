// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "locks.hpp"

#include <linux/magic.h>
#include <sys/file.h>
#include <sys/statfs.h>

namespace p9rdmad
{
namespace
{

using Range = Locks::Range;
using Ranges = Locks::Ranges;

constexpr Range everything = { 0, last_offset, FileLock::unlocked };

std::optional<Range> range_of(const FileLock &lock)
{
	if (lock.type > FileLock::unlocked || lock.start > last_offset ||
	    (lock.length && lock.length - 1 > last_offset - lock.start))
		return {};
	return Range{ lock.start,
		      lock.length ? lock.start + lock.length - 1 : last_offset,
		      lock.type };
}

/* The kernel's client sends flock() as a lock of the whole file, and ours of one byte. */
bool is_flock(Range range)
{
	return range.last == last_offset &&
	       (!range.first || range.first == flock_byte);
}

/* Those that @range would replace, split or join. */
std::span<const Range> near(const Ranges &ranges, Range range)
{
	const auto begin = std::ranges::partition_point(ranges, [&](Range it) {
		return it.last + 1 < range.first;
	});
	const auto end = std::ranges::partition_point(ranges, [&](Range it) {
		return it.first <= range.last + 1;
	});

	return { begin, end };
}

Ranges overlaid(std::span<const Range> ranges, Range top)
{
	Ranges result;
	const auto add = [&](Range range) {
		if (!result.empty() && result.back().type == range.type &&
		    result.back().last + 1 == range.first &&
		    range.first != flock_byte)
			result.back().last = range.last;
		else if (range.type != FileLock::unlocked)
			result.push_back(range);
	};

	for (const auto [first, last, type] : ranges) {
		if (first < top.first)
			add({ first, min(last, top.first - 1), type });
	}
	add(top);
	for (const auto [first, last, type] : ranges) {
		if (last > top.last)
			add({ max(first, top.last + 1), last, type });
	}
	return result;
}

struct flock record_for(Range range)
{
	constexpr short types[] = { F_RDLCK, F_WRLCK, F_UNLCK };
	struct flock record = {};

	record.l_type = types[range.type];
	record.l_start = static_cast<off_t>(range.first);
	if (range.last != last_offset)
		record.l_len = static_cast<off_t>(range.last - range.first + 1);
	return record;
}

int set_record(const Description &description, Range range)
{
	const struct flock record = record_for(range);

	if (!fcntl(description.fd.get(), F_OFD_SETLK, &record))
		return 0;
	return errno == EACCES ? EAGAIN : errno;
}

int flock_for(std::span<const Range> ranges)
{
	if (ranges.empty() || !is_flock(ranges.back()))
		return LOCK_UN;
	return ranges.back().type == FileLock::shared ? LOCK_SH : LOCK_EX;
}

int set_flock(const Description &description, int operation)
{
	return flock(description.fd.get(), operation | LOCK_NB) ? errno : 0;
}

/* A network file system may send both kinds to its own server as one. */
bool keeps_flock_apart(const Description &description)
{
	constexpr u32 zfs = 0x2fc12fc1, bcachefs = 0xca451a4e;
	constexpr u32 types[] = { EXT4_SUPER_MAGIC,
				  XFS_SUPER_MAGIC,
				  BTRFS_SUPER_MAGIC,
				  F2FS_SUPER_MAGIC,
				  TMPFS_MAGIC,
				  RAMFS_MAGIC,
				  OVERLAYFS_SUPER_MAGIC,
				  SQUASHFS_MAGIC,
				  EROFS_SUPER_MAGIC_V1,
				  ISOFS_SUPER_MAGIC,
				  MSDOS_SUPER_MAGIC,
				  zfs,
				  bcachefs };
	struct statfs usage;

	return !fstatfs(description.fd.get(), &usage) &&
	       std::ranges::count(types, static_cast<u32>(usage.f_type));
}

bool allows(const Description &description, u8 type)
{
	return type == FileLock::unlocked ||
	       (type == FileLock::shared ? description.reads() :
					   description.writes());
}

/* flock() heeds no open mode. It comes with the record lock that the mode allows. */
u8 record_type_for(const Description &description, u8 type)
{
	if (allows(description, type))
		return type;
	return description.reads() ? FileLock::shared : FileLock::unlocked;
}

} // namespace

/* Not at each open, as asking may take a round trip to another server. */
bool Locks::with_flock(const Description &description) const
{
	if (!with_flock_)
		with_flock_ = keeps_flock_apart(description);
	return *with_flock_;
}

bool Locks::is_lent(const Opened &fid) const
{
	return std::ranges::any_of(owners_, [&](const auto &entry) {
		return entry.second.description == fid;
	});
}

bool Locks::can_use(const Opened &fid, u32 process) const
{
	return fid->reads() && fid->writes() &&
	       (owners_.contains(process) || !is_lent(fid));
}

/* Opening can fail where the fid's open did not, so that is lent if it can be. */
Locks::Opened Locks::describe(const Opened &fid, const Reopen &reopen) const
{
	const bool lent = is_lent(fid);
	Opened fresh;

	if (lent || !fid->reads())
		fresh = reopen(fid->writes() ? O_RDWR : O_RDONLY);
	if (!fresh && lent && !fid->reads())
		fresh = reopen(O_WRONLY);
	return fresh || lent ? fresh : fid;
}

/* Gives @owner a description that can take a record lock of that type. */
int Locks::prepare(Owner &owner, const Opened &fid, u8 type,
		   const Reopen &reopen) const
{
	const Opened old = owner.description;

	if (old && allows(*old, type))
		return 0;
	/* Only shared locks can be held twice, and so be moved with no gap. */
	if (old && old->writes())
		return ENOLCK;

	const Opened fresh = describe(fid, reopen);

	if (!fresh || (old && !fresh->reads()))
		return ENOLCK;
	for (const auto [first, last, held] : owner.ranges) {
		if (set_record(*fresh, { first, last, FileLock::shared })) {
			set_record(*fresh, everything);
			return ENOLCK;
		}
	}
	if (old)
		set_record(*old, everything);
	if (old && with_flock(*old)) {
		set_flock(*old, LOCK_UN);
		set_flock(*fresh, flock_for(owner.ranges));
	}
	owner.description = fresh;
	return 0;
}

/*
 * What may be an flock() is taken as both kinds. @before and @after are what the
 * owner has, and is to have, in and around @range.
 */
int Locks::take(const Owner &owner, Range range, std::span<const Range> before,
		const Ranges &after) const
{
	const Description &description = *owner.description;
	const int from = flock_for(before), to = flock_for(after);

	if (from == to || !with_flock(description))
		return set_record(description, range);

	int error = set_flock(description, to);

	if (!error)
		error = set_record(description, range);
	if (error)
		set_flock(description, from);
	return error;
}

int Locks::change(Owner &owner, Range range, u8 record_type)
{
	Ranges &ranges = owner.ranges;
	const std::span<const Range> before = near(ranges, range);
	const Ranges after = overlaid(before, range);
	const size_t most = max(after.size(), before.size());
	const bool releases = range.type != FileLock::exclusive &&
			      std::ranges::any_of(before, [&](Range held) {
				      return held.type != range.type;
			      });

	if (!limit_.take(most - before.size()))
		return ENOLCK;
	range.type = record_type;

	const int error = take(owner, range, before, after);

	if (!error) {
		const auto at =
			ranges.begin() + (before.data() - ranges.data());

		ranges.insert(ranges.erase(at, at + std::ssize(before)),
			      after.begin(), after.end());
	}
	limit_.give_back(most - (error ? before.size() : after.size()));
	if (!error && releases && on_release_)
		on_release_(range.first, range.last);
	return error;
}

int Locks::set(const Opened &fid, const FileLock &lock, const Reopen &reopen)
{
	const std::optional<Range> range = range_of(lock);
	const u8 type = record_type_for(*fid, lock.type);

	if (!range)
		return EINVAL;
	if (lock.type == FileLock::unlocked && !owners_.contains(lock.process))
		return 0;
	if (type != lock.type && (!is_flock(*range) || !with_flock(*fid)))
		return EBADF;

	const auto found = owners_.try_emplace(lock.process).first;
	Owner &owner = found->second;
	int error = prepare(owner, fid, type, reopen);

	if (!error)
		error = change(owner, *range, type);
	if (!error && lock.type != FileLock::unlocked)
		owner.fids.insert(fid.get());
	if (owner.ranges.empty())
		owners_.erase(found);
	return error;
}

/* The kernel shows a description none of its own locks, which may be another owner's. */
std::optional<Range> Locks::hidden_conflict(const Opened &asker, u32 process,
					    Range range) const
{
	for (const auto &[other, owner] : owners_) {
		if (other == process || owner.description != asker)
			continue;
		for (const Range held : near(owner.ranges, range)) {
			if (held.first <= range.last &&
			    range.first <= held.last &&
			    (held.type == FileLock::exclusive ||
			     range.type == FileLock::exclusive))
				return held;
		}
	}
	return {};
}

const Locks::Opened &Locks::asker_for(const Opened &fid, u32 process) const
{
	const auto owner = owners_.find(process);

	// NOLINTNEXTLINE(*-return-const-ref-*): a fid outlives the call
	return owner == owners_.end() ? fid : owner->second.description;
}

int Locks::test(const Opened &fid, FileLock &lock) const
{
	const Opened &asker = asker_for(fid, lock.process);
	std::optional<Range> range = range_of(lock);

	if (!range)
		return EINVAL;
	/* Linux always sends this, having forgotten what it was asked. */
	if (range->type == FileLock::unlocked)
		range->type = FileLock::exclusive;

	const std::optional<Range> hidden =
		hidden_conflict(asker, lock.process, *range);
	struct flock record = record_for(hidden.value_or(*range));

	if (!hidden && fcntl(asker->fd.get(), F_OFD_GETLK, &record))
		return errno;
	lock.type = record.l_type == F_RDLCK ? FileLock::shared :
		    record.l_type == F_WRLCK ? FileLock::exclusive :
					       FileLock::unlocked;
	if (lock.type != FileLock::unlocked)
		lock = { lock.type, static_cast<u64>(record.l_start),
			 static_cast<u64>(record.l_len), 0 };
	return 0;
}

/* The kernel has no test for an flock(), so that is taken for a moment. */
bool Locks::may_be_free(const Opened &fid, FileLock lock) const
{
	const Opened &asker = asker_for(fid, lock.process);
	const Range wanted = range_of(lock).value();
	int held = LOCK_UN;

	if (is_saved_ || hidden_conflict(asker, lock.process, wanted))
		return false;
	lock.type = record_type_for(*fid, lock.type);
	if (lock.type != FileLock::unlocked && !test(fid, lock) &&
	    lock.type != FileLock::unlocked)
		return false;
	if (!is_flock(wanted) || !with_flock(*asker))
		return true;
	for (const auto &[process, owner] : owners_) {
		if (owner.description == asker)
			held = flock_for(owner.ranges);
	}

	const int error = set_flock(*asker, flock_for({ &wanted, 1 }));

	set_flock(*asker, held);
	return error != EAGAIN;
}

Locks::Owners::iterator Locks::drop(Owners::iterator owner)
{
	const Ranges &ranges = owner->second.ranges;

	if (!is_saved_)
		take(owner->second, everything, ranges, {});
	if (!ranges.empty() && on_release_)
		on_release_(ranges.front().first, ranges.back().last);
	limit_.give_back(ranges.size());
	return owners_.erase(owner);
}

/* The last to close a file with an flock() need not be the process that took it. */
void Locks::close(const Opened &fid)
{
	for (auto owner = owners_.begin(); owner != owners_.end();) {
		owner->second.fids.erase(fid.get());
		owner = owner->second.fids.empty() ? drop(owner) :
						     std::next(owner);
	}
}

} // namespace p9rdmad
