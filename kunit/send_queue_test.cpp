// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <rdmaxx/send_queue.hpp>

#include "test.hpp"

using namespace rdmaxx;

namespace
{

struct Entry : SendQueueEntry {
	Entry *next = nullptr;
};

using Queue = SendQueue<Entry>;

Entry *submit(Queue &queue, SendQueueEntry kind)
{
	BoxList<Entry> list;

	list.push_back(make_box<Entry>().value());

	Entry *entry = list.front();

	static_cast<SendQueueEntry &>(*entry) = kind;
	queue.submit(list);
	return entry;
}

u32 retire(Queue &queue, const Entry *entry)
{
	BoxList<Entry> done;
	u32 slots = 0;

	EXPECT_EQ(queue.retire(*entry, done), Error::none);
	while (const Box<Entry> each = done.pop_front())
		slots += each->slots;
	return slots;
}

} // namespace

TEST(SendQueue, one_completion_frees_the_silent_entries_before_it)
{
	Queue queue;
	Entry *entry = nullptr;

	queue.set_depth(128);
	for (u32 n = 1; n <= 16; n++) {
		entry = submit(queue, {});
		ASSERT_EQ(queue.admit(), entry);
		EXPECT_EQ(entry->signalled, n == 16);
	}
	EXPECT_EQ(retire(queue, entry), 16);
}

TEST(SendQueue, a_send_does_not_vouch_for_an_earlier_read)
{
	Queue queue;

	queue.set_depth(128);

	Entry *read = submit(queue, { 2, true, true });
	Entry *send = submit(queue, { 1, false, true });

	ASSERT_EQ(queue.admit(), read);
	ASSERT_EQ(queue.admit(), send);
	EXPECT_EQ(retire(queue, send), 1);
	EXPECT_EQ(retire(queue, read), 2);
}

TEST(SendQueue, a_completion_for_nothing_posted_is_a_bug)
{
	BoxList<Entry> done;
	Queue queue;

	rdmaxx_test_expect_broken();
	EXPECT_EQ(queue.retire(Entry{}, done), Error::bug);
}

/* Only entries that the queue chose to signal ever complete. */
TEST(SendQueue, never_overfills_and_never_stalls)
{
	u32 seed = 1;

	for (u32 depth = Queue::min_depth; depth <= 70; depth++) {
		Entry *signalled[70];
		u32 admitted = 0, completed = 0, used = 0;
		Queue queue;

		queue.set_depth(depth);
		for (u32 n = 0; n < 100; n++) {
			seed = seed * 1103515245 + 12345;

			const bool read = seed >> 16 & 1;
			Entry *entry = submit(
				queue, { 1 + (seed >> 17) % Entry::max_slots,
					 read, false });

			while (!queue.admit()) {
				ASSERT_TRUE(completed < admitted);
				used -= retire(queue,
					       signalled[completed++ % 70]);
			}
			used += entry->slots;
			ASSERT_TRUE(used <= depth);
			if (entry->signalled)
				signalled[admitted++ % 70] = entry;
		}
	}
}
