// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The three ioctls, and what the memory system does to a registered buffer. */
#include <dirent.h>
#include <sys/mman.h>

#include <algorithm>

#include "fixture.hpp"

using namespace hfi1;

namespace
{

using Calls = OnModel;
using Memory = OnModel;
using Bounced = OnModel;
using Counters = OnModel;

constexpr size_t window = 128 << 10;

Tids joined(Tids first, const Tids &second)
{
	first.insert(first.end(), second.begin(), second.end());
	return first;
}

const std::string in_sysfs = "/sys/module/hfi1_exp_rcv/";

long shown(const std::string &file)
{
	return proc_number((in_sysfs + file).c_str(), "");
}

std::vector<std::string> contexts()
{
	DIR *directory = opendir((in_sysfs + "contexts").c_str());
	std::vector<std::string> found;

	require(directory, "opendir");
	while (const dirent *entry = readdir(directory))
		if (entry->d_name[0] != '.')
			found.push_back(std::string("contexts/") +
					entry->d_name);
	closedir(directory);
	return found;
}

} // namespace

TEST_F(Calls, each_kind_of_memory_receives_its_bytes)
{
	const struct {
		Layout layout;
		size_t pages, direct_entries, iommu_entries;
	} rows[] = {
		{ Layout::scattered, 512, 512, 1 },
		{ Layout::scattered, 13, 13, 3 },
		{ Layout::contiguous, 511, 9, 9 },
		{ Layout::huge, 512, 1, 1 },
		{ Layout::hugetlb, 512, 1, 1 },
		{ Layout::shared, 1, 1, 1 },
	};
	const File first, file; /* so that the context is not the first */

	for (const auto &row : rows) {
		SCOPED_TRACE(&row - rows);
		const Buffer buffer(row.pages * page, row.layout);
		const auto held = file.update(buffer);

		ASSERT_EQ(held.length, buffer.bytes.size());
		expect_held(behind_iommu() ? row.iommu_entries :
					     row.direct_entries,
			    static_cast<long>(row.pages));
		expect_receives(file, held, buffer);
		EXPECT_EQ(wire.send_pattern(first.context, Tids{ held.tids[0] },
					    0),
			  0);
		EXPECT_EQ(file.free(held.tids), 0);
		EXPECT_EQ(wire.send_pattern(file.context, Tids{ held.tids[0] },
					    0),
			  0);
	}
}

TEST_F(Calls, large_folios_are_registered_from_their_middle)
{
	const std::string knob =
		"/sys/kernel/mm/transparent_hugepage/hugepages-64kB/enabled";
	const File file;
	const Buffer buffer(4 * window);
	const size_t skip = -buffer.address() % (16 * page) + 8 * page;

	set(knob, "madvise");
	madvise(buffer.bytes.data(), buffer.bytes.size(), MADV_HUGEPAGE);

	const auto held = file.update(buffer.address(skip), window);

	set(knob, "never");
	ASSERT_EQ(held.length, window);
	EXPECT_LE(held.tids.size(), 3);
	wire.send_pattern(file.context, held.tids, 1);
	EXPECT_TRUE(has_pattern(buffer.bytes.subspan(skip, window), 1));
	EXPECT_EQ(buffer.bytes[skip - 1] | buffer.bytes[skip + window], 0);
}

TEST_F(Calls, a_buffer_may_be_registered_twice)
{
	const File file;
	const Buffer buffer(2 * page);
	const auto first = file.update(buffer), second = file.update(buffer);

	EXPECT_EQ(file.free(first.tids), 0);
	expect_receives(file, second, buffer);
}

TEST_F(Calls, bad_requests_change_nothing)
{
	const File file;
	const Buffer buffer(4 * page, Layout::scattered), read_only(page);
	const auto held = file.update(buffer);
	const uint32_t good = held.tids[0];
	uint32_t length = page, count = 0;

	mprotect(read_only.bytes.data(), page, PROT_READ);
	EXPECT_EQ(file.update(buffer.address(1), page).error, EINVAL);
	EXPECT_EQ(file.update(buffer.address(), 0).error, EINVAL);
	EXPECT_EQ(file.update(buffer.address(), ~0U).error, EINVAL);
	EXPECT_EQ(file.update(buffer.address(4 * page), page).error, EFAULT);
	EXPECT_EQ(file.update(read_only).error, EFAULT);
	EXPECT_EQ(file.update(-2 * page, page).error, EFAULT);
	EXPECT_EQ(file.update(-page, 2 * page).error, EOVERFLOW);
	EXPECT_EQ(file.call_update(buffer.address(), length, nullptr, count),
		  EFAULT);
	EXPECT_EQ(file.call_free(nullptr, 1), EFAULT);
	EXPECT_EQ(file.call_free(&good, ~0U), EINVAL);
	EXPECT_EQ(file.free({ good | 3 << 20 }), EINVAL);
	EXPECT_EQ(file.free({ good | 1U << 31 }), EBADF);
	expect_held(held.tids.size(), 4);
	expect_receives(file, held, buffer);
}

