/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Lists that never allocate: an element has a member `T *next`. */
#pragma once

#include <rdmaxx/memory.hpp>

namespace rdmaxx
{

/* Borrows its elements. */
template <typename T> class List : Immovable {
public:
	bool empty() const
	{
		return !first_;
	}

	T *front() const
	{
		return first_;
	}

	void push_back(T *item)
	{
		item->next = nullptr;
		(first_ ? last_->next : first_) = item;
		last_ = item;
	}

	void push_front(T *item)
	{
		if (!first_)
			last_ = item;
		item->next = first_;
		first_ = item;
	}

	/* Null if the list is empty. */
	T *pop_front()
	{
		T *item = first_;

		if (item)
			first_ = item->next;
		return item;
	}

	/* Walks the list. Does nothing if @item is not on it. */
	void remove(T *item)
	{
		T *before = nullptr;

		for (T *at = first_; at != item; at = at->next) {
			if (!at)
				return;
			before = at;
		}
		(before ? before->next : first_) = item->next;
		if (last_ == item)
			last_ = before;
	}

private:
	T *first_ = nullptr;
	T *last_ = nullptr;
};

/* Owns its elements. */
template <typename T> class BoxList {
public:
	~BoxList()
	{
		clear();
	}

	bool empty() const
	{
		return list_.empty();
	}

	T *front() const
	{
		return list_.front();
	}

	void push_back(Box<T> item)
	{
		list_.push_back(item.leak());
	}

	void push_front(Box<T> item)
	{
		list_.push_front(item.leak());
	}

	Box<T> pop_front()
	{
		return Box<T>(list_.pop_front());
	}

	/* Walks the list, which @item must be on. */
	Box<T> remove(T *item)
	{
		list_.remove(item);
		return Box<T>(item);
	}

	void clear()
	{
		while (!empty())
			pop_front();
	}

private:
	List<T> list_;
};

} // namespace rdmaxx
