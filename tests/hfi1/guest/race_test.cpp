// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Everything against everything, in threads and processes that come and go. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <random>
#include <thread>

#include "fixture.hpp"

using namespace hfi1;

namespace
{

using Race = OnModel;

constexpr uint16_t sharers = 8;
constexpr size_t slots = 4, slot_pages = 16, slot_size = slot_pages * page;

/* What all of the racing processes see. */
struct Shared {
	std::atomic<uint32_t> recent_tids[16];
	std::atomic<long> registered, collided, freed, invalidated, forked;
	std::atomic<long> surprises;
};

/* A process whose threads all work on one file and the same few pages. */
class Racer {
public:
	explicit Racer(Shared &shared) : shared_(shared)
	{
		map(0, slots);
	}

	void step(std::minstd_rand &random)
	{
		const size_t slot = random() % slots;
		const unsigned choice = random() % 32;

		if (choice < 12)
			update(slot, random);
		else if (choice < 23)
			free(random);
		else if (choice < 29)
			change_mapping(slot, random);
		else if (choice < 31)
			shared_.invalidated +=
				static_cast<long>(file_.read_invalid().size());
		else
			fork_a_user(slot, random);
	}

private:
	/* Far from anything that could be mapped into a hole meanwhile. */
	static uint8_t *at(size_t slot)
	{
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		return reinterpret_cast<uint8_t *>((1UL << 45) +
						   slot * slot_size);
	}

	static void map(size_t slot, size_t count)
	{
		require(mmap(at(slot), count * slot_size,
			     PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
			     0) != MAP_FAILED,
			"mmap");
	}

	void update(size_t slot, std::minstd_rand &random)
	{
		uint32_t tids[slot_pages], count = 0;
		uint32_t length = (1 + random() % slot_pages) * page;
		const int error =
			file_.call_update(reinterpret_cast<uintptr_t>(at(slot)),
					  length, tids, count);

		shared_.registered += !error;
		shared_.collided += error == EBUSY;
		shared_.surprises += error && error != EBUSY &&
				     error != EFAULT && error != ENOSPC;
		for (const uint32_t tid : std::span(tids, count)) {
			shared_.recent_tids[random() % 16] = tid;
			own_tids_[next_++ % std::size(own_tids_)] = tid;
		}
	}

	/* Threads may well free one TID twice, or one that is now another's. */
	void free(std::minstd_rand &random)
	{
		for (size_t i = 0; i < 8; i++) {
			auto &own = own_tids_[random() % std::size(own_tids_)];
			const uint32_t tid = own;
			const int error = tid ? file_.call_free(&tid, 1) :
						EBADF;

			own = 0;
			shared_.freed += !error;
			shared_.surprises += error && error != EBADF &&
					     error != EINVAL;
		}
	}

	static void change_mapping(size_t slot, std::minstd_rand &random)
	{
		const size_t skip = random() % slot_pages * page;

		switch (random() % 3) {
		case 0:
			madvise(at(slot), slot_size, MADV_DONTNEED);
			return;
		case 1:
			munmap(at(slot) + skip, slot_size - skip);
			break;
		default:
			mremap(at(slot), slot_size, slot_size,
			       MREMAP_MAYMOVE | MREMAP_FIXED,
			       at((slot + 1) % slots));
		}
		map(slot, 1);
	}

	void fork_a_user(size_t slot, std::minstd_rand &random)
	{
		if (fork())
			return;
		shared_.forked++;
		update(slot, random);
		free(random);
		_exit(0);
	}

	Shared &shared_;
	const File file_{ sharers };
	std::atomic<uint32_t> own_tids_[64]{};
	std::atomic<size_t> next_ = 0;
};

/* Ends by exit or by SIGKILL, with its other threads in the middle of calls. */
[[noreturn]] void race(Shared &shared, unsigned seed)
try {
	Racer racer(shared);
	const auto run = [&](unsigned thread, unsigned steps) {
		std::minstd_rand random(4 * seed + thread + 1);

		while (steps--)
			racer.step(random);
	};

	for (unsigned thread = 1; thread < 3; thread++)
		std::thread(run, thread, ~0U).detach();
	run(0, 10 + seed * 37 % 90);
	if (seed % 2)
		raise(SIGKILL);
	_exit(0);
} catch (const std::system_error &error) {
	/* Children of earlier racers may still hold every sub-context. */
	_exit(error.code().value() != EBUSY);
}

/* Sends to TIDs that are coming and going, and watches fresh pages for it. */
long spray(const Wire &wire, uint32_t context, Shared &shared)
{
	static const std::vector<uint8_t> bytes(page, 0xff);
	const Buffer canary(16 * page);
	long delivered = 0;

	std::fill(canary.bytes.begin(), canary.bytes.end(), 0);
	for (const uint32_t tid : shared.recent_tids)
		if (tid)
			delivered += wire.send(context, tid,
					       bytes_of(tid) - page, bytes);
	for (size_t at = 0; at < canary.bytes.size(); at += page)
		EXPECT_EQ(canary.bytes[at], 0);
	return delivered;
}

} // namespace

/* For $RACE_S seconds, and until everything has happened at least once. */
TEST_F(Race, register_free_munmap_fork_and_exit)
{
	using Clock = std::chrono::steady_clock;
	const char *seconds = std::getenv("RACE_S");
	const auto end = Clock::now() +
			 std::chrono::seconds(seconds ? std::stoi(seconds) : 3);
	const DriverSettings settings(256);
	const File holder(sharers);
	const Buffer memory(page, Layout::shared);
	Shared &shared = *new (memory.bytes.data()) Shared{};
	pid_t racers[2]{};
	unsigned started = 0;
	long delivered = 0;
	int status = 0;

	const auto reap = [&](int flags) {
		for (pid_t pid; (pid = waitpid(-1, &status, flags)) > 0;) {
			std::replace(std::begin(racers), std::end(racers), pid,
				     0);
			EXPECT_TRUE(!status || status == SIGKILL) << status;
		}
	};

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	while (!HasFailure() &&
	       (Clock::now() < end || started < 4 || !delivered ||
		!shared.freed || !shared.invalidated || !shared.forked)) {
		for (pid_t &racer : racers)
			if (!racer && (started++, racer = fork()) == 0)
				race(shared, started);
		delivered += spray(wire, holder.context, shared);
		reap(WNOHANG);
	}
	reap(0);
	EXPECT_EQ(shared.surprises, 0);
	std::printf(
		"%u processes, %ld forks, %ld registrations, %ld overtaken by munmap, %ld frees, %ld invalidations, %ld deliveries\n",
		started, shared.forked.load(), shared.registered.load(),
		shared.collided.load(), shared.freed.load(),
		shared.invalidated.load(), delivered);
}
