/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the counter needs to know of an x86-64 instruction. */
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "marks.hpp"

namespace bench
{

class Instruction {
public:
	explicit Instruction(std::span<const uint8_t> code) : code_(code)
	{
		for (; code_.size() > 1; code_ = code_.subspan(1)) {
			const uint8_t byte = code_[0];

			if ((byte & 0xfe) == 0xf2)
				rep_ = true;
			else if (byte == 0x66)
				width_ = 2;
			else if ((byte & 0xf8) == 0x48)
				width_ = 8;
			else if ((byte & 0xf8) != 0x40 && byte != 0x67)
				break;
		}
	}

	bool is_mark(Mark which) const
	{
		constexpr size_t size = sizeof(mark_opcode);

		return code_.size() == size + sizeof(which) &&
		       !std::memcmp(code_.data(), mark_opcode, size) &&
		       !std::memcmp(code_.data() + size, &which, sizeof(which));
	}

	/* REP, then MOVS, CMPS, STOS, LODS or SCAS. */
	bool is_repeated() const
	{
		return rep_ && code_.size() == 1 && code_[0] >= 0xa4 &&
		       code_[0] <= 0xaf;
	}

	/* Bytes that each step of REP MOVS writes; 0 for anything else. */
	unsigned copies() const
	{
		return is_repeated() ? bytes_if(0xa4) : 0;
	}

	/* The same for REP STOS. */
	unsigned clears() const
	{
		return is_repeated() ? bytes_if(0xaa) : 0;
	}

	/* Bytes that a MOV from a register writes to memory. */
	unsigned stores() const
	{
		return code_.size() > 1 && code_[1] < 0xc0 ? bytes_if(0x88) : 0;
	}

	/* Where a direct CALL or long JMP that ends at @end leads, or 0. */
	uint64_t target(uint64_t end) const
	{
		int32_t distance;

		if (code_.size() != 5 || (code_[0] & 0xfe) != 0xe8)
			return 0;
		std::memcpy(&distance, &code_[1], sizeof(distance));
		return end + distance;
	}

private:
	/* An even opcode moves a byte, and the next one a whole operand. */
	unsigned bytes_if(uint8_t opcode) const
	{
		if (code_[0] == opcode)
			return 1;
		return code_[0] == opcode + 1 ? width_ : 0;
	}

	std::span<const uint8_t> code_; /* without its prefixes */
	unsigned width_ = 4;
	bool rep_ = false;
};

} // namespace bench
