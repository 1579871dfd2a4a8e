/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* For tests in a guest: each must leave no entry, mapping or pin behind. */
#pragma once

#include <gtest/gtest.h>

#include "file.hpp"

namespace hfi1
{

class OnModel : public testing::Test {
protected:
	/* Pins, mappings and the process's charge all agree with @pages. */
	void expect_held(size_t entries, long pages) const
	{
		const model_census census = wire.census();

		EXPECT_EQ(census.valid_entries, entries);
		EXPECT_EQ(census.mapped_pages - before_.mapped_pages,
			  behind_iommu() ? pages : 0);
		EXPECT_EQ(census.violations, before_.violations);
		EXPECT_EQ(pins() - pins_before_, pages);
		EXPECT_EQ(proc_number("/proc/self/status", "VmPin:"),
			  4 * pages);
	}

	/* The TIDs cover the start of @buffer, and nothing else of it. */
	void expect_receives(const File &file, const Registration &held,
			     const Buffer &buffer)
	{
		EXPECT_EQ(wire.send_pattern(file.context, held.tids, ++seed_),
			  held.length);
		EXPECT_TRUE(
			has_pattern(buffer.bytes.first(held.length), seed_));
	}

	void TearDown() override
	{
		expect_held(0, 0);
	}

	const Wire wire;

private:
	const model_census before_ = wire.census();
	const long pins_before_ = pins();
	uint64_t seed_ = 0;
};

} // namespace hfi1
