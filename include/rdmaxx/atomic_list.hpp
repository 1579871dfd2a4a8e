/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A list that any number may add to without a lock, as the kernel's llist. */
#pragma once

#include <rdmaxx/list.hpp>

namespace rdmaxx
{

/* Borrows its elements, which have a member `T *next`. */
template <typename T> class AtomicList : Immovable {
public:
	void push(T *item)
	{
		item->next = read_once(newest_);
		while (!__atomic_compare_exchange_n(&newest_, &item->next, item,
						    true, __ATOMIC_SEQ_CST,
						    __ATOMIC_RELAXED))
			;
	}

	/* Empties it, and calls @take with each element, the oldest first. */
	template <typename Take> void drain(Take take)
	{
		T *item = __atomic_exchange_n(&newest_, nullptr,
					      __ATOMIC_SEQ_CST);
		T *oldest = nullptr;

		while (item) {
			swap(item->next, oldest);
			swap(item, oldest);
		}
		while ((item = oldest)) {
			oldest = item->next;
			take(item);
		}
	}

private:
	T *newest_ = nullptr;
};

} // namespace rdmaxx
