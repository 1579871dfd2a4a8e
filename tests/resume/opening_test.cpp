// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* An open reaches the file that its name has now, and a write goes where it was meant. */
#include <sys/xattr.h>

#include <filesystem>

#include "fixture.hpp"

namespace fs = std::filesystem;

namespace
{

/* The client has "f" open, and so has its name cached. */
class Opening : public Resume {
protected:
	Opening()
	{
		mount->cached_links = { { link_of("", "f") } };
	}

	u64 link_of(const std::string &directory, const std::string &name)
	{
		return p9rdma_link_hash(
			scratch.status(directory).st_ino,
			reinterpret_cast<const u8 *>(name.data()), name.size());
	}

	/* As the kernel does for a name that it has cached. */
	int open_again(u32 flags = O_WRONLY | O_APPEND)
	{
		(void)fails(clunk(3));
		EXPECT_EQ(fails(walk(1, 1, 3)), 0);
		return fails(Message(Tlopen, 1).add(3).add(flags));
	}
};

class CachingWrites : public Resume {
protected:
	CachingWrites() : Resume("rw", true)
	{
	}
};

} // namespace

TEST_F(Opening, a_name_that_is_right_is_kept)
{
	EXPECT_EQ(open_again() + open_again(O_RDONLY), 0);
	fs::rename(scratch / "f", scratch / "own");
	mount->cached_links = { { link_of("", "own") } };
	inflict(Fault::crash);
	EXPECT_EQ(open_again(), 0);
	EXPECT_EQ(mount->cached_links->size(), 1);
}

TEST_F(Opening, a_name_that_was_replaced_or_moved_is_dropped)
{
	fs::create_directory(scratch / "old");
	fs::create_hard_link(scratch / "f", scratch / "old/other");
	for (const auto &[from, to] :
	     { std::pair("f", "f.1"), { "f.1", "old/f" }, { "g", "old/f" } }) {
		fs::rename(scratch / from, scratch / to);
		for (const u32 flags : { O_RDONLY, O_WRONLY }) {
			mount->task++;
			mount->cached_links = { { link_of("", "f") } };
			EXPECT_EQ(open_again(flags), ESTALE) << to;
			EXPECT_TRUE(mount->cached_links->empty()) << to;
		}
	}
}

TEST_F(Opening, only_a_retry_of_the_same_task_may_reach_a_file_with_no_name)
{
	fs::remove(scratch / "f");
	EXPECT_EQ(open_again(), ESTALE);
	EXPECT_EQ(fails(Message(Tlopen, 1).add(3).add(O_WRONLY)), ESTALE)
		<< "a mount that caches asks twice";
	mount->task++;
	EXPECT_EQ(open_again(), ESTALE) << "it had found the name already";
	mount->task--;
	EXPECT_EQ(open_again(), 0);
	EXPECT_EQ(open_again(), ESTALE);
}

TEST_F(Opening, a_retry_that_found_another_file_excuses_no_later_open)
{
	fs::rename(scratch / "f", scratch / "f.1");
	ASSERT_EQ(open_again(), ESTALE);
	mount->cached_links = { { link_of("", "g") } };
	open_as(4, "g", O_RDONLY);
	EXPECT_EQ(open_again(), ESTALE);
}

TEST_F(Opening, a_removed_name_that_is_only_cached_is_dropped_too)
{
	ASSERT_EQ(fails(walk(1, 0, 4, { "f" })) + fails(clunk(1)), 0);
	fs::remove(scratch / "f");
	EXPECT_EQ(fails(Message(Tlopen, 1).add(4).add(O_WRONLY)), ESTALE);
	EXPECT_TRUE(mount->cached_links->empty());
}

TEST_F(Opening, an_append_goes_to_the_end_whatever_else_is_open)
{
	open_as(3, "f", O_RDWR | O_APPEND);
	EXPECT_EQ(write(3), 0);
	EXPECT_EQ(scratch.read("f"), "oldnew");
}

TEST_F(CachingWrites, a_page_is_never_appended)
{
	open_as(3, "f", O_RDWR | O_APPEND);
	open_as(4, "f", O_WRONLY | O_APPEND);
	inflict(Fault::crash);
	EXPECT_EQ(write(3), 0);
	EXPECT_EQ(scratch.read("f"), "new");
	EXPECT_EQ(write(4), 0) << "the kernel writes no page through this one";
	EXPECT_EQ(scratch.read("f"), "newnew");
}

TEST_F(Opening,
       an_attribute_that_a_crash_interrupts_is_read_whole_or_not_at_all)
{
	const auto read_across_crash = [&](const std::string &changed) {
		const std::string path = scratch / "f";

		setxattr(path.c_str(), "user.x", "ab", 2, 0);
		EXPECT_EQ(fails(Message(Txattrwalk, 1)
					.add(1)
					.add(3)
					.text("user.x")),
			  0);
		setxattr(path.c_str(), "user.x", changed.data(), changed.size(),
			 0);
		inflict(Fault::crash);

		const int error = fails(transfer(Tread, 1, 3, 0, 2));

		EXPECT_EQ(fails(clunk(3)), 0);
		return error;
	};

	EXPECT_EQ(read_across_crash("ab"), 0);
	EXPECT_EQ(read_across_crash("longer"), ESTALE);
}

TEST_F(Opening, only_a_32_bit_program_asks_for_short_offsets)
{
	constexpr size_t flags_at = 11;
	u64 flags = 0;

	mount->server = [&, serve = mount->server] {
		for (const Message &request : mount->device.inbox) {
			if (!request.empty() && request.type() == Tlopen)
				flags = request.get(flags_at, 4);
		}
		serve();
	};
	for (const bool is_32_bit : { false, true }) {
		mount->is_32_bit = is_32_bit;
		ASSERT_EQ(fails(walk(1, 0, 3)), 0);
		ASSERT_EQ(fails(Message(Tlopen, 1).add(3).add(0)), 0);
		EXPECT_EQ(flags, is_32_bit ? 1 << 30 : 0);
		EXPECT_EQ(fails(transfer(Treaddir, 1, 3, 0, 999)) +
				  fails(clunk(3)),
			  0);
	}
	mount->server = [] {};
}

TEST_F(Opening, a_size_of_an_attribute_that_is_cut_short_fails_its_call_alone)
{
	setxattr((scratch / "f").c_str(), "user.x", "ab", 2, 0);
	for (size_t length = 7; length < 15; length++) {
		on_reply = [=](Message &reply) {
			if (reply.type() != Txattrwalk + 1)
				return;
			reply.resize(length);
			reply.set(0, 4, length);
		};
		EXPECT_NE(fails(Message(Txattrwalk, 1)
					.add(1)
					.add(3)
					.text("user.x")),
			  0);
		EXPECT_EQ(fails(clunk(3)), 0);
	}
}
