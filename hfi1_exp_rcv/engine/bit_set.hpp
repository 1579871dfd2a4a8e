/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A set of the numbers below Size, which is a power of two. */
#pragma once

#include <rdmaxx.h>

namespace exp_rcv
{

template <u32 Size> class BitSet {
public:
	static constexpr u32 none = Size;

	void add(u32 number)
	{
		word_of(number) |= 1ULL << number % 64;
	}

	void remove(u32 number)
	{
		word_of(number) &= ~(1ULL << number % 64);
	}

	/* The least member that is at least @from, or none. */
	u32 next(u32 from) const
	{
		for (; from < Size; from = (from | 63) + 1)
			if (const u64 rest = words_[from / 64] >> from % 64)
				return from + __builtin_ctzll(rest);
		return none;
	}

	template <typename Visit> void for_each(Visit visit) const
	{
		for (u32 at = next(0); at != none; at = next(at + 1))
			visit(at);
	}

private:
	u64 &word_of(u32 number)
	{
		return words_[number % Size / 64];
	}

	u64 words_[Size / 64]{};
};

} // namespace exp_rcv
