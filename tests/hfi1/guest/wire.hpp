/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The sender's side of a test: packets for the model, and what it has seen. */
#pragma once

#include <tests/hfi1/driver/wire.h>

#include "buffer.hpp"

namespace hfi1
{

constexpr size_t bytes_of(uint32_t tid)
{
	return (tid & 0x7ff) * page;
}

class Wire {
public:
	Wire();
	Wire(const Wire &) = delete;
	~Wire();

	/* Whether the chip delivered the packet. */
	bool send(uint32_t context, uint32_t tid, uint32_t offset,
		  std::span<const uint8_t> bytes) const;
	/* Fills the TIDs in turn with the pattern. Returns the bytes delivered. */
	size_t send_pattern(uint32_t context, std::span<const uint32_t> tids,
			    uint64_t seed) const;

	model_census census() const;
	void limit_dma(unsigned long pages) const;

private:
	int file_;
};

/* Pages that have been pinned and not released, in the whole guest. */
long pins();
bool behind_iommu();

} // namespace hfi1
