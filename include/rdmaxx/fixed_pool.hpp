/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Objects that are made as they are first needed, up to a limit, and all kept. */
#pragma once

#include <rdmaxx/list.hpp>

namespace rdmaxx
{

template <typename T> class FixedPool {
public:
	/* May sleep. */
	Error init(u32 most)
	{
		items_ = TRY(Array<Box<T>>::make(most));
		return Error::none;
	}

	/* Starts as a spare. */
	Error add(Box<T> item)
	{
		Box<T> *place = TRY(items_.span().at(count_));

		count_++;
		put(item.get());
		*place = rdmaxx::move(item);
		return Error::none;
	}

	bool has_spare() const
	{
		return !spares_.empty();
	}

	/* The spare that was used last, or null. */
	T *get()
	{
		return spares_.pop_front();
	}

	void put(T *item)
	{
		spares_.push_front(item);
	}

	/* In use or not. */
	Span<Box<T>> all() const
	{
		return { items_.span().data(), count_ };
	}

private:
	Array<Box<T>> items_;
	List<T> spares_;
	u32 count_ = 0;
};

} // namespace rdmaxx
