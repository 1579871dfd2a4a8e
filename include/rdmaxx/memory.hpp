/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The only ways to allocate. Each may sleep, and each may fail. */
#pragma once

#include <rdmaxx/handle.hpp>
#include <rdmaxx/span.hpp>

namespace rdmaxx
{

/* Not inlined, as every error path that holds a Box has a call of it. */
template <typename T> [[gnu::noinline]] void destroy(T *object)
{
	object->~T();
	rdmaxx_free(object);
}

/* One object on the heap. */
template <typename T> using Box = Handle<T, destroy<T>>;

template <typename T, typename... Args> Result<Box<T>> make_box(Args... args)
{
	void *memory = rdmaxx_alloc(sizeof(T));

	if (!memory)
		return Error::no_memory;
	return Box<T>(new (memory) T(rdmaxx::move(args)...));
}

/* A fixed number of objects on the heap, each starting as T{}. */
template <typename T> class Array {
public:
	static Result<Array> make(size_t size)
	{
		size_t bytes;

		// NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
		if (__builtin_mul_overflow(size, sizeof(T), &bytes))
			return Error::no_memory;

		T *items = static_cast<T *>(rdmaxx_alloc(bytes));
		Array array;

		if (!items)
			return Error::no_memory;
		array.items_ = { items, size };
		for (T &item : array.items_)
			new (&item) T{};
		return array;
	}

	Array() = default;

	Array(Array &&other) noexcept : items_(take(other.items_))
	{
	}

	Array &operator=(Array &&other) noexcept
	{
		release(take(items_));
		items_ = take(other.items_);
		return *this;
	}

	~Array()
	{
		release(items_);
	}

	Span<T> span() const
	{
		return items_;
	}

private:
	static void release(Span<T> items)
	{
		if (!items.data())
			return;
		for (T &item : items)
			item.~T();
		rdmaxx_free(items.data());
	}

	Span<T> items_;
};

} // namespace rdmaxx