TEST_F(Calls, sub_contexts_keep_to_their_own_share)
{
	const DriverSettings settings(16);
	const File files[] = { File(3), File(3), File(3) };
	const Buffer buffer(page);
	Tids tids[3];

	for (size_t i = 0; i < 3; i++) {
		for (size_t n = 0; n < (i ? 5 : 6); n++)
			tids[i].push_back(files[i].update(buffer).tids.at(0));
		EXPECT_EQ(files[i].update(buffer).error, ENOSPC);
	}
	EXPECT_EQ(files[0].free({ tids[0][0], tids[1][0] }), EBADF);
	expect_held(16, 16);
}

TEST_F(Calls, closing_a_sub_context_leaves_the_others_alone)
{
	const File file(2);
	const Buffer buffer(3 * page), other(2 * page);
	const auto held = file.update(buffer);

	for (int i = 0; i < 3; i++)
		EXPECT_EQ(File(2).update(other).length, 2 * page);
	expect_held(held.tids.size(), 3);
	expect_receives(file, held, buffer);
}

TEST_F(Calls, the_locked_memory_limit_is_exact)
{
	const Buffer buffer(8 * page);

	EXPECT_EQ(
		in_child([&] {
			const File file, other;

			drop_privileges(9 * page - 1);

			const auto held =
				file.update(buffer.address(), 5 * page);

			EXPECT_EQ(
				other.update(buffer.address(), 4 * page).error,
				ENOMEM);
			EXPECT_EQ(
				other.update(buffer.address(), 3 * page).error,
				0);
			EXPECT_EQ(file.update(buffer.address(), 1).error,
				  ENOMEM);
			EXPECT_EQ(file.free(held.tids), 0);
			EXPECT_EQ(file.update(buffer.address(), 5 * page).error,
				  0);
			return HasFailure();
		}),
		0);
}

TEST_F(Memory, munmap_takes_only_the_entries_that_it_touches)
{
	const File file;
	const Buffer buffer(7 * page, Layout::contiguous);
	const auto held = file.update(buffer); /* as 4, 2 and 1 pages */
	uint32_t count = 0;

	ASSERT_EQ(held.tids.size(), 3);
	munmap(&buffer.bytes[5 * page], page);
	expect_held(2, 5);
	EXPECT_EQ(wire.send_pattern(file.context, held.tids, 1), 5 * page);

	EXPECT_EQ(file.call_read_invalid(nullptr, count), EFAULT);
	EXPECT_TRUE(file.has_event());
	EXPECT_EQ(file.read_invalid(), Tids{ held.tids[1] });
	EXPECT_FALSE(file.has_event());
	EXPECT_EQ(file.read_invalid(), Tids{});
	EXPECT_EQ(file.free(held.tids), 0);
}

TEST_F(Memory, mremap_invalidates)
{
	for (const Layout layout :
	     { Layout::contiguous, Layout::huge, Layout::hugetlb }) {
		const File file;
		const Buffer from(huge_page, layout), to(huge_page, layout);
		const auto held = file.update(from);

		ASSERT_EQ(mremap(from.bytes.data(), huge_page, huge_page,
				 MREMAP_MAYMOVE | MREMAP_FIXED,
				 to.bytes.data()),
			  to.bytes.data());
		expect_held(0, 0);
		EXPECT_EQ(file.read_invalid(), held.tids);
	}
}

TEST_F(Memory, reclaim_compaction_and_fork_lose_no_byte)
{
	const File file;
	const Buffer own(window), shared(window, Layout::shared);

	for (const Buffer *buffer : { &own, &shared }) {
		const auto held = file.update(*buffer);

		madvise(buffer->bytes.data(), window, MADV_PAGEOUT);
		set("/proc/sys/vm/compact_memory", "1");
		mprotect(buffer->bytes.data(), window, PROT_READ);
		EXPECT_EQ(in_child([] { return 0; }), 0);
		expect_receives(file, held, *buffer);
		/* Reclaim may unmap a shared page, though it cannot free it. */
		EXPECT_TRUE(buffer == &shared || file.read_invalid().empty());
	}
}

TEST_F(Memory, fork_mprotect_and_registering_report_nothing)
{
	const File file;
	const Buffer buffer(window), other(window);
	const auto held = file.update(buffer);

	mprotect(buffer.bytes.data(), window, PROT_READ);
	EXPECT_EQ(in_child([] { return 0; }), 0);
	/* This has copy-on-write to break. */
	EXPECT_EQ(file.update(other).error, 0);
	EXPECT_FALSE(file.has_event());
	expect_receives(file, held, buffer);
}

