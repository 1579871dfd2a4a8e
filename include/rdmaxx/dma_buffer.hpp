/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A buffer for Sends or for Receives, mapped once and used many times. */
#pragma once

#include <rdmaxx/memory.hpp>
#include <rdmaxx/verbs.h>

namespace rdmaxx
{

class DmaBuffer : Immovable {
public:
	enum Use { for_receives, for_sends };

	~DmaBuffer()
	{
		unmap();
	}

	/* May sleep. It starts as zeros. Fails with no_memory or dma_map. */
	Error init(ib_pd *pd, u32 size, Use use)
	{
		memory_.reset(static_cast<u8 *>(rdmaxx_dma_alloc(pd, size)));
		if (!memory_)
			return Error::no_memory;
		dma_ = { .address = 0,
			 .length = size,
			 .to_device = use == for_sends };
		if (!rdmaxx_dma_map(pd, &dma_, memory_.get()))
			return Error::dma_map;
		pd_ = pd;
		return Error::none;
	}

	/* Lets the device go, while the CPU may still be reading the bytes. */
	void unmap()
	{
		if (pd_)
			rdmaxx_dma_unmap(take(pd_), &dma_);
	}

	/* The first @length bytes, for the CPU until the buffer is posted. */
	Result<Bytes> claim(u32 length)
	{
		const Bytes bytes =
			TRY(Bytes(memory_.get(), dma_.length).slice(0, length));

		if (length)
			rdmaxx_dma_for_cpu(pd_, &dma_, length);
		return bytes;
	}

	const rdmaxx_dma *dma() const
	{
		return &dma_;
	}

private:
	Box<u8> memory_;
	rdmaxx_dma dma_{};
	ib_pd *pd_ = nullptr;
};

} // namespace rdmaxx
