/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A view of memory that knows its end. Grep for data() to find the ways out. */
#pragma once

#include <rdmaxx/arithmetic.hpp>
#include <rdmaxx/result.hpp>

namespace rdmaxx
{

template <typename T> class Span {
public:
	constexpr Span() = default;

	constexpr Span(T *data, size_t size) : data_(data), size_(size)
	{
	}

	template <size_t N> constexpr Span(T (&array)[N]) : Span(array, N)
	{
	}

	constexpr operator Span<const T>() const
	{
		return { data_, size_ };
	}

	constexpr T *data() const
	{
		return data_;
	}

	constexpr size_t size() const
	{
		return size_;
	}

	constexpr bool empty() const
	{
		return !size_;
	}

	constexpr T *begin() const
	{
		return data_;
	}

	constexpr T *end() const
	{
		return data_ + size_;
	}

	/* Whether @part views some of the same elements, and no others. */
	bool contains(Span part) const
	{
		const size_t bytes = reinterpret_cast<size_t>(part.data_) -
				     reinterpret_cast<size_t>(data_);

		// NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
		return fits(bytes / sizeof(T), part.size_, size_);
	}

	/* Out of range is our bug: check a peer's numbers first. */
	Result<Span> slice(size_t offset, size_t length) const
	{
		if (!fits(offset, length, size_))
			return broken();
		return Span(data_ + confine_index(offset, size_ + 1), length);
	}

	Result<T *> at(size_t index) const
	{
		if (index >= size_)
			return broken();
		return data_ + confine_index(index, size_);
	}

	/* Splits off the first @length elements, or fails and keeps them. */
	Result<Span> take_front(size_t length)
	{
		if (length > size_)
			return Error::truncated;

		const Span front(data_, confine_index(length, size_ + 1));

		data_ += front.size_;
		size_ -= front.size_;
		return front;
	}

	Result<T *> pop_front()
	{
		return TRY(take_front(1)).data();
	}

private:
	T *data_ = nullptr;
	size_t size_ = 0;
};

using Bytes = Span<u8>;
using ConstBytes = Span<const u8>;

/* A few elements held in place. */
template <typename T, u32 Capacity> class SmallVector {
public:
	[[nodiscard]] constexpr bool push(const T &item)
	{
		if (size_ == Capacity)
			return false;
		items_[size_++] = item;
		return true;
	}

	constexpr u32 size() const
	{
		return size_;
	}

	constexpr Span<T> span()
	{
		return { items_, size_ };
	}

	constexpr Span<const T> span() const
	{
		return { items_, size_ };
	}

	constexpr void clear()
	{
		size_ = 0;
	}

private:
	T items_[Capacity]{};
	u32 size_ = 0;
};

} // namespace rdmaxx
