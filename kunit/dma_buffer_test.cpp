// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* DmaBuffer, over a device that only keeps count. */
#include <rdmaxx/dma_buffer.hpp>

#include "test.hpp"

using namespace rdmaxx;

struct rdmaxx_qp {
	bool refuses;
	u32 mapped;
	u32 synced;
};

void *rdmaxx_dma_alloc(rdmaxx_qp *, u32 size)
{
	return rdmaxx_alloc(size);
}

bool rdmaxx_dma_map(rdmaxx_qp *qp, rdmaxx_dma *dma, void *)
{
	qp->mapped += qp->refuses ? 0 : dma->length;
	return !qp->refuses;
}

void rdmaxx_dma_unmap(rdmaxx_qp *qp, const rdmaxx_dma *dma)
{
	qp->mapped -= dma->length;
}

void rdmaxx_dma_for_cpu(rdmaxx_qp *qp, const rdmaxx_dma *, u32 length)
{
	qp->synced += length;
}

TEST(DmaBuffer, syncs_what_is_claimed_and_unmaps_once)
{
	rdmaxx_qp qp{};

	{
		DmaBuffer buffer;

		ASSERT_EQ(buffer.init(&qp, 64, DmaBuffer::for_sends),
			  Error::none);
		EXPECT_TRUE(buffer.dma()->to_device);
		EXPECT_EQ(qp.mapped, 64);
		EXPECT_EQ(buffer.claim(10).value().size(), 10);
		rdmaxx_test_expect_broken();
		EXPECT_EQ(buffer.claim(65).error(), Error::bug);
		EXPECT_EQ(qp.synced, 10);
		buffer.unmap();
	}
	EXPECT_EQ(qp.mapped, 0);
}

TEST(DmaBuffer, a_failed_mapping_is_not_unmapped)
{
	rdmaxx_qp qp = { true, 0, 0 };

	EXPECT_EQ(DmaBuffer().init(&qp, 64, DmaBuffer::for_receives),
		  Error::dma_map);
	EXPECT_EQ(qp.mapped, 0);
}
