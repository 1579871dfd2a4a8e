// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Which of a thread's reply pages nfsd keeps, and which it must replace. */
#include <algorithm>
#include <cstring>

#include <gtest/gtest.h>

#include <svcrdma/engine/connection.hpp>

#include "traffic.hpp"

using namespace client;

namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

page *fresh_page(u8 fill)
{
	page *fresh;

	REQUIRE(rdmaxx_pages_alloc(&fresh, 1, RDMAXX_ANY_NODE));
	std::memset(rdmaxx_page_address(fresh), fill, page_size);
	return fresh;
}

/* An nfsd thread, with its pages as the kernel handles them. */
class ThreadPages : public testing::Test {
protected:
	ThreadPages()
	{
		for (page *&each : pages_)
			each = fresh_page(0);
	}

	~ThreadPages() override
	{
		rdmaxx_pages_put(pages_, 8);
	}

	/* Returns how many allocations it took to save the pages. */
	long receive(Message message)
	{
		const long before = kernel.allocations;

		message.body = rpc_call(1);
		thread_.used = 0;
		call_ = nfsd_.send(message)->call;
		thread_.used = 1;
		return kernel.allocations - before;
	}

	/* As a READ does with a page of the page cache. */
	void splice()
	{
		rdmaxx_page_put(
			std::exchange(pages_[thread_.used++], fresh_page(7)));
	}

	/* The same with a large folio. */
	void splice_folio(u32 count)
	{
		std::vector<page *> folio(count);

		REQUIRE(rdmaxx_pages_alloc(folio.data(), count,
					   RDMAXX_ANY_NODE));
		for (page *each : folio) {
			std::memset(rdmaxx_page_address(each), 7, page_size);
			rdmaxx_page_put(
				std::exchange(pages_[thread_.used++], each));
		}
	}

	void fill()
	{
		std::memset(rdmaxx_page_address(pages_[thread_.used++]), 7,
			    page_size);
	}

	/* Returns how many pages nfsd then allocates. */
	u32 reply(bool deferred = false)
	{
		EXPECT_EQ(send_reply(deferred), 0);
		nfsd_.settle();
		return thread_.used;
	}

	/* The device does nothing yet. Returns an errno. */
	int send_reply(bool deferred = false)
	{
		const u32 length = (thread_.used - 1) * page_size;
		const Data head = counted(rpc_reply(), Data(length));
		u8 *first = rdmaxx_page_address(pages_[0]);
		const xdr_buf xdr = { { { first, 28 },
					{ first + 28, 4 },
					nullptr,
					pages_ + 1,
					0,
					length,
					0,
					0,
					0 } };

		std::copy(head.begin(), head.end(), first);
		std::memset(first + 28, 9, 4);
		nfsd_.mark(call_, 28, length);

		const int status = svcrdma_reply(nfsd_.engine, call_, &xdr,
						 deferred ? nullptr : &thread_);

		for (u32 i = 0; i < thread_.used; i++)
			rdmaxx_page_put(
				std::exchange(pages_[i], fresh_page(0)));
		expect_all_blank();
		return status;
	}

	void expect_all_blank()
	{
		EXPECT_EQ(std::set<page *>(pages_, pages_ + 8).size(), 8);
		for (page *each : pages_) {
			const u8 *bytes = rdmaxx_page_address(each);

			EXPECT_EQ(std::count(bytes, bytes + page_size, 0),
				  page_size);
			EXPECT_FALSE(rdmaxx_page_is_shared(each));
		}
	}

	Chunk chunk(u32 pages)
	{
		return nfsd_.device.expose(Data(size_t{ pages } * page_size));
	}

	FakeNfsd nfsd_;
	page *pages_[8];
	svcrdma_pages &thread_ = nfsd_.thread = { pages_, 8, 0 };
	svcrdma_call *call_ = nullptr;
};

} // namespace

TEST_F(ThreadPages, of_an_inline_reply_are_wiped_and_kept)
{
	receive({});
	EXPECT_EQ(reply(), 0);
}

TEST_F(ThreadPages, that_a_read_replaced_come_back)
{
	const Chunk target = chunk(100);

	receive({ .writes = { target } });
	for (int i = 0; i < 7; i++)
		splice();
	EXPECT_EQ(reply(), 0);
	EXPECT_EQ(nfsd_.device.contents(nfsd_.take_sent()->writes.at(0)),
		  Data(size_t{ 7 } * page_size, 7));
}

