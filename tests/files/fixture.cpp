// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fixture.hpp"

#include <filesystem>

namespace files
{
namespace
{

string name_of_case()
{
	const testing::TestInfo *info =
		testing::UnitTest::GetInstance()->current_test_info();

	return string(info->test_suite_name()) + '.' + info->name();
}

} // namespace

void Fixture::SetUp()
{
	string made = (settings.top.one / "files-XXXXXX").text;

	must(mkdtemp(made.data()) ? 0 : -1, "mkdtemp " + made);

	const string name = made.substr(made.rfind('/') + 1);

	one = settings.top.one / name;
	two = settings.top.two / name;
	disk = settings.top.disk / name;
	MUST(chmod(one, 0755));
	if (settings.differences.contains(name_of_case()))
		interceptor_.emplace(&results_);
}

void Fixture::TearDown()
{
	std::error_code ignored; /* NFS may still be removing a file by itself */

	if (interceptor_) {
		interceptor_.reset();
		judge_difference(settings.differences.at(name_of_case()));
	}
	std::filesystem::remove_all(disk.text, ignored);
}

void Fixture::judge_difference(const string &expected)
{
	ASSERT_TRUE(results_.size())
		<< "It passed, but should differ with: " << expected;
	for (int i = 0; i < results_.size(); i++) {
		const testing::TestPartResult &result =
			results_.GetTestPartResult(i);

		if (result.skipped())
			GTEST_SKIP() << result.message();
		ASSERT_NE(string(result.message()).find(expected), string::npos)
			<< "It should differ with: " << expected << '\n'
			<< result;
	}
	GTEST_SKIP() << name_of_case() << " differs as expected: " << expected;
}

void RootFixture::SetUp()
{
	Fixture::SetUp();
	if (geteuid())
		GTEST_SKIP() << "only root can do this";
}

} // namespace files
