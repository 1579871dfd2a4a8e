/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A process and a chip for the expected-receive engine. It fails the test at a
 * step out of order, and when it goes, at anything that is still held.
 */
#pragma once

#include <hfi1_exp_rcv/engine/program.hpp>

#include "test.hpp"

struct exp_rcv_notifier {
	exp_rcv_watch *watch; /* null if this one is unused */
	mm_struct *mm;
	u64 start, end;
};

namespace exp_rcv
{

struct Fake : Immovable {
	static constexpr u32 base = 40; /* the context's first entry */
	static constexpr u32 max_pages = 1100;
	static constexpr u64 address = 0x7f0000000000;
	static constexpr u64 good_tidlist = 1;

	struct Page {
		u32 frame; /* 0 where the process has nothing mapped */
		u32 pins;
	};

	/* Of adjacent pages of the process. */
	struct Mapping {
		u64 dma;
		u32 first, pages;
	};

	struct Slot {
		u64 stored; /* the last word with write-enable */
		u64 seen; /* by the chip, for sure, at the last flush */
	};

	Fake();
	~Fake();

	/* Makes the context, and a file on it. */
	[[nodiscard]] bool open(u32 entries, bool iommu = false,
				u32 longest = 512);
	File *add_file(u32 quota, bool caching = true);

	/* Gives the process runs of @run adjacent frames. */
	void lay_out(u32 run);
	void unmap(u32 first, u32 count);
	/* Tells every buffer, and then gives the process one other page. */
	void remap(u32 replaced);
	void exit();

	/* The TIDs are then in user_tids, from @at. Returns an errno. */
	int update(File *through, u32 first, u32 count, u32 at = 0);
	int free(File *through, u32 at, u32 count);

	/* Whether the chip would put those TIDs' bytes in just those pages. */
	bool covers(u32 at, u32 count, u32 first, u32 length) const;
	u32 valid_entries() const;
	/* Counts a fallible call, and says whether it is the one to fail. */
	bool fails();

	Context *context = nullptr;
	File *file = nullptr;
	exp_rcv_request done{};
	u32 user_tids[max_entries]{};

	/* What a test may change. */
	Page pages[max_pages]{};
	mm_struct *mm = nullptr;
	u32 fail_in = 0;
	u32 replacing = ~0U, replaced = ~0U;
	int map_error = -RDMAXX_EFAULT;
	u32 lockable = ~0U, allowed = ~0U;
	u64 dma_offset = 0;
	bool unmap_while_pinning = false, remap_while_reading = false;

	/* What the engine has done. */
	Slot slots[base + max_entries]{};
	Mapping mappings[max_entries]{};
	exp_rcv_notifier notifiers[64]{};
	char log[64]{}; /* Entry, filler, Clear, | fence, ! flush */
	u32 logged = 0, mapped = 0, charged = 0, pins = 0, scatters = 0;
	u32 unfenced = 0, unfenced_quad = 0;
	u64 next_iova = 1ULL << 40;
	bool locked = false, event = false;

	/* What it has said that it has done. */
	struct {
		s64 entries, pages, memory;
		u32 errors;
		bool partial;
	} noted{};

	/* Whether the log is @want. Empties it. */
	bool wrote(const char *want);

private:
	File *files_[4]{};
	u32 file_count_ = 0;
};

/* A Fake is too large for a kernel stack. */
#define WITH_FAKE(name, ...)                        \
	const auto name = make_box<Fake>().value(); \
	ASSERT_TRUE(name && name->open(__VA_ARGS__))

} // namespace exp_rcv
