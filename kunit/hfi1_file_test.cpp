// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The expected-receive engine, through its boundary. */
#include "hfi1_fake.hpp"

using namespace exp_rcv;

namespace
{

class Random {
public:
	explicit Random(u64 seed) : state_(seed)
	{
	}

	u32 below(u32 limit)
	{
		state_ = state_ * 6364136223846793005 + 1442695040888963407;
		return (state_ >> 33) % limit;
	}

private:
	u64 state_;
};

/* Runs of frames, long and short, up and down, with a rare hole. */
void lay_out(Fake &fake, Random &random)
{
	const u32 break_odds = 2U << random.below(10);
	u32 frame = 1 << 20;

	for (Fake::Page &page : fake.pages) {
		frame += random.below(break_odds) ? 1 : random.below(9) * 2 - 8;
		page.frame = random.below(2000) ? frame : 0;
	}
}

u32 pages_before_hole(const Fake &fake, u32 first, u32 count)
{
	u32 mapped = 0;

	while (mapped < count && fake.pages[first + mapped].frame)
		mapped++;
	return mapped;
}

u32 read_invalid(File *file, u32 at)
{
	u32 count = 0;

	EXPECT_EQ(exp_rcv_read_invalid(file, Fake::good_tidlist + at, &count),
		  0);
	return count;
}

/* One request of any shape. Returns how many entries it leaves taken. */
u32 register_anything(Fake &fake, Random &random, File *file, u32 room)
{
	const u32 count = 1 + random.below(1U << random.below(11));
	const u32 first = random.below(Fake::max_pages - count);
	const u32 reachable = pages_before_hole(fake, first, count);
	const u32 pins = fake.pins, errors = fake.noted.errors;
	const int error = fake.update(file, first, count);

	EXPECT_EQ(fake.noted.errors - errors, error != 0);
	EXPECT_EQ(error, !reachable ? RDMAXX_EFAULT :
			 !room	    ? RDMAXX_ENOSPC :
				      0);
	if (error)
		return 0;

	const u32 entries = fake.done.count,
		  pages = fake.done.length / page_size;

	EXPECT_TRUE(fake.covers(0, entries, first, pages));
	EXPECT_TRUE(entries <= room && pages <= reachable);
	EXPECT_TRUE(entries == room || pages == reachable);
	EXPECT_EQ(fake.pins - pins, pages);
	EXPECT_EQ(fake.charged, fake.pins);
	EXPECT_EQ(fake.noted.pages, fake.pins);
	EXPECT_EQ(fake.noted.partial, pages < count);

	const u32 freed = random.below(entries + 1);

	EXPECT_EQ(fake.free(file, random.below(entries - freed + 1), freed), 0);
	return entries - freed;
}

} // namespace

TEST(ExpRcv, entries_cover_exactly_the_registered_prefix_of_any_buffer)
{
	for (u64 seed = 1; seed <= 60; seed++) {
		Random random(seed);
		const u32 quota = 1 + random.below(200);
		WITH_FAKE(fake, 1024, seed % 3 == 0, 1 + random.below(1024));
		File *file = fake->add_file(quota);
		u32 held = 0;

		lay_out(*fake, random);
		for (u32 step = 0; step < 8; step++) {
			held += register_anything(*fake, random, file,
						  quota - held);
			EXPECT_EQ(fake->valid_entries(), held);
			EXPECT_EQ(fake->noted.entries, held);
		}
	}
}

TEST(ExpRcv, takes_as_few_entries_as_the_layout_allows)
{
	static const struct {
		const char *name;
		u32 run, pages, longest;
		bool iommu;
		u32 entries;
	} rows[] = {
		{ "scattered", 1, 64, 512, false, 64 },
		{ "runs of three", 3, 9, 512, false, 6 },
		{ "one long run", 2000, 1027, 512, false, 4 },
		{ "a short mapping limit", 2000, 512, 100, false, 8 },
		{ "scattered, IOMMU", 1, 512, 512, true, 1 },
		{ "scattered and odd, IOMMU", 1, 1023, 4096, true, 10 },
		{ "64 KiB segments, IOMMU", 1, 512, 16, true, 32 },
	};

	for (const auto &row : rows) {
		ROW(row.name);
		WITH_FAKE(fake, 2048, row.iommu, row.longest);

		fake->lay_out(row.run);
		ASSERT_EQ(fake->update(fake->file, 0, row.pages), 0);
		EXPECT_EQ(fake->done.count, row.entries);
		EXPECT_TRUE(fake->covers(0, row.entries, 0, row.pages));
	}
}

