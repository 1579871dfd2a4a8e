// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Which requests are folded into others, and which must not be. */
#include <gtest/gtest.h>

#include <sys/xattr.h>

#include "system_calls.hpp"

namespace
{

constexpr u32 past_the_timer_ms = 150;

Message acl_of(u32 fid, const std::string &kind = "access")
{
	return Message(Txattrwalk, 1)
		.add(fid)
		.add(99)
		.text("system.posix_acl_" + kind);
}

Message mkdir_in(u32 fid, const std::string &name)
{
	return Message(Tmkdir, 1).add(fid).text(name).add(0755).add(0);
}

class Folding : public testing::Test, protected Simulation {
protected:
	Folding()
	{
		scratch.write("f", "old");
		mount->has_acls = true;
	}

	/* How many requests the server sees for one that succeeds. */
	long cost(const Message &request)
	{
		const long before = requests;

		EXPECT_EQ(calls.fails(request), 0);
		return requests - before;
	}

	u64 size_of(u32 fid)
	{
		EXPECT_EQ(calls.fails(getattr(fid)), 0);
		return calls.reply.get(56, 8);
	}

	void open_as(u32 fid)
	{
		cost(walk(1, 0, fid, { "f" }));
		cost(Message(Tlopen, 1).add(fid).add(O_RDWR));
	}

	void set_acl(const std::string &name, const std::string &kind)
	{
		Message acl(0, 0);

		acl.add(2);
		for (const u32 tag : { 0x01, 0x02, 0x04, 0x10, 0x20 })
			acl.add(tag, 2).add(7, 2).add(tag == 2 ? getuid() :
								 ~0U);
		ASSERT_EQ(setxattr((scratch / name).c_str(),
				   ("system.posix_acl_" + kind).c_str(),
				   acl.data() + 7, acl.size() - 7, 0),
			  0);
	}

	SystemCalls calls{ *mount };
};

} // namespace

TEST_F(Folding, leaves_a_system_call_the_requests_that_it_needs)
{
	const std::tuple<std::function<int()>, long, long> cases[] = {
		/* Its requests in version 2, and in version 3. */
		{ [&] { return calls.mkdir({ "d" }); }, 7, 2 },
		{ [&] { return calls.mkfifo({ "p" }); }, 7, 2 },
		{ [&] { return calls.append({ "g" }, "new"); }, 10, 3 },
		{ [&] { return calls.read({ "g" }); }, 9, 3 },
		{ [&] {
			 return calls.rename({ "g" }, { "d", "g" });
		 },
		  10, 2 },
		{ [&] {
			 return calls.stat({ "d", "g" });
		 },
		  11, 3 },
		{ [&] {
			 return calls.remove({ "d", "g" });
		 },
		  6, 2 },
		{ [&] { return calls.remove({ "d" }, AT_REMOVEDIR); }, 1, 1 },
		{ [&] { return calls.remove({ "p" }); }, 1, 1 },
	};

	for (const int version : { 2, 3 }) {
		highest_version = version;
		inflict(Fault::cut);
		size_of(0);
		for (int index = 0; const auto &[call, plain, folded] : cases) {
			const long before = requests;

			SCOPED_TRACE(index++);
			EXPECT_EQ(call(), 0);
			EXPECT_EQ(requests - before,
				  version == 2 ? plain : folded);
		}
	}
}

TEST_F(Folding, prefetched_attributes_serve_once)
{
	cost(walk(1, 0, 1, { "f" }));
	scratch.write("f", "longer");
	EXPECT_EQ(size_of(1), 3U);
	EXPECT_EQ(size_of(1), 6U);
}

TEST_F(Folding, and_only_that_task_for_that_fid_at_once)
{
	const std::function<void()> between[] = {
		[&] { mount->task++; },
		[&] { mount->task += 16; },
		[&] { size_of(0); },
		[&] { cost(walk(1, 0, 50)), cost(clunk(50)); },
		[&] { mount->idle(past_the_timer_ms); },
	};

	for (u32 fid = 1; const auto &step : between) {
		scratch.write("f", "old");
		cost(walk(1, 0, fid, { "f" }));
		scratch.write("f", "longer");
		step();
		EXPECT_EQ(size_of(fid), 6U) << fid;
		fid++;
	}
	cost(walk(1, 0, 9, { "f" }));
	EXPECT_EQ(cost(getattr(0)), 1);
}

