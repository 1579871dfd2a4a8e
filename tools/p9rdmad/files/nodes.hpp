/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The files of one export that its mounts have named of late, or have open. So a
 * handle mostly leads to its file with no system call.
 */
#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <unordered_map>
#include <vector>

#include "descriptors.hpp"

namespace p9rdmad
{

/* The descriptors that all exports have for nodes that are not open. */
struct NodeBudget {
	const size_t most;
	std::atomic<size_t> held = 0;
};

/* For any thread. Any call may wait for a disk, but none does under the lock. */
class Nodes {
public:
	using Clock = std::chrono::steady_clock;
	using Held = std::shared_ptr<const Node>;

	/* Of an idle node that is not lasting. */
	static constexpr std::chrono::seconds lifetime{ 10 };
	/* For a client that has just found a file to use it, though it is removed. */
	static constexpr std::chrono::seconds grace{ 2 };

	struct Use {
		const void *mount;
		Clock::time_point now = Clock::now();
	};

	/* While this lives, the node stays, even if its file has no name. */
	class Pin {
	public:
		Pin(Nodes &nodes, Held node, bool is_lasting, Use use);
		Pin(const Pin &) = delete;
		~Pin();

	private:
		Nodes &nodes_;
		const Held node_;
		const void *const mount_;
	};

	explicit Nodes(NodeBudget &budget) : budget_(budget)
	{
	}

	~Nodes();

	/*
	 * For a file that has just been seen to have a name. Returns the node to
	 * use for it. One that @is_lasting stays until its room is needed.
	 */
	Held add(Held node, bool is_lasting, Use use);
	/* ENOENT if it is not here, and ESTALE if its file has gone. */
	int find(std::string_view identity, Use use, Held &node);
	/* The file has lost its last name. */
	void note_removal(const Node &node, Use use);
	/* About once a second. There are @exports that share the budget. */
	void review(Clock::time_point now, size_t exports);

private:
	/* In the order in which they give way. */
	enum Kind : u8 { removed, passing, lasting, open, kinds };

	struct Entry {
		const std::string identity;
		Held node;
		Kind kind = open;
		bool is_lasting = false, is_removed = false;
		u32 pins = 0;
		const void *mount = nullptr; /* the last to use it */
		Clock::time_point used_at{}, used_by_other_at{};
		Clock::time_point linked_at{}; /* when it last had a name */
	};
	using Entries = std::list<Entry>; /* the least recently used first */
	using At = Entries::iterator;

	/* With the lock. What is moved to @dropped is closed once that is let go. */
	At enter(Held &node, bool is_lasting, Use use);
	void move(At entry, Kind kind);
	void touch(At entry, Use use);
	void drop(At entry, Entries &dropped);
	void make_room(Entries &dropped);
	std::vector<Held> next_to_check(Clock::time_point now);

	/* Without it. */
	void forget(const Node &node);

	NodeBudget &budget_;
	std::mutex mutex_;
	Entries entries_[kinds];
	std::unordered_map<std::string_view, At> index_;
	size_t next_bucket_ = 0;
};

} // namespace p9rdmad
