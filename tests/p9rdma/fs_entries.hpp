/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One call of each entry that sends a request, for the tests that try them all. */
#pragma once

#include "fake_fs.hpp"

struct FsEntry {
	int type; /* of its request */
	/* Returns a negative errno, or 0. It aborts if what it gets is impossible. */
	int (*call)(FakeFs &fs, const p9rdma_opening &file);
};

extern const std::vector<FsEntry> fs_entries;
