/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Stores to the RcvArray, fenced as the chip wants them. */
#pragma once

#include "boundary.h"
#include "format.hpp"

namespace exp_rcv
{

/* Stores combine only within an aligned four entries, and none stays behind. */
class Burst : Pinned {
public:
	explicit Burst(exp_rcv_chip *chip) : chip_(chip)
	{
	}

	~Burst()
	{
		fence();
	}

	void write(u32 index, u64 word)
	{
		if (index / 4 != quad_)
			fence();
		quad_ = index / 4;
		exp_rcv_write(chip_, index, word);
	}

private:
	static constexpr u32 no_quad = ~0U;

	void fence() const
	{
		if (quad_ != no_quad)
			exp_rcv_fence();
	}

	exp_rcv_chip *chip_;
	u32 quad_ = no_quad;
};

} // namespace exp_rcv
