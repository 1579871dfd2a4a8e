/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Objects by number, in the kernel's XArray. */
#pragma once

#include <rdmaxx/memory.hpp>
#include <rdmaxx/xarray.h>

namespace rdmaxx
{

/* For one caller at a time. Adding may sleep. */
template <typename T> class Table : Immovable {
public:
	~Table()
	{
		erase_if([](const T &) { return true; });
	}

	Error init()
	{
		array_.reset(rdmaxx_xa_create());
		return array_ ? Error::none : Error::no_memory;
	}

	bool empty() const
	{
		return !size_;
	}

	T *find(u64 index) const
	{
		return static_cast<T *>(rdmaxx_xa_load(array_.get(), index));
	}

	/* The first from @index on, to which that is then set. */
	T *find_from(u64 &index) const
	{
		return static_cast<T *>(rdmaxx_xa_find(array_.get(), &index));
	}

	/* Null if there was none, and no memory. */
	T *find_or_add(u64 index)
	{
		if (T *found = find(index))
			return found;

		Box<T> fresh = make_box<T>().value();

		if (!fresh ||
		    !rdmaxx_xa_store(array_.get(), index, fresh.get()))
			return nullptr;
		size_++;
		return fresh.leak();
	}

	void erase(u64 index)
	{
		const Box<T> old(
			static_cast<T *>(rdmaxx_xa_erase(array_.get(), index)));

		size_ -= bool(old);
	}

	/* @visit is given each with its index, and may erase that one. */
	template <typename Visit> void for_each(Visit visit)
	{
		u64 index = 0;

		while (T *item = empty() ? nullptr : find_from(index)) {
			visit(*item, index);
			if (!++index)
				return;
		}
	}

	template <typename Unwanted> void erase_if(Unwanted unwanted)
	{
		for_each([&](const T &item, u64 index) {
			if (unwanted(item))
				erase(index);
		});
	}

private:
	Handle<xarray, rdmaxx_xa_destroy> array_;
	u32 size_ = 0;
};

} // namespace rdmaxx
