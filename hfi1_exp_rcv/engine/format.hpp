/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The words that the chip and the user see. */
#pragma once

#include <rdmaxx/result.hpp>

namespace exp_rcv
{

using namespace rdmaxx;

inline constexpr u32 page_size = 4096;
inline constexpr u32 group_size = 8;
/* Stores may combine only within an aligned four entries: fence between them. */
inline constexpr u32 quad_size = 4;
inline constexpr u32 max_entries = 2048; /* in a context: a TID has 11 bits */
inline constexpr u32 max_groups = max_entries / group_size;
inline constexpr u32 max_entry_pages = 512;

static_assert(RDMAXX_PAGE_SIZE == page_size);

constexpr u32 log2(u32 value)
{
	return 31 - __builtin_clz(value);
}

/* An entry: write-enable in bit 63, a size code from 36, and a page number. */
inline constexpr u64 filler_word = 0; /* the chip ignores it */
inline constexpr u64 cleared_word = 1ULL << 63;
inline constexpr u64 dma_limit = (1ULL << 36) * page_size;

constexpr bool entry_can_hold(u64 dma, u32 pages)
{
	return dma % page_size == 0 &&
	       dma <= dma_limit - u64{ pages } * page_size;
}

/* @pages is a power of two. */
constexpr u64 entry_word(u64 dma, u32 pages)
{
	return cleared_word | u64{ log2(pages) + 1 } << 36 | dma / page_size;
}

/* A TID: a pair of entries from bit 22, a bit for each from 20, and pages. */
constexpr u32 tid_word(u32 index, u32 pages)
{
	return (index / 2) << 22 | (index % 2 + 1) << 20 | pages;
}

/* The entry that a user's TID names. Its length does not matter. */
inline Result<u32> tid_index(u32 tid)
{
	const u32 half = (tid >> 20 & 3) - 1;

	if (half > 1)
		return Error::tid_malformed;
	return (tid >> 22) * 2 + half;
}

} // namespace exp_rcv
