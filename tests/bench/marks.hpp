/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * How a guest tells the instruction counter where a region starts and stops:
 * with a long NOP, whose displacement no compiler would choose.
 */
#pragma once

#include <cstdint>

namespace bench
{

enum class Mark : uint32_t { start = 0x31584452, stop = 0x30584452 };

/* nopl disp32(%rax,%rax,1), without the displacement. */
inline constexpr uint8_t mark_opcode[] = { 0x0f, 0x1f, 0x84, 0x00 };

template <Mark Which> inline void mark()
{
	asm volatile("nopl %c0(%%rax,%%rax,1)" : : "i"(Which) : "memory");
}

} // namespace bench
