// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The helpers that own things. */
#include <rdmaxx/lock.hpp>
#include <rdmaxx/pool.hpp>

#include "test.hpp"

using namespace rdmaxx;

namespace
{

int alive;

struct Item : Immovable {
	explicit Item(u32 number = 0) : id(number)
	{
		alive++;
	}

	~Item()
	{
		alive--;
	}

	u32 id;
	Item *next = nullptr;
};

Box<Item> item(u32 id)
{
	return make_box<Item>(id).value();
}

} // namespace

TEST(Handle, releases_once_wherever_it_is_moved)
{
	{
		Box<Item> first = item(1);
		Box<Item> second = rdmaxx::move(first);

		EXPECT_EQ(second->id, 1);
		EXPECT_EQ(alive, 1);
		second = item(2);
		EXPECT_EQ(alive, 1);
		first = Box<Item>(second.leak());
		EXPECT_FALSE(second);
		EXPECT_EQ((*first).id, 2);
	}
	EXPECT_EQ(alive, 0);
}

TEST(Array, makes_and_destroys_each_element)
{
	{
		Array<Box<Item>> array = Array<Box<Item>>::make(3).value();

		ASSERT_EQ(array.span().size(), 3);
		for (Box<Item> &box : array.span()) {
			EXPECT_FALSE(box);
			box = item(0);
		}
		EXPECT_EQ(alive, 3);
		array = Array<Box<Item>>::make(1).value();
		EXPECT_EQ(alive, 0);
		*array.span().begin() = item(0);
	}
	EXPECT_EQ(alive, 0);
}

TEST(Array, a_size_that_overflows_is_no_memory)
{
	EXPECT_EQ(Array<u64>::make(~size_t{} / 8 + 2).error(),
		  Error::no_memory);
}

TEST(List, keeps_order_from_both_ends)
{
	Item a, b, c;
	List<Item> list;

	list.push_front(&b);
	list.push_back(&c);
	list.push_front(&a);
	EXPECT_EQ(list.pop_front(), &a);
	EXPECT_EQ(list.pop_front(), &b);
	EXPECT_EQ(list.pop_front(), &c);
	EXPECT_FALSE(list.pop_front());
	list.push_back(&a);
	EXPECT_EQ(list.front(), &a);
}

TEST(BoxList, frees_what_is_left_on_it)
{
	{
		BoxList<Item> list;

		list.push_back(item(1));
		list.push_back(item(2));
		EXPECT_EQ(list.pop_front()->id, 1);
		EXPECT_EQ(alive, 1);
	}
	EXPECT_EQ(alive, 0);
}

TEST(Pool, trims_what_went_unused_less_one_for_each_that_was_used)
{
	BoxList<Item> surplus;
	Pool<Item> pool;

	EXPECT_FALSE(pool.get());
	for (u32 id = 1; id <= 5; id++)
		pool.put(item(id));
	pool.trim(surplus);
	EXPECT_TRUE(surplus.empty());

	for (int round = 0; round < 3; round++) {
		Box<Item> used = pool.get();

		EXPECT_EQ(used->id, 5);
		pool.put(rdmaxx::move(used));
	}
	pool.trim(surplus);
	surplus.clear();
	EXPECT_EQ(alive, 2);
	pool.trim(surplus);
	EXPECT_TRUE(pool.empty());
}

/* Lockdep, or the host's fake lock, objects if the guard does not unlock. */
TEST(Locked, a_guard_unlocks_as_it_goes)
{
	Locked<Item> locked;

	ASSERT_EQ(locked.init(), Error::none);
	locked.lock()->id = 5;
	EXPECT_EQ((*locked.lock()).id, 5);
}

TEST(Pages, several_are_adjacent_and_are_put_singly)
{
	page *pages[3];

	ASSERT_TRUE(rdmaxx_pages_alloc(pages, 3, RDMAXX_ANY_NODE));

	u8 *start = rdmaxx_page_address(pages[0]);

	for (page *each : pages) {
		EXPECT_EQ(rdmaxx_page_address(each), start);
		EXPECT_EQ(rdmaxx_page_of(start + RDMAXX_PAGE_SIZE - 1), each);
		start += RDMAXX_PAGE_SIZE;
		rdmaxx_page_put(each);
	}
}
