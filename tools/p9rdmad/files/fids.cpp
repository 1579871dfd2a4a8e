// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fids.hpp"

namespace p9rdmad
{

Inode::Inode(FileId id, MountLimit &lock_limit, LockEvents &events)
	: id(id), events(events),
	  locks(lock_limit, [this](u64 first, u64 last) {
		  this->events.watches.note_release(this->id, first, last);
	  })
{
}

OpenFile::OpenFile(std::shared_ptr<Inode> inode, Locks::Opened description)
	: inode(std::move(inode)), description(std::move(description))
{
}

OpenFile::~OpenFile()
{
	inode->events.cancel(*this);

	const std::lock_guard lock(inode->mutex);

	inode->locks.close(description);
}

Fids::Held Fids::find(u32 number)
{
	const std::lock_guard lock(mutex_);
	const auto found = fids_.find(number);

	return found == fids_.end() ? nullptr : found->second;
}

Fids::Held Fids::remove(u32 number)
{
	const std::lock_guard lock(mutex_);
	const auto found = fids_.extract(number);

	return found ? std::move(found.mapped()) : nullptr;
}

std::map<u32, Fids::Held> Fids::all()
{
	const std::lock_guard lock(mutex_);

	return fids_;
}

bool Fids::empty()
{
	const std::lock_guard lock(mutex_);

	return fids_.empty();
}

int Fids::set(u32 number, const Held &expected, Fid fid)
{
	const Held made = std::make_shared<const Fid>(std::move(fid));
	const std::lock_guard lock(mutex_);
	const auto found = fids_.find(number);

	if (number == no_fid ||
	    (found == fids_.end() ? nullptr : found->second) != expected)
		return EBADF;
	fids_.insert_or_assign(found, number, made);
	return 0;
}

bool Fids::knows(const Node &node)
{
	const std::lock_guard lock(mutex_);

	return std::ranges::any_of(fids_, [&](const auto &entry) {
		return entry.second->node->is_same(node);
	});
}

} // namespace p9rdmad
