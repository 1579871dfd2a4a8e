// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Runs GoogleTest cases over the fake kernel, and fails any that leaks. */
#include <kunit/test.hpp>

#include <tests/fakes/kernel.hpp>

void rdmaxx_test_expect_broken()
{
	EXPECT_FALSE(kernel.broken_expected);
	kernel.broken_expected = true;
}

class LeakCheck : public testing::EmptyTestEventListener {
	void OnTestEnd(const testing::TestInfo &) override
	{
		EXPECT_EQ(kernel.held, 0);
		EXPECT_FALSE(kernel.broken_expected);
		kernel = {};
	}
};

int main(int argc, char **argv)
{
	testing::InitGoogleTest(&argc, argv);
	testing::UnitTest::GetInstance()->listeners().Append(new LeakCheck);
	return RUN_ALL_TESTS();
}
