// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* p9rdma's state table, credits and tags. */
#include <p9rdma/link/credits.hpp>
#include <common/client/states.hpp>
#include <p9rdma/link/tags.hpp>

#include "test.hpp"

using namespace p9rdma;
using namespace rdmaxx::client;

namespace
{

/* Returns how many requests got through. */
u32 fill(Credits &credits)
{
	u32 count = 0;

	for (; credits.admits_request(); count++) {
		if (credits.needs_receive())
			credits.receive_posted();
		credits.enter_request();
	}
	return count;
}

void flush(Credits &credits)
{
	if (credits.needs_receive())
		credits.receive_posted();
	credits.enter_flush();
}

} // namespace

TEST(P9States, move_on_these_pairs_and_on_no_other)
{
	const struct {
		State from;
		Event event;
		State to;
	} moves[] = {
		{ State::init, Event::addr_resolved, State::addr_resolved },
		{ State::addr_resolved, Event::route_resolved,
		  State::route_resolved },
		{ State::route_resolved, Event::established, State::connected },
		{ State::init, Event::failed, State::flushing },
		{ State::addr_resolved, Event::failed, State::flushing },
		{ State::route_resolved, Event::failed, State::flushing },
		{ State::connected, Event::failed, State::flushing },
		{ State::flushing, Event::stopped, State::closing },
		{ State::closing, Event::released, State::closed },
	};

	EXPECT_EQ(static_cast<u32>(State::closed) + 1, state_count);
	EXPECT_EQ(static_cast<u32>(Event::released) + 1, event_count);
	for (u32 pair = 0; pair < state_count * event_count; pair++) {
		const auto from = static_cast<State>(pair / event_count);
		const auto event = static_cast<Event>(pair % event_count);
		State expected = from;

		for (const auto &move : moves) {
			if (move.from == from && move.event == event)
				expected = move.to;
		}
		EXPECT_EQ(next_state(from, event), expected);
	}
}

TEST(P9Credits, close_at_the_lesser_of_the_window_and_the_credits)
{
	const struct {
		const char *name;
		u32 window, credits, admitted;
	} cases[] = {
		{ "a small window", 3, 34, 3 },
		{ "one at a time", 1, 34, 1 },
		{ "defaults", 32, 34, 32 },
		{ "a plain 9P server", 32, 32, 30 },
		{ "fewest credits", 32, Credits::min_credits, 1 },
	};

	for (const auto &c : cases) {
		ROW(c.name);
		Credits credits;

		credits.open(c.window, c.credits);
		EXPECT_EQ(fill(credits), c.admitted);
		EXPECT_TRUE(credits.admits_flush());
		credits.leave_request(true);
		EXPECT_EQ(fill(credits), 1);
	}
}

TEST(P9Credits, count_flushes_against_the_credits)
{
	Credits credits;

	credits.open(8, 6);
	ASSERT_EQ(fill(credits), 4);
	flush(credits);
	flush(credits);
	EXPECT_FALSE(credits.admits_flush());
	credits.leave_flush();
	credits.leave_request(false);
	EXPECT_TRUE(credits.admits_flush());
	EXPECT_FALSE(credits.admits_request());
	credits.leave_flush();
	EXPECT_TRUE(credits.admits_request());
}

TEST(P9Credits, use_up_surplus_receives_before_posting_more)
{
	Credits credits;

	credits.open(3, 34);
	fill(credits);
	EXPECT_EQ(credits.excess_rc(), 0);
	credits.leave_request(true);
	EXPECT_TRUE(credits.needs_receive());
	credits.leave_request(false);
	credits.leave_request(false);
	EXPECT_EQ(credits.excess_rc(), 2);
	credits.enter_request();
	EXPECT_FALSE(credits.needs_receive());
	credits.enter_flush();
	EXPECT_TRUE(credits.needs_receive());
}

TEST(P9Tags, go_round_without_a_taken_one_or_no_tag)
{
	Tags<int> tags;
	int stuck, passing;
	u32 clashes = 0, soon_reused = 0;

	ASSERT_EQ(tags.init(2), Error::none);

	const u16 kept = tags.take(&stuck);
	u16 last = kept;

	for (u32 i = 0; i < 100000; i++) {
		const u16 tag = tags.take(&passing);

		clashes += tag == kept || tag == no_tag ||
			   tags.find(tag) != &passing;
		soon_reused += i && tags.find(last);
		tags.put(last = tag);
	}
	EXPECT_EQ(clashes, 0);
	EXPECT_EQ(soon_reused, 0);
	EXPECT_TRUE(tags.find(kept) == &stuck);
	EXPECT_FALSE(tags.find(kept + 4));
}
