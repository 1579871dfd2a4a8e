/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Arithmetic on lengths that cannot wrap. */
#pragma once

#include <rdmaxx.h>

namespace rdmaxx
{

template <typename T> constexpr T min(T a, T b)
{
	return b < a ? b : a;
}

template <typename T> constexpr T max(T a, T b)
{
	return a < b ? b : a;
}

template <typename T> constexpr bool sum_overflows(T a, T b)
{
	T sum;

	return __builtin_add_overflow(a, b, &sum);
}

/* Sticks at the largest value, which then fails any later limit check. */
constexpr u32 saturating_add(u32 a, u32 b)
{
	return sum_overflows(a, b) ? ~0U : a + b;
}

constexpr u32 divide_up(u32 value, u32 divisor)
{
	return value / divisor + (value % divisor != 0);
}

/* Whether [offset, offset + length) lies within [0, size). */
constexpr bool fits(size_t offset, size_t length, size_t size)
{
	return offset <= size && length <= size - offset;
}

/*
 * @index if it is below @size, else 0, even under speculation. Use it after
 * the bounds check on an index that a peer or a user chose.
 */
inline size_t confine_index(size_t index, size_t size)
{
#ifdef __x86_64__
	size_t mask;

	/* The comparison borrows only if it is below. */
	asm("cmp %2, %1\n\tsbb %0, %0"
	    : "=r"(mask)
	    : "r"(index), "re"(size)
	    : "cc");
	return index & mask;
#else
	/* Hide the check from the compiler, which would drop the mask. */
	asm("" : "+r"(index));

	long outside = static_cast<long>(index | (size - 1 - index));

	return index & ~static_cast<size_t>(outside >> (8 * sizeof(long) - 1));
#endif
}

} // namespace rdmaxx
