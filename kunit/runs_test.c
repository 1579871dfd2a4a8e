// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Runs depend on where real pages lie, so this suite is C. */
#include <kunit/test.h>

#include <common/kernel/page_size.h>
#include <common/kernel/runs.h>

#define P PAGE_SIZE
#define RUN RDMAXX_RUN_PAGES
#define BLOCK_ORDER (ilog2(RUN) + 1)
#define ROOM 3

/* An extent over pages that follow one another, but for the one at @stray. */
static const struct run_case {
	const char *name;
	u32 first, stray, offset, length;
	bool merge;
	u32 fragments[ROOM];
} run_cases[] = {
	{ "one byte", 0, 0, 5, 1, true, { 1 } },
	{ "unmerged", 0, 0, 5, P, false, { P - 5, 5 } },
	{ "unmerged and full", 0, 0, 5, 3 * P, false, { P - 5, P, P } },
	{ "ragged ends", 0, 0, 5, 2 * P, true, { 2 * P } },
	{ "second strays", 0, 1, 0, 4 * P - 1, true, { P, P, 2 * P - 1 } },
	{ "fourth strays", 0, 3, 5, 3 * P, true, { 3 * P - 5, 5 } },
	{ "merged and full", RUN - 1, 2, 0, 5 * P, true, { P, P, P } },
	{ "two runs", 0, 0, 0, 2 * SZ_64K, true, { SZ_64K, SZ_64K } },
	{ "astride", RUN - 2, 0, 0, SZ_64K, true, { 2 * P, SZ_64K - 2 * P } },
};

KUNIT_ARRAY_PARAM_DESC(runs, run_cases, name);

static void fragments_cover_the_extent(struct kunit *test)
{
	const struct run_case *c = test->param_value;
	struct page *block = alloc_pages(GFP_KERNEL, BLOCK_ORDER);
	struct page *pages[2 * RUN] = {};
	struct rdmaxx_extent extent = { pages, c->offset, c->length };
	struct scatterlist sg[ROOM];
	u32 at = c->offset, count;

	KUNIT_ASSERT_NOT_NULL(test, block);
	for (u32 i = 0; c->first + i < ARRAY_SIZE(pages); i++)
		pages[i] = block + c->first + i;
	if (c->stray)
		pages[c->stray] = block;
	sg_init_table(sg, ROOM);
	count = rdmaxx_take_fragments(sg, ROOM, &extent, c->merge);

	for (u32 i = 0; i < ROOM; i++) {
		KUNIT_EXPECT_EQ(test, sg[i].length, c->fragments[i]);
		KUNIT_EXPECT_EQ(test, i < count, c->fragments[i] != 0);
		if (i >= count)
			continue;
		KUNIT_EXPECT_PTR_EQ(test, sg_page(&sg[i]), pages[at / P]);
		KUNIT_EXPECT_EQ(test, sg[i].offset, at % P);
		at += c->fragments[i];
	}
	KUNIT_EXPECT_EQ(test, extent.pages - pages, DIV_ROUND_UP(at, P));
	KUNIT_EXPECT_EQ(test, extent.offset, 0);
	KUNIT_EXPECT_EQ(test, extent.length, c->offset + c->length - at);
	__free_pages(block, BLOCK_ORDER);
}

static void a_reused_entry_forgets_that_it_was_bounced(struct kunit *test)
{
#ifdef CONFIG_NEED_SG_DMA_FLAGS
	struct page *pages[] = { ZERO_PAGE(0), ZERO_PAGE(0) };
	struct rdmaxx_extent extent = { pages, 0, 2 * P };
	struct scatterlist sg[2];

	sg_init_table(sg, 2);
	sg_dma_mark_swiotlb(&sg[0]);
	sg_dma_mark_swiotlb(&sg[1]);
	KUNIT_ASSERT_EQ(test, rdmaxx_take_fragments(sg, 2, &extent, true), 2);
	KUNIT_EXPECT_FALSE(test, sg_dma_is_swiotlb(&sg[0]));
	KUNIT_EXPECT_FALSE(test, sg_dma_is_swiotlb(&sg[1]));
#else
	kunit_skip(test, "this kernel's scatterlists have no DMA flags");
#endif
}

static void regions_use_a_page_size_that_the_device_has(struct kunit *test)
{
	const u64 irdma = SZ_4K | SZ_2M | SZ_1G, mlx5 = ~0xfffULL;

	KUNIT_EXPECT_EQ(test, rdmaxx_fit_page_size(irdma, SZ_4K), SZ_4K);
	KUNIT_EXPECT_EQ(test, rdmaxx_fit_page_size(irdma, SZ_64K), SZ_4K);
	KUNIT_EXPECT_EQ(test, rdmaxx_fit_page_size(mlx5, SZ_64K), SZ_64K);
	KUNIT_EXPECT_EQ(test, rdmaxx_fit_page_size(SZ_64K, SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, rdmaxx_fit_page_size(0, SZ_16K), SZ_16K);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(fragments_cover_the_extent, runs_gen_params),
	KUNIT_CASE(a_reused_entry_forgets_that_it_was_bounced),
	KUNIT_CASE(regions_use_a_page_size_that_the_device_has),
	{}
};

static struct kunit_suite suite = { .name = "runs", .test_cases = cases };

kunit_test_suite(suite);
