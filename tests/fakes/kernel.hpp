/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The host's fake of rdmaxx.h. It aborts on misuse and counts leaks. */
#pragma once

#include <cstdio>
#include <cstdlib>

#include <rdmaxx.h>

#define REQUIRE(condition)                                            \
	do {                                                          \
		if (!(condition)) {                                   \
			std::fprintf(stderr, "%s:%d: required: %s\n", \
				     __FILE__, __LINE__, #condition); \
			std::abort();                                 \
		}                                                     \
	} while (0)

struct FakeKernel {
	/* Whether the call being made, named @what, is the one to fail. */
	bool fails(const char *what);
	/* Makes the @n-th fallible call from now fail; or that of @only. */
	void fail_call(long n, const char *only = nullptr);

	void may_sleep() const
	{
		REQUIRE(!locked && !atomic);
	}

	void get_page(page *page);
	/* A page must not be freed while a device has it. */
	static void count_mappings(page *page, long change);
	static bool in_one_run(const page *before, const page *after);

	u64 now_us = 1000000;
	long countdown = 0;
	const char *filter = nullptr;
	const char *failed = nullptr; /* the call that did fail */
	long allocations = 0; /* ever made, of any kind */
	long held = 0; /* allocations, pages and mappings not yet released */
	int last_node = RDMAXX_ANY_NODE; /* that pages were asked of */
	bool fragmented = false; /* no run of pages is free */
	bool locked = false;
	bool atomic = false; /* spinlocks are allowed, and sleeping is not */
	bool broken_expected = false;
};

extern FakeKernel kernel;