TEST_F(Folding, an_acl_is_never_hidden)
{
	ASSERT_EQ(calls.mkdir({ "d" }), 0);
	set_acl("f", "access");
	set_acl("d", "default");
	for (u32 fid = 1; const char *name : { "f", "d" }) {
		cost(walk(1, 0, fid, { name }));
		EXPECT_EQ(cost(getattr(fid)), 0);
		EXPECT_EQ(cost(acl_of(fid, fid == 1 ? "access" : "default")),
			  1);
		cost(clunk(99));
		fid++;
	}
}

TEST_F(Folding, nor_is_one_that_a_program_asks_for)
{
	for (const bool has_acls : { false, true }) {
		const u32 fid = 1 + has_acls;

		mount->has_acls = has_acls;
		removexattr((scratch / "f").c_str(), "system.posix_acl_access");
		cost(walk(1, 0, fid, { "f" }));
		cost(getattr(fid));
		if (has_acls)
			EXPECT_EQ(calls.fails(acl_of(fid)), ENODATA);
		set_acl("f", "access");
		EXPECT_EQ(cost(acl_of(fid)), 1);
		cost(clunk(99));
	}
}

TEST_F(Folding, a_fid_that_was_made_serves_only_the_walk_to_its_name)
{
	cost(mkdir_in(0, "d"));
	EXPECT_EQ(cost(walk(1, 0, 1, { "f" })), 1);
	EXPECT_EQ(size_of(1), 3U);
	cost(mkdir_in(0, "e"));
	EXPECT_EQ(calls.fails(walk(1, 1, 2, { "e" })), ENOTDIR);
	EXPECT_EQ(calls.fails(mkdir_in(0, "e")), EEXIST);
	cost(mkdir_in(0, "unused"));
	mount->idle(2 * past_the_timer_ms);
	EXPECT_TRUE(mount->held_fids.empty());
	cost(clunk(1));
	cost(clunk(0));
	EXPECT_FALSE(server_has_fids());
}

TEST_F(Folding, and_outlasts_its_server)
{
	cost(mkdir_in(0, "d"));
	EXPECT_EQ(cost(walk(1, 0, 1, { "d" })), 0);
	inflict(Fault::crash);
	cost(mkdir_in(1, "e"));
	EXPECT_TRUE(S_ISDIR(scratch.status("d/e").st_mode));
}

TEST_F(Folding, a_clunk_holds_its_number_until_the_server_has_done_it)
{
	open_as(1);
	EXPECT_EQ(cost(clunk(1)), 0);
	EXPECT_TRUE(server_has_fid(1) && mount->held_fids.contains(1));
	/* This one is refused before it reaches any file. */
	EXPECT_EQ(calls.fails(walk(1, 0, 2, { ".." })), EINVAL);
	EXPECT_FALSE(server_has_fid(1) || mount->held_fids.contains(1));
}

TEST_F(Folding, clunks_wait_neither_long_nor_in_great_numbers)
{
	constexpr u32 fids = 20;
	long sent = 0;

	for (u32 fid = 1; fid <= fids; fid++)
		open_as(fid);
	for (u32 fid = 1; fid <= fids; fid++)
		sent += cost(clunk(fid));
	EXPECT_EQ(sent, 1);
	EXPECT_EQ(mount->held_fids.size(), 3U);

	const long before = requests;

	mount->idle(past_the_timer_ms);
	EXPECT_EQ(requests - before, 1);
	EXPECT_TRUE(mount->held_fids.empty());
	for (u32 fid = 1; fid <= fids; fid++)
		EXPECT_FALSE(server_has_fid(fid)) << fid;
}

TEST_F(Folding, a_write_that_fills_its_send_leaves_them_to_the_next)
{
	constexpr u32 most = 8192 - 23 - 10;

	open_as(1);
	open_as(2);
	cost(clunk(2));
	EXPECT_EQ(cost(transfer(Twrite, 1, 1, 0, most).append(Data(most))), 1);
	EXPECT_EQ(cost(getattr(1)), 1);
	EXPECT_FALSE(server_has_fid(2));
}

