// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fids.hpp"

namespace p9rdmad
{

OpenFile::OpenFile(std::shared_ptr<Inode> inode, Locks::Opened description)
	: inode(std::move(inode)), description(std::move(description))
{
}

OpenFile::~OpenFile()
{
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

bool Fids::is_open(const Node &node)
{
	const std::lock_guard lock(mutex_);
	const auto found = inodes_.find({ node.device, node.inode });

	return found != inodes_.end() && !found->second.expired();
}

bool Fids::knows(const Node &node)
{
	const std::lock_guard lock(mutex_);

	return std::ranges::any_of(fids_, [&](const auto &entry) {
		return entry.second->node->is_same(node);
	});
}

std::shared_ptr<Inode> Fids::inode_of(const Node &node, MountLimit &lock_limit)
{
	const std::lock_guard lock(mutex_);

	if (inodes_.size() >= sweep_at_) {
		std::erase_if(inodes_, [](const auto &entry) {
			return entry.second.expired();
		});
		sweep_at_ = 2 * inodes_.size() + 16;
	}

	std::weak_ptr<Inode> &known = inodes_[{ node.device, node.inode }];
	std::shared_ptr<Inode> inode = known.lock();

	if (!inode)
		known = inode = std::make_shared<Inode>(lock_limit);
	return inode;
}

} // namespace p9rdmad