TEST(ExpRcv, whole_groups_go_first_and_leftovers_fill_the_gaps)
{
	WITH_FAKE(fake, 24);

	ASSERT_EQ(fake->update(fake->file, 0, 3), 0);
	EXPECT_TRUE(fake->wrote("EEEf|ffff|"));
	ASSERT_EQ(fake->update(fake->file, 3, 10), 0);
	EXPECT_TRUE(fake->wrote("EEEE|EEEE|fffE|Efff|"));
	ASSERT_EQ(fake->update(fake->add_file(24), 13, 20), 0);
	EXPECT_TRUE(fake->wrote("EEEE|EEEE|ffff|fEEE|"));
	EXPECT_EQ(fake->done.length, 11 * page_size);
	EXPECT_EQ(fake->update(fake->file, 0, 1), RDMAXX_ENOSPC);
	EXPECT_EQ(fake->pins, 24);
}

TEST(ExpRcv, a_freed_group_is_the_last_to_be_used_again)
{
	WITH_FAKE(fake, 24);

	for (u32 turn = 0; turn < 7; turn++) {
		ASSERT_EQ(fake->update(fake->file, 0, 1), 0);
		EXPECT_EQ(fake->user_tids[0] >> 22, turn % 3 * 4);
		ASSERT_EQ(fake->free(fake->file, 0, 1), 0);
	}
}

TEST(ExpRcv, a_batch_is_cleared_with_one_flush)
{
	WITH_FAKE(fake, 16);

	ASSERT_EQ(fake->update(fake->file, 0, 12), 0);
	fake->logged = 0;
	ASSERT_EQ(fake->free(fake->file, 2, 7), 0);
	EXPECT_TRUE(fake->wrote("CC|CCCC|C|!"));
}

TEST(ExpRcv, a_bad_tid_anywhere_frees_none)
{
	static const struct {
		const char *name;
		u32 tid;
		int error;
	} rows[] = {
		{ "neither half", 0x00000001, RDMAXX_EINVAL },
		{ "both halves", 0x00300001, RDMAXX_EINVAL },
		{ "past the context", 0x02100001, RDMAXX_EINVAL },
		{ "unused", 0x01e00001, RDMAXX_EBADF },
		{ "twice", 0x00100001, RDMAXX_EBADF },
		{ "another file's", 0x00600001, RDMAXX_EBADF },
	};
	WITH_FAKE(fake, 16);

	ASSERT_EQ(fake->update(fake->file, 0, 3), 0);
	ASSERT_EQ(fake->update(fake->add_file(16), 0, 1, 3), 0);
	ASSERT_EQ(fake->user_tids[3], 0x00600001);
	for (const auto &row : rows) {
		ROW(row.name);
		fake->user_tids[2] = row.tid;
		EXPECT_EQ(fake->free(fake->file, 0, 3), row.error);
		EXPECT_EQ(fake->valid_entries(), 4);
	}
	EXPECT_EQ(fake->free(fake->file, 0, 4), RDMAXX_EINVAL);
	EXPECT_EQ(fake->free(fake->file, 0, 2), 0);
}

TEST(ExpRcv, both_limits_on_pins_count_what_is_held_now)
{
	WITH_FAKE(fake, 16);

	fake->allowed = 6;
	fake->lockable = 8;
	EXPECT_EQ(fake->update(fake->file, 0, 4), 0);
	EXPECT_EQ(fake->update(fake->file, 4, 3), RDMAXX_ENOMEM);
	EXPECT_EQ(fake->update(fake->add_file(16), 4, 5), RDMAXX_ENOMEM);
	fake->unmap(0, 1);
	EXPECT_EQ(fake->update(fake->file, 4, 3), 0);
}

TEST(ExpRcv, a_stale_entry_is_reported_once_and_held_until_freed)
{
	WITH_FAKE(fake, 8);

	ASSERT_EQ(fake->update(fake->file, 0, 8), 0);
	fake->unmap(2, 3);
	fake->unmap(3, 1);
	EXPECT_TRUE(fake->event);
	EXPECT_EQ(fake->pins, 5);
	EXPECT_EQ(fake->update(fake->file, 0, 1), RDMAXX_ENOSPC);
	EXPECT_EQ(fake->free(fake->file, 3, 1), 0);

	ASSERT_EQ(read_invalid(fake->file, 8), 2);
	EXPECT_EQ(fake->user_tids[8], fake->user_tids[2]);
	EXPECT_EQ(fake->user_tids[9], fake->user_tids[4]);
	EXPECT_FALSE(fake->event);
	EXPECT_EQ(read_invalid(fake->file, 10), 0);
	EXPECT_EQ(fake->free(fake->file, 8, 2), 0);
}

