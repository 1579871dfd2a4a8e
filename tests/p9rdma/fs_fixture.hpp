/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A file system on a scripted server, for a case to start from. */
#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "fs_server.hpp"

struct Unmounted {
	FakeMount mount;
	FsServer server{ mount };
	FakeFs fs{ mount };
};

/* User 5 of group 6 has @file open, as fid 1. */
struct FsFixture : testing::Test, Unmounted {
	void SetUp() override
	{
		ASSERT_GT(fs.attach(), 0);
		fs.user = { 5, 6, { 7 } };
		ASSERT_EQ(fs.open(fs.root, "f", O_RDWR, file), 0);
		server.seen.clear();
	}

	void TearDown() override
	{
		mount.task_state = P9RDMA_TASK_LIVE;
		if (file.file)
			close_file();
	}

	void close_file(bool waits = false)
	{
		fs.close(file, waits);
		file.file = nullptr;
	}

	/* Of replies to requests of that type. */
	void change(int type, const std::function<void(Message &)> &how)
	{
		server.edit = [=](const Message &request, Message &reply) {
			if ((request.type() & ~Placed) == type)
				how(reply);
		};
	}

	void fail_with(int type, int code)
	{
		change(type, [=](Message &reply) {
			reply = FsServer::error(reply, code);
		});
	}

	/* Has the server do @what once, as soon as it holds a request of that type. */
	void once_held(int type, const std::function<void()> &what)
	{
		server.holds.insert(type);
		mount.server = [this, type, what, is_due = true]() mutable {
			server.answer_all();
			if (!server.all(type).empty() &&
			    std::exchange(is_due, false))
				what();
		};
	}

	void begin_outage()
	{
		server.is_reachable = false;
		server.cut();
	}

	void end_outage()
	{
		server.is_reachable = true;
		server.holds = { Tnotify };
		mount.task_state = P9RDMA_TASK_LIVE;
		mount.idle(2000);
	}

	void kill()
	{
		mount.task++;
		mount.task_state = P9RDMA_TASK_KILLED;
	}

	p9rdma_opening file{};
	p9rdma_entry entry{};
	p9rdma_status status{};
};
