// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What p9rdmad keeps on disk, and what it passes to the next. */
#include <gtest/gtest.h>

#include <sys/mman.h>
#include <sys/resource.h>

#include <tests/p9rdmad/scratch.hpp>
#include <tools/p9rdmad/process/fd_messages.hpp>
#include <tools/p9rdmad/process/stable_storage.hpp>

using namespace p9rdmad;

namespace
{

std::string refusal_of(const std::string &directory)
{
	try {
		const StableStorage storage(directory, "a");
	} catch (const std::runtime_error &error) {
		return error.what();
	}
	return "";
}

} // namespace

TEST(StableStorage, reads_format_1_as_it_was_first_written)
{
	const Scratch scratch;

	scratch.write(
		"state",
		"format 1\r\nkey 000102030405060708090A0b0c0d0e0f\r\n\nboot_id a\n"
		"verifier 5\nsynced_verifier 3\nsynced 0\n");
	ASSERT_EQ(mkdir((scratch / "locks").c_str(), 0700), 0);
	scratch.write("locks/07000000000000000000000000000000", "");

	const Recovery recovery = StableStorage(scratch / "", "a").recovery();

	EXPECT_EQ(recovery.key[10], 10);
	EXPECT_EQ(recovery.verifier, 5);
	EXPECT_EQ(recovery.synced_verifier, 3);
	EXPECT_EQ(recovery.lock_holders, std::set<Key>{ { 7 } });
	EXPECT_EQ(scratch.status("state").st_mode & 077, 0);
}

TEST(StableStorage,
     keeps_the_replies_and_the_verifier_only_through_an_orderly_stop)
{
	const Scratch scratch;
	const Fd replies(memfd_create("", 0));
	const auto boot = [&](const std::string &id, bool stops) {
		StableStorage storage(scratch / "a/b", id);
		const Fd taken(memfd_create("", 0));
		char text[2] = "";

		storage.take_replies(taken);
		REQUIRE(pread(taken.get(), text, 1, 1 << 20) >= 0);
		if (stops)
			storage.note_synced(replies);
		return std::pair(storage.recovery(), std::string(text));
	};

	ASSERT_EQ(pwrite(replies.get(), "x", 1, 1 << 20), 1);

	const auto first = boot("a", false), again = boot("a", true),
		   rebooted = boot("b", false), crashed = boot("a", false);

	EXPECT_EQ(again.first.verifier, first.first.verifier);
	EXPECT_EQ(rebooted.first.synced_verifier, first.first.verifier);
	EXPECT_EQ(crashed.first.synced_verifier, 0);
	EXPECT_NE(crashed.first.verifier, first.first.verifier);
	EXPECT_EQ(crashed.first.key, first.first.key);
	EXPECT_EQ(again.second + '/' + rebooted.second + '/' + crashed.second,
		  "/x/");
}

TEST(StableStorage,
     keeps_its_key_and_trusts_nothing_stale_while_it_cannot_write)
{
	const Scratch scratch;
	const std::string directory = scratch / "s",
			  blocker = directory + "/state.new";
	const Fd replies(memfd_create("", 0));
	const auto id_in = [](const Fd &file) {
		return ReplyCaches(file, 0).take_left().at(0)->id;
	};
	const auto start = [&](const char *boot) {
		return StableStorage(directory, boot).recovery();
	};
	const Recovery first = start("a");
	const u64 id = ReplyCaches(replies, 1).make({ 7 })->id;

	StableStorage(directory, "a").note_synced(replies);
	ASSERT_EQ(mkdir(blocker.c_str(), 0700), 0);
	{
		const StableStorage storage(directory, "a");
		const Fd fresh(memfd_create("", 0));

		storage.take_replies(fresh);
		EXPECT_NE(id_in(fresh), id);
		storage.take_replies(replies);
		EXPECT_NE(id_in(replies), id)
			<< "as when systemd has kept them";
	}

	const Recovery stuck = start("a");

	EXPECT_PRED_FORMAT2(testing::IsSubstring, "stored key", logged.back());
	EXPECT_EQ(stuck.key, first.key);
	EXPECT_EQ(stuck.synced_verifier, first.verifier);
	EXPECT_EQ(start("a").verifier, stuck.verifier)
		<< "a restart loses nothing";
	rmdir(blocker.c_str());

	const Recovery after_power_loss = start("b");

	EXPECT_NE(after_power_loss.verifier, stuck.verifier);
	EXPECT_NE(after_power_loss.synced_verifier, stuck.verifier);
}