TEST(ExpRcv, a_remapped_entry_is_reported_once_and_stays_live)
{
	WITH_FAKE(fake, 8);

	ASSERT_EQ(fake->update(fake->file, 0, 3), 0);
	fake->remap(1);
	EXPECT_TRUE(fake->event);
	ASSERT_EQ(read_invalid(fake->file, 8), 1);
	EXPECT_EQ(fake->user_tids[8], fake->user_tids[1]);
	EXPECT_FALSE(fake->event);
	EXPECT_TRUE(fake->covers(0, 3, 0, 3));

	fake->remap(1);
	EXPECT_EQ(read_invalid(fake->file, 9), 0);
	fake->unmap(0, 3);
	EXPECT_EQ(fake->pins, 0);
	EXPECT_EQ(read_invalid(fake->file, 9), 2);
}

TEST(ExpRcv, a_remap_during_a_read_keeps_its_event)
{
	WITH_FAKE(fake, 8);

	ASSERT_EQ(fake->update(fake->file, 0, 1), 0);
	fake->remap_while_reading = true;
	EXPECT_EQ(read_invalid(fake->file, 8), 0);
	EXPECT_TRUE(fake->event);
	EXPECT_EQ(read_invalid(fake->file, 8), 1);
}

TEST(ExpRcv, an_unmap_during_the_call_wins)
{
	WITH_FAKE(fake, 8, true);

	fake->unmap_while_pinning = true;
	EXPECT_EQ(fake->update(fake->file, 0, 6), RDMAXX_EBUSY);
	EXPECT_TRUE(fake->wrote(""));
	EXPECT_EQ(fake->pins + fake->scatters, 0);
}

TEST(ExpRcv, another_process_may_free_only_what_an_exit_left)
{
	WITH_FAKE(fake, 8);
	mm_struct *const parent = fake->mm;
	auto *const child = reinterpret_cast<mm_struct *>(fake.get());

	ASSERT_EQ(fake->update(fake->file, 0, 2), 0);
	fake->mm = child;
	EXPECT_EQ(fake->free(fake->file, 0, 2), RDMAXX_EBADF);
	ASSERT_EQ(fake->update(fake->file, 0, 1, 2), 0);
	fake->mm = parent;
	fake->exit();
	EXPECT_EQ(fake->valid_entries(), 1);
	fake->mm = child;
	EXPECT_EQ(fake->free(fake->file, 0, 3), 0);
}

TEST(ExpRcv, each_step_can_fail_and_leave_a_prefix_or_nothing)
{
	for (u32 iommu = 0; iommu < 2; iommu++) {
		WITH_FAKE(fake, 64, iommu, 2);
		u32 nth = 0, partial = 0;

		do {
			fake->fail_in = ++nth;

			const int error = fake->update(fake->file, 0, 21);
			const u32 entries = error ? 0 : fake->done.count;
			const u32 pages = error ? 0 :
						  fake->done.length / page_size;
			const u32 left = take(fake->fail_in);

			EXPECT_EQ(pages == 21, left != 0);
			EXPECT_TRUE(fake->covers(0, entries, 0, pages));
			EXPECT_EQ(fake->valid_entries(), entries);
			EXPECT_EQ(fake->pins, pages);
			EXPECT_EQ(fake->free(fake->file, 0, entries), 0);
			EXPECT_EQ(fake->mapped | fake->charged | fake->scatters,
				  0);
			partial += pages && pages < 21;
			fake->fail_in = left;
		} while (!fake->fail_in);
		EXPECT_EQ(nth, 26);
		EXPECT_EQ(partial, iommu ? 3 : 13);
	}
}

TEST(ExpRcv, a_context_must_be_whole_groups_that_a_tid_can_name)
{
	static const exp_rcv_geometry rows[] = { { 4, 8, 1, 64, false },
						 { 8, 12, 1, 64, false },
						 { 8, 2056, 1, 64, false },
						 { 8, 8, 0, 64, false } };
	const auto fake = make_box<Fake>().value();
	Context *context = nullptr;

	ASSERT_TRUE(fake);
	for (const exp_rcv_geometry &row : rows)
		EXPECT_EQ(exp_rcv_context_create(nullptr, &row, &context),
			  -RDMAXX_EINVAL);
	EXPECT_EQ(fake->noted.errors, 4);
}

TEST(ExpRcv, refuses_a_buffer_of_the_wrong_shape_before_pinning)
{
	const struct {
		u64 address;
		u32 length;
		int error;
	} cases[] = {
		{ Fake::address + 1, page_size, RDMAXX_EINVAL },
		{ Fake::address, 0, RDMAXX_EINVAL },
		{ Fake::address, 65 * page_size, RDMAXX_EINVAL },
		{ -u64{ page_size }, 2 * page_size, RDMAXX_EOVERFLOW },
	};
	WITH_FAKE(fake, 64);

	fake->lay_out(1);
	for (const auto &c : cases) {
		exp_rcv_request request = { c.address, Fake::good_tidlist, 0,
					    c.length };

		EXPECT_EQ(exp_rcv_update(fake->file, &request), -c.error);
		EXPECT_EQ(fake->pins, 0);
		EXPECT_EQ(fake->valid_entries(), 0);
	}
}