TEST_F(Folding, a_clunk_that_others_can_see_does_not_wait)
{
	char value[8];

	open_as(1);
	mount->descriptors = { 1 };
	mount->count_locks = [](u32, p9rdma_local_locks &) {};
	cost(lock(1, 7, 1));
	EXPECT_TRUE(is_locked("f", 0));
	cost(clunk(1));
	EXPECT_FALSE(is_locked("f", 0));
	EXPECT_EQ(calls.set_xattr({ "f" }, "abc"), 0);
	EXPECT_EQ(getxattr((scratch / "f").c_str(), "user.x", value,
			   sizeof(value)),
		  3);
}

TEST_F(Folding, an_abandoned_request_keeps_the_numbers_that_it_may_clunk)
{
	open_as(1);
	cost(clunk(1));

	const auto server = std::exchange(mount->server, [] {});

	mount->task_state = P9RDMA_TASK_KILLED;
	EXPECT_EQ(calls.fails(getattr(0)), EINTR);
	mount->task_state = P9RDMA_TASK_LIVE;
	mount->idle(past_the_timer_ms);
	/* A Tclunk of its own could overtake it, and free the number. */
	for (const Message &request : mount->device.inbox)
		EXPECT_NE(request.type(), Tclunk);
	EXPECT_TRUE(mount->held_fids.contains(1));
	mount->server = server;
	mount->idle(past_the_timer_ms);
	EXPECT_FALSE(server_has_fid(1) || mount->held_fids.contains(1));
}

TEST_F(Folding, a_clone_keeps_its_source)
{
	cost(walk(1, 0, 1, { "f" }));
	for (const u32 fid : { 2, 3 })
		EXPECT_EQ(cost(walk(1, 1, fid)), 0);
	cost(clunk(1));
	ASSERT_EQ(unlink((scratch / "f").c_str()), 0);
	mount->idle(past_the_timer_ms);
	for (const u32 fid : { 2, 3 }) {
		EXPECT_TRUE(server_has_fid(1));
		EXPECT_EQ(size_of(fid), 3U);
		mount->idle(past_the_timer_ms);
	}
	EXPECT_FALSE(server_has_fid(1) || mount->held_fids.contains(1));
}

TEST_F(Folding, and_does_not_follow_it_elsewhere)
{
	cost(walk(1, 0, 1));
	size_of(1);
	EXPECT_EQ(cost(walk(1, 1, 2)), 0);
	cost(walk(1, 1, 1, { "f" }));
	cost(mkdir_in(2, "d"));
}

TEST_F(Folding, a_clone_that_the_server_has_no_room_for_fails_its_request)
{
	u32 fid = 1;

	while (!calls.fails(walk(1, 0, fid, { "f" })))
		fid++;
	cost(walk(1, 0, fid));
	EXPECT_EQ(calls.fails(getattr(fid)), EMFILE);
	cost(clunk(1));
	EXPECT_EQ(calls.fails(getattr(fid)), 0);
}

TEST_F(Folding, what_follows_a_reply_must_be_whole_and_asked_for)
{
	const std::pair<int, std::function<void(Message &)>> cases[] = {
		{ Twalk, [](Message &reply) { reply.pop_back(); } },
		{ Twalk, [](Message &reply) { reply.push_back(0); } },
		{ Twalk,
		  [](Message &reply) {
			  reply.set(reply.size() - 2, 2, 113);
			  reply.resize(reply.size() + 113);
		  } },
		{ Tgetattr,
		  [](Message &reply) { reply.resize(reply.size() + 156); } },
	};

	for (int index = 0; const auto &[type, spoil] : cases) {
		Simulation other;
		SystemCalls its(*other.mount);

		other.scratch.write("f", "");
		other.on_reply = spoil;
		EXPECT_EQ(its.fails(type == Twalk ? walk(1, 0, 1, { "f" }) :
						    getattr(0)),
			  EIO)
			<< index++;
	}
}
