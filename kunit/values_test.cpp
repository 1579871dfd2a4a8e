// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The helpers for numbers, errors and views. */
#include <rdmaxx/endian.hpp>

#include "test.hpp"

using namespace rdmaxx;

TEST(Language, take_leaves_a_fresh_value)
{
	u32 value = 7;

	EXPECT_EQ(take(value), 7);
	EXPECT_EQ(value, 0);
}

TEST(Arithmetic, nothing_wraps)
{
	EXPECT_EQ(min(3, 4), 3);
	EXPECT_EQ(max(3, 4), 4);
	EXPECT_FALSE(sum_overflows(~0ULL - 1, 1ULL));
	EXPECT_TRUE(sum_overflows(~0ULL, 1ULL));
	EXPECT_EQ(saturating_add(2, 3), 5);
	EXPECT_EQ(saturating_add(~0U - 1, 2), ~0U);
	EXPECT_EQ(divide_up(0, 4096), 0);
	EXPECT_EQ(divide_up(4096, 4096), 1);
	EXPECT_EQ(divide_up(4097, 4096), 2);
	EXPECT_EQ(divide_up(~0U, 4096), 1U << 20);
	EXPECT_TRUE(fits(4, 4, 8));
	EXPECT_TRUE(fits(8, 0, 8));
	EXPECT_FALSE(fits(5, 4, 8));
	EXPECT_FALSE(fits(9, 0, 8));
	EXPECT_FALSE(fits(4, ~size_t{}, 8));
}

TEST(Arithmetic, an_index_outside_becomes_zero)
{
	EXPECT_EQ(confine_index(3, 4), 3);
	EXPECT_EQ(confine_index(4, 4), 0);
	EXPECT_EQ(confine_index(1, 0), 0);
	EXPECT_EQ(confine_index(~size_t{}, 4), 0);
}

TEST(Errors, each_has_an_errno_and_words)
{
	EXPECT_EQ(to_errno(Error::none), 0);
	EXPECT_EQ(to_errno(Error::no_memory), -12);
	EXPECT_EQ(to_errno(Error::chunk_too_small), -7);
	EXPECT_EQ(to_errno(Error::dma_map), -5);
	EXPECT_EQ(__builtin_memcmp(describe(Error::no_memory), "out of memory",
				   14),
		  0);
}

static Result<u32> add_one(Result<u32> input, bool &reached)
{
	const u32 value = TRY(input);

	reached = true;
	return value + 1;
}

TEST(Result, try_passes_a_value_on_and_returns_an_error)
{
	bool reached = false;

	EXPECT_EQ(add_one(Error::closed, reached).error(), Error::closed);
	EXPECT_FALSE(reached);
	EXPECT_EQ(add_one(1U, reached).value(), 2);
	EXPECT_TRUE(reached);
}

TEST(Result, success_is_refused_as_an_error)
{
	rdmaxx_test_expect_broken();
	EXPECT_EQ(Result<u32>(Error::none).error(), Error::bug);
}

TEST(Span, stays_within_its_ends)
{
	u8 array[] = { 1, 2, 3, 4 };
	const Bytes bytes(array);

	EXPECT_EQ(bytes.slice(1, 3).value().data(), array + 1);
	EXPECT_EQ(bytes.slice(4, 0).error(), Error::none);
	EXPECT_EQ(bytes.at(3).value(), array + 3);
	rdmaxx_test_expect_broken();
	EXPECT_EQ(bytes.slice(2, 3).error(), Error::bug);
	rdmaxx_test_expect_broken();
	EXPECT_EQ(bytes.at(4).error(), Error::bug);
}

TEST(Span, contains_only_what_is_wholly_within_it)
{
	u32 array[6] = {};
	const Span<u32> middle(array + 1, 4);

	EXPECT_TRUE(middle.contains(middle));
	EXPECT_TRUE(middle.contains({ array + 4, 1 }));
	EXPECT_FALSE(middle.contains({ array, 2 }));
	EXPECT_FALSE(middle.contains({ array + 4, 2 }));
	EXPECT_FALSE(middle.contains({ array + 5, 1 }));
	EXPECT_FALSE(Span<u32>().contains(middle));
}

TEST(Span, taking_too_much_takes_nothing)
{
	const u8 array[] = { 1, 2, 3, 4 };
	ConstBytes bytes(array);

	EXPECT_EQ(bytes.take_front(5).error(), Error::truncated);
	EXPECT_EQ(bytes.take_front(3).value().size(), 3);
	EXPECT_EQ(*bytes.begin(), 4);
	EXPECT_EQ(bytes.take_front(1).error(), Error::none);
	EXPECT_TRUE(bytes.empty());
}

TEST(SmallVector, refuses_one_too_many)
{
	SmallVector<u32, 2> vector;

	EXPECT_TRUE(vector.push(5));
	EXPECT_TRUE(vector.push(6));
	EXPECT_FALSE(vector.push(7));
	EXPECT_EQ(*vector.span().at(1).value(), 6);
	vector.clear();
	EXPECT_EQ(vector.size(), 0);
}

TEST(Endian, the_high_byte_goes_first_at_any_alignment)
{
	const u8 want[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 };
	u8 array[14] = {};
	Bytes out(array + 1, 13);
	ConstBytes in = out;

	EXPECT_EQ(encode(out, Be32(0x01020304)), Error::none);
	EXPECT_EQ(encode(out, Be64(0x05060708090a0b0c)), Error::none);
	EXPECT_EQ(encode(out, Be32(1)), Error::truncated);
	EXPECT_EQ(__builtin_memcmp(array + 1, want, sizeof(want)), 0);

	EXPECT_EQ(decode<Be32>(in).value().get(), 0x01020304);
	EXPECT_EQ(decode<Be64>(in).value().get(), 0x05060708090a0b0c);
	EXPECT_EQ(decode<Be32>(in).error(), Error::truncated);
}
