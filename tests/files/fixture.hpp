/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
#pragma once

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <map>
#include <optional>

#include "calls.hpp"

namespace files
{

/* One directory, reached in up to three ways. On a local disk all are the same. */
struct Views {
	Path one; /* through the file system that is under test */
	Path two; /* through another client */
	Path disk; /* on the server */
};

/* What the command line says. */
struct Settings {
	Views top;
	/* The cases that must fail, each with a text that its failures have. */
	std::map<string, string> differences;
};

inline Settings settings;

/* Each case has an empty directory of its own, which any user may search. */
class Fixture : public testing::Test, protected Views {
protected:
	void SetUp() override;
	void TearDown() override;

private:
	void judge_difference(const string &expected);

	testing::TestPartResultArray results_;
	std::optional<testing::ScopedFakeTestPartResultReporter> interceptor_;
};

class RootFixture : public Fixture {
protected:
	void SetUp() override;
};

} // namespace files
