// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <rdmaxx/arming.h>

#include "test.hpp"

namespace
{

constexpr u32 timeout_ms = RDMAXX_INTERRUPT_TIMEOUT_MS;

/* Arms it, polls a completion, and then waits for the interrupt in vain. */
rdmaxx_interrupt lose_one(rdmaxx_arming &arming)
{
	constexpr u32 about_to_wrap_ms = -5;
	const auto check_after = [&](u32 ms) {
		return rdmaxx_check_interrupt(&arming, about_to_wrap_ms + ms);
	};

	rdmaxx_begin_arming(&arming);
	rdmaxx_note_polled(&arming, 1);
	EXPECT_EQ(check_after(0), RDMAXX_INTERRUPT_LATE);
	EXPECT_EQ(check_after(timeout_ms - 1), RDMAXX_INTERRUPT_LATE);
	return check_after(timeout_ms);
}

struct AnswerCase {
	const char *name;
	int answer;
	bool is_armed, polls_again;
};

constexpr AnswerCase answer_cases[] = {
	{ "armed", 0, true, false },
	{ "missed some", 2, false, true },
	{ "failed", -RDMAXX_EIO, false, false },
};

} // namespace

TEST(Arming, counts_on_an_interrupt_only_after_an_answer_of_zero)
{
	for (const AnswerCase &c : answer_cases) {
		rdmaxx_arming arming{};

		ROW(c.name);
		rdmaxx_begin_arming(&arming);
		EXPECT_EQ(rdmaxx_end_arming(&arming, c.answer), !c.polls_again);
		EXPECT_EQ(rdmaxx_is_armed(&arming), c.is_armed);
	}
}

TEST(Arming, keeps_an_interrupt_that_comes_before_the_answer)
{
	rdmaxx_arming arming{};

	rdmaxx_begin_arming(&arming);
	rdmaxx_note_interrupt(&arming);
	EXPECT_TRUE(rdmaxx_end_arming(&arming, 0));
	EXPECT_FALSE(rdmaxx_is_armed(&arming));
}

TEST(Arming, expects_none_for_what_was_polled_before_or_for_nothing)
{
	rdmaxx_arming arming{};

	rdmaxx_note_polled(&arming, 1);
	EXPECT_EQ(rdmaxx_check_interrupt(&arming, 0), RDMAXX_INTERRUPT_NOT_DUE);
	rdmaxx_begin_arming(&arming);
	rdmaxx_note_polled(&arming, 0);
	EXPECT_EQ(rdmaxx_check_interrupt(&arming, 0), RDMAXX_INTERRUPT_NOT_DUE);
}

TEST(Arming, does_not_take_a_late_interrupt_for_a_lost_one)
{
	rdmaxx_arming arming{};

	rdmaxx_begin_arming(&arming);
	rdmaxx_note_polled(&arming, 1);
	EXPECT_EQ(rdmaxx_check_interrupt(&arming, 0), RDMAXX_INTERRUPT_LATE);
	rdmaxx_note_interrupt(&arming);
	EXPECT_EQ(rdmaxx_check_interrupt(&arming, timeout_ms),
		  RDMAXX_INTERRUPT_NOT_DUE);

	rdmaxx_begin_arming(&arming);
	rdmaxx_note_polled(&arming, 1);
	EXPECT_EQ(rdmaxx_check_interrupt(&arming, 2 * timeout_ms),
		  RDMAXX_INTERRUPT_LATE);
}

TEST(Arming, gives_up_only_after_losses_with_no_interrupt_between)
{
	rdmaxx_arming arming{};

	for (int round = 0; round < 2; round++) {
		rdmaxx_note_interrupt(&arming);
		for (int i = 1; i < RDMAXX_MOST_LOST_IN_A_ROW; i++)
			EXPECT_EQ(lose_one(arming), RDMAXX_INTERRUPT_LOST);
		EXPECT_FALSE(rdmaxx_is_armed(&arming));
	}
	EXPECT_EQ(lose_one(arming), RDMAXX_INTERRUPTS_STOPPED);
	EXPECT_EQ(lose_one(arming), RDMAXX_INTERRUPTS_STOPPED);
}
