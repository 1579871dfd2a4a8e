// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* program_rcvarray(), called as File::update() calls it. */
#include "hfi1_fake.hpp"

using namespace exp_rcv;

namespace
{

/* A pinned buffer, cut into sets, with the context locked. */
class Call : Immovable {
public:
	Call(Fake &fake, u32 pages)
		: fake_(fake),
		  watch_(make_box<Watch>(fake.file, Fake::address).value())
	{
		exp_rcv_notifier *notifier = nullptr;

		EXPECT_EQ(scratch_.init(Fake::max_pages), Error::none);
		EXPECT_EQ(exp_rcv_notifier_add(watch_.get(), Fake::address,
					       u64{ pages } * page_size,
					       &notifier),
			  0);
		watch_->notifier.reset(notifier);
		buffer_.reset(new (rdmaxx_alloc(sizeof(tid_user_buf)))
				      tid_user_buf(*watch_, scratch_));
		EXPECT_EQ(buffer_->pin(pages), Error::none);
		EXPECT_EQ(buffer_->find_sets(fake.context->geometry, pages),
			  Error::none);
		fake.logged = 0;
	}

	~Call()
	{
		exp_rcv_note_programmed(nullptr, Fake::address, watch_->entries,
					buffer_->programmed, false);
		buffer_.reset();
		if (watch_->entries)
			(void)watch_.leak();
	}

	int program(u32 group, u16 count)
	{
		const Context::Guard guard(*fake_.context);

		return program_rcvarray(fake_.file, buffer_.get(),
					fake_.context->group(group), count,
					fake_.user_tids, &tididx, &mapped);
	}

	static constexpr u32 untouched = 12345;

	u32 tididx = 0, mapped = untouched;

private:
	Fake &fake_;
	Scratch scratch_;
	Box<Watch> watch_;
	Box<tid_user_buf> buffer_;
};

} // namespace

TEST(ProgramRcvarray, a_whole_group_has_no_filler_and_two_fences)
{
	WITH_FAKE(fake, 32);
	Call call(*fake, 16);

	EXPECT_EQ(call.program(2, 8), 8);
	EXPECT_TRUE(fake->wrote("EEEE|EEEE|"));
	EXPECT_EQ(call.mapped, 8);
	EXPECT_EQ(fake->user_tids[0], 0x02100001);
	EXPECT_EQ(fake->user_tids[7], 0x02e00001);

	EXPECT_EQ(call.program(0, 8), 8);
	EXPECT_EQ(call.tididx, 16);
	EXPECT_EQ(call.mapped, 8);
	EXPECT_TRUE(fake->covers(0, 16, 0, 16));
}

TEST(ProgramRcvarray, the_rest_of_a_group_gets_fillers)
{
	static const char *const writes[] = { "ffff|ffff|", "Efff|ffff|",
					      "EEff|ffff|", "EEEf|ffff|",
					      "EEEE|ffff|", "EEEE|Efff|",
					      "EEEE|EEff|", "EEEE|EEEf|" };

	for (u16 count = 0; count < 8; count++) {
		ROW(writes[count]);
		WITH_FAKE(fake, 8);
		Call call(*fake, 8);

		EXPECT_EQ(call.program(0, count), count);
		EXPECT_EQ(call.mapped, count);
		EXPECT_TRUE(fake->wrote(writes[count]));
	}
}

TEST(ProgramRcvarray, a_partly_used_group_is_filled_around_its_entries)
{
	WITH_FAKE(fake, 8);

	ASSERT_EQ(fake->update(fake->file, 100, 8, 100), 0);
	ASSERT_EQ(fake->free(fake->file, 101, 1), 0);
	ASSERT_EQ(fake->free(fake->file, 104, 1), 0);
	ASSERT_EQ(fake->free(fake->file, 106, 2), 0);

	Call call(*fake, 8);

	EXPECT_EQ(call.program(0, 3), 3);
	EXPECT_TRUE(fake->wrote("fEff|EfEf|"));
	EXPECT_EQ(call.program(0, 5), 1);
	EXPECT_TRUE(fake->wrote("ffff|fffE|"));
	EXPECT_EQ(call.program(0, 4), 0);
	EXPECT_TRUE(fake->wrote("ffff|ffff|"));
	EXPECT_TRUE(fake->covers(0, call.tididx, 0, 4));
	EXPECT_TRUE(fake->covers(102, 2, 102, 2));
}

TEST(ProgramRcvarray, stops_at_the_last_set)
{
	WITH_FAKE(fake, 8);
	Call call(*fake, 3);

	EXPECT_EQ(call.program(0, 8), 3);
	EXPECT_EQ(call.program(0, 5), 0);
}

TEST(ProgramRcvarray, encodes_every_entry_size)
{
	for (u32 code = 1; code <= 10; code++) {
		const u32 pages = 1U << (code - 1);
		WITH_FAKE(fake, 8);

		fake->lay_out(512);
		fake->next_iova = 0xfedc'ba98'7000;

		Call call(*fake, pages);

		EXPECT_EQ(call.program(0, 8), 1);
		EXPECT_EQ(call.mapped, pages);
		EXPECT_EQ(fake->user_tids[0], 0x00100000 + pages);
		EXPECT_EQ(fake->slots[Fake::base].stored,
			  0x8000'000f'edcb'a987 + code * 0x10'0000'0000ULL);
	}
}

TEST(ProgramRcvarray, refuses_more_than_a_group)
{
	WITH_FAKE(fake, 16);
	Call call(*fake, 16);

	EXPECT_EQ(call.program(0, 9), -22);
	EXPECT_TRUE(fake->wrote(""));
	EXPECT_EQ(call.tididx, 0);
	EXPECT_EQ(call.mapped, Call::untouched);
}

TEST(ProgramRcvarray, a_failed_mapping_changes_nothing)
{
	static const int errors[] = { -12 /* ENOMEM */, -14 /* EFAULT */ };

	for (const int error : errors) {
		for (u32 nth = 1; nth <= 8; nth++) {
			WITH_FAKE(fake, 8);
			Call call(*fake, 8);

			fake->map_error = error;
			fake->fail_in = nth;
			EXPECT_EQ(call.program(0, 8), error);
			EXPECT_TRUE(fake->wrote(""));
			EXPECT_EQ(fake->mapped + call.tididx, 0);
			EXPECT_EQ(call.mapped, Call::untouched);
			EXPECT_EQ(call.program(0, 8), 8);
		}
	}
}

TEST(ProgramRcvarray, refuses_an_address_that_an_entry_cannot_hold)
{
	WITH_FAKE(fake, 8);
	Call call(*fake, 2);

	fake->next_iova = (1ULL << 48) - page_size;
	EXPECT_EQ(call.program(0, 2), -14);
	fake->next_iova = 0x10800;
	EXPECT_EQ(call.program(0, 1), -14);
	EXPECT_EQ(fake->mapped, 0);
	fake->next_iova = (1ULL << 48) - page_size;
	EXPECT_EQ(call.program(0, 1), 1);
}
