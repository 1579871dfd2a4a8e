// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The model judges the engine, so it must be shown to catch what it should. */
#include <gtest/gtest.h>

#include <cstring>

#include "chip.hpp"

using namespace model;

namespace
{

constexpr uint64_t entry_9 = MODEL_RCV_ARRAY + 9 * 8;
constexpr uint64_t two_pages_at_frame_8 = 0x8000'0020'0000'0008;

class Model : public testing::Test {
protected:
	Model()
	{
		bus.regions = { { 0, 16 * frame_size, ram.data() } };
	}

	/* Sends eight bytes to entry 9. Returns the frames that they touched. */
	uint32_t send(uint32_t offset, uint32_t tid = 0x00200002)
	{
		packet = { MODEL_DELIVER,
			   8,
			   8,
			   tid,
			   offset,
			   8,
			   0,
			   0,
			   {},
			   {},
			   { 1, 2, 3, 4, 5, 6, 7, 8 } };
		chip.receive(packet);
		return packet.frames;
	}

	model_census census()
	{
		packet.operation = MODEL_CENSUS;
		chip.receive(packet);
		return packet.census;
	}

	void put(uint64_t frame, uint64_t index, uint64_t word)
	{
		std::memcpy(&ram[frame * frame_size + 8 * index], &word, 8);
	}

	std::vector<uint8_t> ram = std::vector<uint8_t>(16 * frame_size);
	Bus bus;
	Chip chip{ bus };
	model_packet packet{};
};

} // namespace

TEST_F(Model, delivers_only_within_a_valid_entry)
{
	EXPECT_EQ(send(0), 0);
	chip.write(entry_9, 8, two_pages_at_frame_8);
	chip.write(entry_9, 8, 0); /* a filler */
	EXPECT_EQ(send(4092), 2);
	EXPECT_EQ(ram[9 * frame_size], 5);
	EXPECT_EQ(send(8184), 1);
	EXPECT_EQ(send(8185), 0);
	EXPECT_EQ(send(0, 0x00100002), 0);
	EXPECT_EQ(send(0, 0x00300002), 0);
	EXPECT_EQ(census().valid_entries, 1);
	chip.write(entry_9, 8, 1ULL << 63);
	EXPECT_EQ(send(0), 0);
	EXPECT_EQ(census().violations, 0);
}

TEST_F(Model, joins_the_halves_of_a_store)
{
	chip.write(entry_9, 4, two_pages_at_frame_8 & 0xffffffff);
	chip.write(entry_9 + 4, 4, two_pages_at_frame_8 >> 32);
	EXPECT_EQ(send(0), 1);
	EXPECT_EQ(packet.frame[0], 8);
}

TEST_F(Model, counts_each_kind_of_bad_store)
{
	chip.write(MODEL_RCV_ARRAY - 8, 8, 0);
	chip.write(MODEL_RCV_ARRAY + 8 * MODEL_ENTRIES, 8, 0);
	chip.write(entry_9 + 4, 4, 0);
	chip.write(entry_9, 8, 0x8000'00b0'0000'0008);
	chip.write(entry_9, 8, 0x8000'0110'0000'0008);
	chip.write(entry_9, 8, two_pages_at_frame_8);
	EXPECT_EQ(census().violations, 5);
	chip.write(entry_9, 8, two_pages_at_frame_8);
	EXPECT_EQ(census().violations, 6);
}

TEST_F(Model, an_entry_that_outlives_its_mapping_faults)
{
	bus.root_table = frame_size;
	put(1, 0, 0x2001);
	put(2, 0, 0x3001);
	put(2, 1, 1); /* three levels */
	put(3, 0, 0x4003);
	put(4, 0, 0x5003);
	put(5, 8, 0xc002);
	put(5, 9, 0xd001); /* read-only */
	chip.write(entry_9, 8, two_pages_at_frame_8);

	EXPECT_EQ(send(0), 1);
	EXPECT_EQ(ram[12 * frame_size], 1);
	EXPECT_EQ(census().mapped_pages, 2);
	EXPECT_EQ(send(4096), 0);
	put(5, 8, 0);
	EXPECT_EQ(send(0), 0);
	EXPECT_EQ(census().violations, 2);
}
