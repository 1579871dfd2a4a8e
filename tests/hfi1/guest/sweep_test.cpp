// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Fails each allocation, user copy and DMA mapping of each call in turn. */
#include <fcntl.h>
#include <sys/mman.h>

#include <optional>

#include "fixture.hpp"

using namespace hfi1;

namespace
{

using Sweep = OnModel;

/*
 * Each call of run() fails a later step, until there is none. The allocator's
 * own steps come and go, and shift the rest, so each is tried a few times.
 */
class Faults {
public:
	static constexpr int tries = 3;

	template <typename Call> void run(Call call)
	{
		const int knob = open("/proc/thread-self/fail-nth", O_RDWR);
		const std::string nth = std::to_string(1 + runs_++ / tries);
		char left = 0;

		require(pwrite(knob, nth.data(), nth.size(), 0) > 0,
			"fail-nth");
		call();

		/* These two can be the step that fails. */
		const bool fired = pread(knob, &left, 1, 0) == 1 && left == '0';

		while (pwrite(knob, "0", 1, 0) != 1)
			require(errno == EFAULT || errno == ENOMEM, "fail-nth");
		close(knob);
		misses_ = fired ? 0 : misses_ + 1;
	}

	bool remain() const
	{
		return misses_ < tries && !testing::Test::HasFailure();
	}

private:
	int runs_ = 0, misses_ = 0;
};

/* Takes all the I/O addresses below @end pages. Returns how many that was. */
long plug(const Wire &wire, const File &file, const Buffer &ballast,
	  unsigned long end, size_t &entries)
{
	/* After a failure the kernel tries no more until it is given one back. */
	const auto spare = file.update(ballast.address(), 64 * page);
	long taken = 0;

	wire.limit_dma(end);
	for (long pages = 256; pages; pages /= 2)
		for (; !file.update(ballast.address(), pages * page).error;
		     entries++)
			taken += pages;
	EXPECT_EQ(file.free(spare.tids), 0);
	return taken;
}

} // namespace

TEST_F(Sweep, opening_a_context)
{
	const DriverSettings settings(16);
	const Buffer buffer(page);
	int refusals = 0;

	for (Faults faults; faults.remain();) {
		std::optional<File> file;

		faults.run([&] {
			try {
				file.emplace();
			} catch (const std::system_error &) {
				refusals++;
			}
		});
		if (file)
			expect_receives(*file, file->update(buffer), buffer);
	}
	EXPECT_GE(refusals, 10 * Faults::tries);
}

TEST_F(Sweep, registering)
{
	const File file;
	Tids tids(max_tids);
	int no_memory = 0, bad_copy = 0, prefixes = 0;

	for (Faults faults; faults.remain();) {
		const Buffer buffer(11 * page, Layout::scattered);
		Registration held = { 0, 11 * page, {} };
		uint32_t count = 0;

		/* The last page is yet to be allocated. */
		madvise(&buffer.bytes[10 * page], page, MADV_DONTNEED);
		faults.run([&] {
			held.error = file.call_update(buffer.address(),
						      held.length, tids.data(),
						      count);
		});
		held.tids.assign(tids.begin(), tids.begin() + count);
		no_memory += held.error == ENOMEM;
		bad_copy += held.error == EFAULT;
		prefixes += held.length == 10 * page;
		EXPECT_TRUE(!held.error || held.error == ENOMEM ||
			    held.error == EFAULT);
		expect_held(count, static_cast<long>(held.length / page));
		expect_receives(file, held, buffer);
		EXPECT_EQ(file.free(held.tids), 0);
	}
	/* The watch and its notifier, and two for each scatterlist. */
	EXPECT_GT(no_memory, Faults::tries * (behind_iommu() ? 4 : 1));
	EXPECT_GT(bad_copy, Faults::tries);
	EXPECT_GT(prefixes, 0);
}

TEST_F(Sweep, reading_and_freeing)
{
	const File file;
	int refusals = 0;

	for (Faults faults; faults.remain();) {
		const Buffer buffer(3 * page, Layout::scattered);
		const auto held = file.update(buffer);
		uint32_t stale[3], count = 0;
		int read = 0, freed = 0;

		buffer.unmap(0, page);
		faults.run([&] {
			read = file.call_read_invalid(stale, count);
			freed = read ? read : file.free(held.tids);
		});
		EXPECT_EQ(file.read_invalid(),
			  read ? Tids{ held.tids[0] } : Tids{});
		EXPECT_EQ(file.free(held.tids), freed ? 0 : EINVAL);
		refusals += freed != 0;
		expect_held(0, 0);
	}
	EXPECT_EQ(refusals, 4 * Faults::tries);
}

/*
 * 511 pages take nine mappings, which exactly fill I/O pages 513 to 1023: each
 * lands at 512 plus its size. Ballast in one's place makes that one fail.
 */
TEST_F(Sweep, each_mapping_behind_the_iommu)
{
	ASSERT_TRUE(behind_iommu());

	const File file;
	const Buffer buffer(511 * page, Layout::scattered), ballast(256 * page);
	size_t plugs = 0;
	const long plugged = plug(wire, file, ballast, 513, plugs);

	for (uint32_t pages = 256; pages; pages /= 2) {
		SCOPED_TRACE(pages);
		wire.limit_dma(512 + 2UL * pages);

		const auto blocker =
			file.update(ballast.address(), pages * page);

		wire.limit_dma(1024);

		const auto held = file.update(buffer);

		EXPECT_EQ(blocker.error, 0);
		/* The first eight go in a group together, or not at all. */
		EXPECT_EQ(held.error, pages == 1 ? 0 : ENOMEM);
		EXPECT_EQ(held.length, pages == 1 ? 510 * page : 0);
		expect_held(plugs + 1 + held.tids.size(),
			    plugged + pages +
				    static_cast<long>(held.length / page));
		expect_receives(file, held, buffer);
		EXPECT_EQ(file.free(held.tids) | file.free(blocker.tids), 0);
	}
	wire.limit_dma(0);
}
