// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Runs each C++ TEST() as a parameter of one KUnit case. */
#include <kunit/test.h>
#include <kunit/test-bug.h>

#include <common/kernel/base.c>

#include "runner.h"

static const char *row;
static bool broken_expected;

void rdmaxx_test_fail(const char *file, int line, const char *text, u64 got,
		      u64 want)
{
	kunit_fail_current_test("%s:%d: %s: got %llu, want %llu %s\n", file,
				line, text, got, want, row);
}

void rdmaxx_test_row(const char *name)
{
	row = name;
}

void rdmaxx_test_expect_broken(void)
{
	if (broken_expected)
		kunit_fail_current_test("an invariant should have broken\n");
	broken_expected = true;
}

void rdmaxx_broken(const char *file, int line)
{
	if (!broken_expected)
		rdmaxx_test_fail(file, line, "broken invariant", 1, 0);
	broken_expected = false;
}

static const void *next_case(struct kunit *test, const void *last, char *name)
{
	const struct rdmaxx_case *next = last;

	next = next ? next + 1 : rdmaxx_cases_start;
	if (next == rdmaxx_cases_end)
		return NULL;
	strscpy(name, next->name, KUNIT_PARAM_DESC_SIZE);
	return next;
}

static void run_case(struct kunit *test)
{
	const struct rdmaxx_case *current_case = test->param_value;

	row = "";
	broken_expected = false;
	current_case->run();
	KUNIT_EXPECT_FALSE(test, broken_expected);
}

static struct kunit_case cases[] = { KUNIT_CASE_PARAM(run_case, next_case),
				     {} };
static struct kunit_suite suite = { .name = "rdmaxx", .test_cases = cases };

kunit_test_suite(suite);

MODULE_DESCRIPTION("KUnit suites for rdmaxx");
MODULE_LICENSE("Dual BSD/GPL");
