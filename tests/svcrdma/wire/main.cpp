// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: SERVER=ADDRESS [PORT=N] EXPORT=PATH wire-test [GOOGLETEST-OPTION...]
 * See Documentation/reference/conformance.md.
 */
#include <gtest/gtest.h>

#include "cases.hpp"

namespace
{

class Case : public testing::Test {
public:
	explicit Case(void (*body)()) : body_(body)
	{
	}

	void TestBody() override
	{
		try {
			body_();
		} catch (const client::Skip &reason) {
			GTEST_SKIP() << reason.what();
		}
	}

private:
	void (*body_)();
};

} // namespace

bool client::add_case(const char *group, const char *name, void (*body)(),
		      const char *file, int line)
{
	return testing::RegisterTest(group, name, nullptr, nullptr, file, line,
				     [body] { return new Case(body); });
}

int main(int argc, char **argv)
{
	testing::InitGoogleTest(&argc, argv);
	if (argc > 1 ||
	    !(std::getenv("SERVER") || GTEST_FLAG_GET(list_tests))) {
		std::fputs(
			"usage: SERVER=ADDRESS [PORT=N] EXPORT=PATH wire-test"
			" [--gtest_OPTION...]\n",
			stderr);
		return 2;
	}
	return RUN_ALL_TESTS();
}
