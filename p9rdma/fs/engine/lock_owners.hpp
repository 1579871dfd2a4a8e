/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The numbers by which the server knows the owners of locks. */
#pragma once

#include <p9rdma/fs/boundary.h>
#include <rdmaxx/ordered_set.hpp>

namespace p9rdma
{

using namespace rdmaxx;

/* A number is for one file, and lasts while it has locks there. Needs the session's lock. */
class LockOwners {
public:
	struct Key {
		Key() = default;

		/* A description owns both its flock() and its OFD locks, which are apart. */
		Key(u64 inode, const p9rdma_lock &lock)
			: file(inode),
			  owner(reinterpret_cast<size_t>(lock.owner) |
				lock.is_flock)
		{
		}

		bool operator==(const Key &) const = default;

		bool operator<(const Key &other) const
		{
			return file != other.file ? file < other.file :
						    owner < other.owner;
		}

		u64 file = 0, owner = 0;
	};

	static constexpr u32 nobody = 0;

	u32 find(const Key &key) const
	{
		const Owner *owner = owners_.find_from(key);

		return owner && owner->name == key ? owner->number : nobody;
	}

	Result<u32> find_or_add(const Key &key)
	{
		if (const u32 number = find(key))
			return number;
		do
			last_number_++;
		while (last_number_ == nobody || is_taken(key));
		CHECK(owners_.add({ key, last_number_ }));
		return last_number_;
	}

	void erase(const Key &key)
	{
		if (find(key))
			owners_.erase(*owners_.find_from(key));
	}

private:
	struct Owner {
		Key key() const
		{
			return name;
		}

		Key name;
		u32 number = nobody;
	};

	/* Whether another owner on the file of @key has the last number. */
	bool is_taken(Key key) const
	{
		key.owner = 0;
		while (const Owner *at = owners_.find_from(key)) {
			if (at->name.file != key.file)
				break;
			if (at->number == last_number_)
				return true;
			key.owner = at->name.owner + 1;
		}
		return false;
	}

	OrderedSet<Owner> owners_;
	u32 last_number_ = nobody;
};

} // namespace p9rdma
