/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Spare objects, kept for as long as they keep being used. */
#pragma once

#include <rdmaxx/list.hpp>

namespace rdmaxx
{

/* Never allocates or frees, so the caller can hold a spinlock around it. */
template <typename T> class Pool {
public:
	bool empty() const
	{
		return spares_.empty();
	}

	/* The most recently used spare, or null. */
	Box<T> get()
	{
		if (empty())
			return {};
		unused_ = min(unused_, --size_);
		return spares_.pop_front();
	}

	void put(Box<T> item)
	{
		spares_.push_front(rdmaxx::move(item));
		size_++;
	}

	/* Gives up @all spares, or as many as nobody needed since last time. */
	u32 trim(BoxList<T> &surplus, bool all = false)
	{
		const u32 count = all ? size_ : unused_;

		for (u32 left = count; left; left--)
			surplus.push_back(get());
		unused_ = size_;
		return count;
	}

private:
	BoxList<T> spares_;
	u32 size_ = 0;
	u32 unused_ = 0;
};

} // namespace rdmaxx
