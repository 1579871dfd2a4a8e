/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A mount's bounce buffers: made when they are needed, and kept while it is busy. */
#pragma once

#include <vector>

#include "fabric.hpp"

namespace p9rdmad
{

class BounceBuffers {
public:
	static constexpr u32 small_size = 128 << 10;
	static constexpr u32 large_size = 1 << 20;
	static constexpr u32 most_large = 8;
	static constexpr u32 most_bytes =
		Fabric::credits * small_size + most_large * large_size;

	explicit BounceBuffers(Fabric &fabric) : fabric_(fabric)
	{
	}

	/* Makes the one that lets a mount go on when memory is short. */
	void reserve();
	/* It may be smaller than @wanted. Empty if all are in use. */
	BounceBuffer take(u64 wanted);
	void give_back(BounceBuffer buffer);
	/* Frees those that are spare, but for the reserve. */
	void trim();

private:
	struct Size {
		u32 bytes, least, most;
		u32 made = 0;
		std::vector<BounceBuffer> spare{};
	};

	BounceBuffer take(Size &size);

	Fabric &fabric_;
	Size small_ = { small_size, 1, Fabric::credits };
	Size large_ = { large_size, 0, most_large };
};

} // namespace p9rdmad
