/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a mount's fids stand for. */
#pragma once

#include "append_turn.hpp"
#include "delegations.hpp"
#include "lock_watches.hpp"
#include "locks.hpp"
#include "nodes.hpp"
#include "per_file.hpp"
#include "users.hpp"

namespace p9rdmad
{

/* What a mount's open fids for one file have in common. */
struct Inode {
	Inode(FileId id, MountLimit &lock_limit, LockEvents &events);

	const FileId id;
	LockEvents &events;
	std::mutex mutex;
	Locks locks;
};

class OpenFile {
public:
	OpenFile(std::shared_ptr<Inode> inode, Locks::Opened description);
	OpenFile(const OpenFile &) = delete;
	~OpenFile();

	const std::shared_ptr<Inode> inode;
	const Locks::Opened description;

	/* These three are for a Topenat, and are set before it has a fid. */
	std::optional<Nodes::Pin> pin;
	std::optional<Caller> opener; /* which the next server does not learn */
	std::unique_ptr<Delegations::Writer> writer; /* nor this */

	std::mutex seeking; /* guards the description's offset, and the rest */
	/* In a directory; or how far a regular file's unfinished append has got. */
	std::optional<u64> position = 0;
	std::optional<bool> has_hashed_offsets;
	std::shared_ptr<AppendTurn> turn; /* from its first Tappend on */
};

/* An extended attribute that has been fetched, or is yet to be stored. */
struct Xattr {
	Charge charge;
	std::vector<u8> value;
	std::optional<std::string> name; /* to store it under */
	u32 flags = 0;
	std::mutex mutex;
	u64 written = 0;
};

/* Never changes: a request that changes a fid puts another in its place. */
struct Fid {
	Charge charge;
	u32 uid; /* as the client gave it */
	std::shared_ptr<const Node> node;
	std::shared_ptr<OpenFile> file{};
	std::shared_ptr<Xattr> xattr{};
};

/* For any thread. Closing can wait for a disk, so no file is closed under its lock. */
class Fids {
public:
	using Held = std::shared_ptr<const Fid>;

	/* These give null for a number that is not in use. */
	Held find(u32 number);
	Held remove(u32 number);
	std::map<u32, Held> all();
	bool empty();
	/* EBADF unless the number stands for @expected, which may be null. */
	int set(u32 number, const Held &expected, Fid fid);

	/* Whether any stands for that file. It looks at each. */
	bool knows(const Node &node);

private:
	std::mutex mutex_;
	std::map<u32, Held> fids_;
};

} // namespace p9rdmad
