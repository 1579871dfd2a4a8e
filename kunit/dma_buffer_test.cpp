// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* DmaBuffer, over a device that only keeps count. */
#include <rdmaxx/dma_buffer.hpp>

#include "test.hpp"

using namespace rdmaxx;

struct ib_pd {
	bool refuses;
	u32 mapped;
	u32 synced;
};

void *rdmaxx_dma_alloc(ib_pd *, u32 size)
{
	return rdmaxx_alloc(size);
}

bool rdmaxx_dma_map(ib_pd *pd, rdmaxx_dma *dma, void *)
{
	pd->mapped += pd->refuses ? 0 : dma->length;
	return !pd->refuses;
}

void rdmaxx_dma_unmap(ib_pd *pd, const rdmaxx_dma *dma)
{
	pd->mapped -= dma->length;
}

void rdmaxx_dma_for_cpu(ib_pd *pd, const rdmaxx_dma *, u32 length)
{
	pd->synced += length;
}

TEST(DmaBuffer, syncs_what_is_claimed_and_unmaps_once)
{
	ib_pd pd{};

	{
		DmaBuffer buffer;

		ASSERT_EQ(buffer.init(&pd, 64, DmaBuffer::for_sends),
			  Error::none);
		EXPECT_TRUE(buffer.dma()->to_device);
		EXPECT_EQ(pd.mapped, 64);
		EXPECT_EQ(buffer.claim(10).value().size(), 10);
		rdmaxx_test_expect_broken();
		EXPECT_EQ(buffer.claim(65).error(), Error::bug);
		EXPECT_EQ(pd.synced, 10);
		buffer.unmap();
	}
	EXPECT_EQ(pd.mapped, 0);
}

TEST(DmaBuffer, a_failed_mapping_is_not_unmapped)
{
	ib_pd pd = { true, 0, 0 };

	EXPECT_EQ(DmaBuffer().init(&pd, 64, DmaBuffer::for_receives),
		  Error::dma_map);
	EXPECT_EQ(pd.mapped, 0);
}