TEST_F(Memory, a_hole_that_another_process_punches_is_reported)
{
	const File file;
	const Buffer shared(window, Layout::shared);
	const auto held = file.update(shared);

	EXPECT_EQ(in_child([&] {
			  return madvise(shared.bytes.data(), window,
					 MADV_REMOVE);
		  }),
		  0);
	EXPECT_TRUE(file.has_event());
	EXPECT_EQ(file.read_invalid().size(), held.tids.size());
}

TEST_F(Memory, dontneed_is_reported_and_keeps_the_entry_and_its_pin)
{
	const File file;
	const Buffer own(window), shared(window, Layout::shared);
	const auto first = file.update(own), second = file.update(shared);

	madvise(own.bytes.data(), window, MADV_DONTNEED);
	EXPECT_TRUE(file.has_event());
	EXPECT_TRUE(
		std::ranges::is_permutation(file.read_invalid(), first.tids));
	EXPECT_FALSE(file.has_event());
	madvise(shared.bytes.data(), window, MADV_DONTNEED);
	expect_held(first.tids.size() + second.tids.size(), 2 * window / page);
	EXPECT_EQ(wire.send_pattern(file.context, first.tids, 0), window);
	expect_receives(file, second, shared);
	EXPECT_EQ(file.free(joined(first.tids, second.tids)), 0);
	expect_held(0, 0);
}

TEST_F(Memory, a_child_cannot_free_its_parents_entries)
{
	const File file;
	const Buffer buffer(page);
	const auto held = file.update(buffer);

	EXPECT_EQ(in_child([&] { return file.free(held.tids); }), EBADF);
	expect_receives(file, held, buffer);
}

TEST_F(Memory, exit_clears_entries_though_the_file_stays_open)
{
	const File file;
	const Buffer buffer(page);

	EXPECT_EQ(in_child([&] { return file.update(buffer).error; }), 0);
	expect_held(0, 0);

	const Tids orphans = file.read_invalid();

	EXPECT_EQ(orphans.size(), 1);
	EXPECT_EQ(file.free(orphans), 0);
}

TEST_F(Memory, without_caching_entries_outlast_munmap_but_not_exit)
{
	const DriverSettings settings(16, false);
	const File file;
	const Buffer buffer(page);
	uint32_t count = 0;

	EXPECT_EQ(in_child([&] { return file.update(buffer).error; }), 0);
	expect_held(0, 0);
	EXPECT_EQ(file.update(buffer).error, 0);
	buffer.unmap(0, page);
	expect_held(1, 1);
	EXPECT_FALSE(file.has_event());
	EXPECT_EQ(file.call_read_invalid(&count, count), EINVAL);
}

/* For a guest with swiotlb=force. */
TEST_F(Bounced, buffers_are_refused)
{
	const File file;
	const Buffer buffer(window);

	EXPECT_EQ(file.update(buffer).error, EFAULT);
}

TEST_F(Counters, follow_a_buffer_through_its_life)
{
	const File file;
	const std::string own = contexts().at(0) + '/';
	const Buffer buffer(7 * page, Layout::contiguous);
	const auto held = file.update(buffer); /* as 4, 2 and 1 pages */

	EXPECT_EQ(shown(own + "pid"), getpid());
	EXPECT_EQ(shown(own + "iommu"), behind_iommu());
	EXPECT_EQ(shown(own + "pinned_bytes"), 7 * page);
	buffer.unmap(5 * page, page);
	EXPECT_EQ(shown(own + "entries_invalidated"), 1);
	EXPECT_EQ(shown(own + "entries_held"), 3);
	EXPECT_EQ(shown(own + "pinned_bytes"), 5 * page);
	EXPECT_EQ(file.free(held.tids), 0);
	EXPECT_EQ(shown(own + "entries_held"), 0);
	EXPECT_EQ(shown(own + "pinned_bytes"), 0);

	EXPECT_EQ(file.update(buffer).length, 5 * page);
	EXPECT_EQ(shown(own + "updates"), 2);
	EXPECT_EQ(shown(own + "updates_partial"), 1);
	EXPECT_EQ(shown(own + "frees"), 1);
	EXPECT_EQ(shown(own + "entries_programmed"), 5);
	EXPECT_EQ(shown(own + "registered_bytes"), 12 * page);
}

TEST_F(Counters, have_a_directory_for_each_context_and_outlast_it_in_total)
{
	const long before = shown("errors/buffer_shape");

	{
		const File first(2), second(2), apart;

		EXPECT_EQ(contexts().size(), 2);
		EXPECT_GT(shown("counters/memory_bytes"), 0);
		EXPECT_EQ(apart.update(1, page).error, EINVAL);
	}
	EXPECT_TRUE(contexts().empty());
	EXPECT_EQ(shown("counters/memory_bytes"), 0);
	EXPECT_EQ(shown("errors/buffer_shape"), before + 1);
}
