/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A server of the file system's requests, for a FakeMount. Every name but "." leads
 * to its one file. A test can hold requests back, and change each reply.
 */
#pragma once

#include "fake_fs.hpp"

struct FsServer {
	/* Where these lie in a reply that begins with a status. */
	enum : size_t {
		inode_at = 7,
		size_at = 23,
		mode_at = 39,
		atime_at = 63, /* each of the four times takes 12 bytes */
		flags_at = 111,
		handle_at = 112,
		open_flags_at = 134,
	};
	enum : u8 {
		opened = 1,
		created = 2,
		stable_writes = 4,
		as_sole_writer = 56
	};

	explicit FsServer(FakeMount &mount);
	FsServer(const FsServer &) = delete;
	~FsServer();

	static Data handle_of(u64 inode);
	static Message error(const Message &request, int code);

	/* Those that have come and are not held. */
	void answer_all();
	void answer(const Message &request);
	/* Answers the oldest that is held of that type, or else all. */
	void release(int type = 0);
	/* Answers the Tnotify with an event for each of @fids. */
	void notify(const std::vector<u32> &fids, u8 kind = 1);
	/* Or with those recalls, which may be none. */
	void recall(const std::vector<u64> &inodes, bool is_of_all = false);
	/* Loses the connection, and what it held. */
	void cut();
	/* That, and its fids and locks. */
	void crash(bool loses_data = false);
	/* The requests of that type so far, placed or not. */
	std::vector<Message> all(int type) const;

	FakeMount &mount;
	/* It may empty the reply, which is then not sent. */
	std::function<void(const Message &request, Message &reply)> edit =
		[](const Message &, Message &) {};
	std::set<int> holds = { Tnotify };
	std::vector<Message> seen, held;
	std::set<u32> fids;
	Data file, xattr, entries;
	u32 most_data = ~0U; /* in one transfer */
	u16 credits = 34;
	bool is_reachable = true, is_async = false, blocks = false;
	bool gives_lease = false;
	u64 last_recall = 100;

private:
	void accept();
	void add_status(Message &reply, u32 mode, u64 inode) const;
	void add_entry(Message &reply, u32 mode, u64 inode) const;
	Message &add_lease(Message &reply, bool recalls_all = false) const;
	Message take_tnotify();
	Message reply_to(const Message &request);
	void open(const Message &request, Message &reply);
	void transfer(const Message &request, Message &reply);
	void give(const Message &request, Message &reply, Data data);
	Data fetch(const Message &request, size_t size);

	u64 instance_ = 1, verifier_ = 1;
};