TEST_F(ThreadPages, of_one_folio_go_in_one_fragment)
{
	nfsd_.engine->params.write_fragments = 1;
	receive({ .writes = { chunk(7) } });
	splice_folio(6);
	splice();
	EXPECT_EQ(reply(), 0);
	EXPECT_EQ(nfsd_.device.work_requests, 2 + 1);
	EXPECT_EQ(nfsd_.device.contents(nfsd_.take_sent()->writes.at(0)),
		  Data(size_t{ 7 } * page_size, 7));
}

TEST_F(ThreadPages, of_a_read_last_until_its_send_completes)
{
	receive({ .writes = { chunk(3) } });
	splice();
	fill();
	splice();
	ASSERT_EQ(send_reply(), 0);

	const long in_flight = kernel.held;

	nfsd_.settle();
	EXPECT_EQ(kernel.held, in_flight);
	nfsd_.tick();
	EXPECT_EQ(kernel.held, in_flight - 3);
}

/* The fake kernel aborts if a page is freed while the device has it. */
TEST_F(ThreadPages, of_a_read_outlast_its_writes_at_a_shutdown)
{
	receive({ .writes = { chunk(2) } });
	splice_folio(2);
	ASSERT_EQ(send_reply(), 0);
	svcrdma_shutdown(nfsd_.engine);
	EXPECT_EQ(nfsd_.counters[svcrdma_stat_pooled_bytes], 0);
}

TEST_F(ThreadPages, are_left_to_nfsd_if_the_reply_is_refused)
{
	receive({ .writes = { chunk(1) } });
	splice();
	fill();
	EXPECT_EQ(send_reply(), -E2BIG);
	EXPECT_EQ(thread_.used, 3);
	EXPECT_FALSE(nfsd_.closed);
}

TEST_F(ThreadPages, of_an_empty_read_are_given_back_at_once)
{
	receive({ .writes = { chunk(4) } });
	EXPECT_EQ(send_reply(), 0);
	EXPECT_EQ(thread_.used, 0);
}

TEST_F(ThreadPages, that_held_data_are_never_kept)
{
	receive({ .writes = { chunk(4) } });
	splice();
	fill();
	splice();
	fill();
	EXPECT_EQ(reply(), 2);
}

TEST_F(ThreadPages, that_an_rdma_write_is_reading_are_never_kept)
{
	receive({ .reply = chunk(3) });
	fill();
	splice();
	EXPECT_EQ(reply(), 3);
}

TEST_F(ThreadPages, are_left_to_nfsd_if_the_call_was_deferred)
{
	receive({ .writes = { chunk(2) } });
	splice();
	EXPECT_EQ(reply(true), 2);
}

TEST_F(ThreadPages, are_left_to_nfsd_if_there_is_no_memory_to_save_them)
{
	for (const long n : { 1, 2 }) {
		kernel.fail_call(n, "alloc");
		receive({ .writes = { chunk(2) } });
		ASSERT_TRUE(kernel.failed);
		splice();
		EXPECT_EQ(reply(), 1);
	}
}

TEST_F(ThreadPages, are_saved_without_allocating_once_three_reads_have_been)
{
	for (int round = 0; round < 5; round++) {
		EXPECT_EQ(receive({ .writes = { chunk(2) } }) == 0, round >= 3);
		splice();
		EXPECT_EQ(reply(), 0);
	}
}

TEST_F(ThreadPages, are_left_alone_if_their_counts_make_no_sense)
{
	const struct {
		u32 used, saved;
	} cases[] = { { 0, 0 }, { 9, 0 }, { 2, 8 } };

	for (const auto &c : cases) {
		page *saved[8] = {};

		thread_.used = c.used;
		svcrdma::keep_clean_pages(thread_, { saved, c.saved }, {});
		EXPECT_EQ(thread_.used, c.used);
		expect_all_blank();
	}
}

TEST_F(ThreadPages, are_all_that_is_wiped)
{
	u8 elsewhere[4] = { 9, 9, 9, 9 };
	xdr_buf reply{};

	reply.head = { elsewhere, 4 };
	thread_.used = 1;
	svcrdma::keep_clean_pages(thread_, {}, reply);
	EXPECT_EQ(thread_.used, 0);
	EXPECT_EQ(std::count(elsewhere, elsewhere + 4, 9), 4);
}
