/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The layouts of commands and contexts, from the kernel's mlx5_ifc.h. There, each
 * byte of a struct stands for one bit, and the first is the most significant.
 */
#pragma once

#include <cstddef>

#include <linux/types.h>

#include "bytes.hpp"

#define BIT(n) (1ULL << (n))
#define BIT_ULL BIT
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE_FLEX_ARRAY(type, name) type name[0]
#include <mlx5_ifc.h>

#define OFFSET(type, field) offsetof(mlx5_ifc_##type##_bits, field)
#define PLACE(type, field) \
	OFFSET(type, field), sizeof(mlx5_ifc_##type##_bits::field)

#define GET(type, bytes, field) card::get_bits(bytes, PLACE(type, field))
#define SET(type, bytes, field, value) \
	card::set_bits(bytes, PLACE(type, field), value)
/* The bytes from that field on. */
#define PART(type, bytes, field) card::from(bytes, OFFSET(type, field) / 8)

namespace card
{

inline u64 get_bits(ConstBytes bytes, size_t at, size_t width)
{
	const size_t end = at + width, length = (end + 7) / 8 - at / 8;

	return get(bytes, at / 8, length) >> -end % 8 & ~0ULL >> (64 - width);
}

inline void set_bits(Bytes bytes, size_t at, size_t width, u64 value)
{
	const size_t end = at + width, length = (end + 7) / 8 - at / 8;
	const u64 mask = ~0ULL >> (64 - width) << -end % 8;

	put(bytes, at / 8, length,
	    (get(bytes, at / 8, length) & ~mask) | (value << -end % 8 & mask));
}

} // namespace card