TEST(StableStorage, strikes_off_a_holder_that_it_never_recorded)
{
	const Scratch scratch;
	const StableStorage storage(scratch / "", "a");

	rmdir((scratch / "locks").c_str());
	EXPECT_NO_THROW(storage.note_holder(Holding::locks, { 7 }, false));
	EXPECT_TRUE(storage.recovery().lock_holders.empty());
	scratch.write("locks", "");
	EXPECT_THROW(storage.note_holder(Holding::locks, { 7 }, true),
		     std::system_error);
}

TEST(StableStorage, records_who_has_delegations_or_refuses_them)
{
	const Scratch scratch;
	const StableStorage storage(scratch / "", "a");

	storage.note_holder(Holding::delegations, { 7 }, true);
	EXPECT_EQ(storage.recovery().delegation_holders,
		  std::set<p9rdmad::Key>{ { 7 } });
	EXPECT_TRUE(storage.recovery().lock_holders.empty());
	storage.note_holder(Holding::delegations, { 7 }, false);
	EXPECT_TRUE(storage.recovery().delegation_holders.empty());
	EXPECT_THROW(StableStorage().note_holder(Holding::delegations, { 7 },
						 true),
		     std::system_error);
}

TEST(StableStorage, has_a_new_verifier_after_a_loss_within_one_boot)
{
	const Scratch scratch;
	u64 before, after;

	StableStorage(scratch / "", "a").note_synced(Fd(memfd_create("", 0)));
	{
		StableStorage storage(scratch / "", "a");

		EXPECT_TRUE(storage.was_synced());
		before = storage.recovery().verifier;
		storage.note_possible_loss();
		after = storage.recovery().verifier;
	}

	const StableStorage next(scratch / "", "a");

	EXPECT_FALSE(next.was_synced());
	EXPECT_NE(after, before);
	EXPECT_EQ(next.recovery().verifier, after);
	EXPECT_NE(next.recovery().synced_verifier, before);
}

TEST(StableStorage, leaves_alone_what_it_cannot_read)
{
	const Scratch scratch;

	scratch.write("state", "format 2\n");
	EXPECT_EQ(
		refusal_of(scratch / "."),
		scratch /
			"./state: its format is 2, which needs a later p9rdmad");
	EXPECT_EQ(scratch.read("state"), "format 2\n");
	scratch.write("state", "");
	EXPECT_EQ(refusal_of(scratch / "."),
		  scratch / "./state: 'format' is missing or wrong");
}

TEST(Archive, takes_more_descriptors_than_a_socket_holds_in_order)
{
	const Fd files[] = { Fd(open("/dev/null", O_RDONLY)),
			     Fd(open("/dev/null", O_WRONLY)) };
	constexpr unsigned count = 17000;
	rlimit limit;
	Saver saver;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur < count + 100)
		GTEST_SKIP() << "too few files may be open";
	for (unsigned i = 0; i < count; i++)
		saver.put(files[i % 3 == 0]);

	Loader loader = unpack_archive(pack_archive(saver));

	for (unsigned i = 0; i < count; i++)
		ASSERT_EQ(fcntl(loader.fd().get(), F_GETFL) & O_ACCMODE,
			  i % 3 == 0);
	EXPECT_THROW(loader.fd(), std::runtime_error);
}
