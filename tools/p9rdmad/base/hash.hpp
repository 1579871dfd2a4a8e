/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A hash of numbers that is the same in each run, as clients keep its values. */
#pragma once

#include <cstdint>
#include <initializer_list>

namespace p9rdmad
{

inline uint64_t hash_of(std::initializer_list<uint64_t> values)
{
	uint64_t state = 0;

	for (const uint64_t value : values) {
		state = (state ^ value) * 0x9e3779b97f4a7c15;
		state ^= state >> 32;
	}
	return state;
}

} // namespace p9rdmad
