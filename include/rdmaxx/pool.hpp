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

	u32 size() const
	{
		return size_;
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
		most_ = max(most_, ++size_);
	}

	/*
	 * Gives up @all spares, or those that nobody needed since last time.
	 * Of those it keeps one for each that was needed, as a load's peaks vary.
	 */
	u32 trim(BoxList<T> &surplus, bool all = false)
	{
		const u32 margin = min(unused_, most_ - unused_);
		const u32 count = all ? size_ : unused_ - margin;

		for (u32 left = count; left; left--)
			surplus.push_back(get());
		unused_ = most_ = size_;
		return count;
	}

private:
	BoxList<T> spares_;
	u32 size_ = 0;
	/* The least and the greatest size since the last trim. */
	u32 unused_ = 0;
	u32 most_ = 0;
};

} // namespace rdmaxx
