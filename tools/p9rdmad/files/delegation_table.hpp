/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Who has a delegation for which file, and which recalls are unanswered. It is for
 * one thread at a time, makes no system call, and is told the time.
 */
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include <tools/p9rdmad/protocol/stats.hpp>

#include "descriptors.hpp"

namespace p9rdmad
{

class DelegationTable {
	struct File;

public:
	using Clock = std::chrono::steady_clock;
	using Time = Clock::time_point;
	struct Holder;

	/* What is found out once about a file, for all of its holders. */
	struct Facts {
		bool has_xattrs, has_acl;
		bool has_writer; /* whose stores to a mapping nothing would tell of */
	};

	struct Subject {
		FileId id;
		u64 handle; /* a hash, by which a notification names it */
		u64 inode; /* by which its holder knows it */
	};

	struct Delegation {
		File *file; /* null once no change need wait for it */
		u64 inode;
		u64 recall = 0; /* its number, once there is one */
		Time recalled_at{}, deadline{};
	};

	struct Holder {
		Holder(Limit &all, DelegationCounts &total, u64 first_recall);

		MountLimit limit;
		std::list<Delegation> held, recalled; /* the oldest first */
		Time lease_end{};
		/* Numbers of recalls. It trusts nothing up to @settled. */
		u64 last_recall, answered, settled;
		u64 recall_of_all = 0;
		std::function<void()> waker;
		const std::shared_ptr<DelegationCounts> counts =
			std::make_shared<DelegationCounts>();
		DelegationCounts &total;
	};

	/* What a holder is yet to answer. */
	struct Recalls {
		u64 last;
		bool is_of_all;
		std::vector<u64> inodes;
	};

	/* A file is not delegated for this long after a recall, or longer if they recur. */
	Clock::duration shortest_pause = std::chrono::seconds(1);

	bool holds(Holder &holder, FileId id) const;
	std::optional<Facts> facts_of(FileId id) const;
	bool is_paused(FileId id, Time now);
	void pause(FileId id, Time now);
	/* It keeps @facts unless they are null. False if there is no room. */
	bool grant(Holder &holder, const Subject &file, const Facts *facts,
		   Time now);

	/*
	 * For a change by @changer, which may be null, and keeps its own. Returns a
	 * holder that it must wait for, if any.
	 */
	Holder *recall(FileId id, const Holder *changer, Time now);
	/* For what another program has done already. */
	void recall_by_handle(u64 handle, bool has_changed, Time now);
	void recall_all(Holder &holder, Time now);
	/* Whether or not it is known to have that one. These two return their number. */
	u64 recall_from(Holder &holder, FileId id, u64 inode, Time now);
	/* Recalls all of one that has let others wait until its lease was over. */
	static u64 revoke(Holder &holder);
	/* With no recall: @holder is known to have dropped it. */
	void forget(Holder &holder, FileId id);
	/* For one that has no lease. */
	void forget_all(Holder &holder);

	void note_answer(Holder &holder, u64 last, Time now);
	Recalls recalls_for(Holder &holder, Time now);

	/* Whether any grant has lacked room since the last call. */
	bool take_shortage()
	{
		return std::exchange(was_short_, false);
	}

private:
	using At = std::list<Delegation>::iterator;

	struct File {
		FileId id;
		u64 handle;
		std::optional<Facts> facts{};
		std::map<Holder *, At> holders{};
	};

	struct Pause {
		Time end;
		Clock::duration length;
	};

	Pause &pause_of(FileId id);
	static void recall(Holder &holder, At delegation, Time now);
	void detach(Holder &holder, Delegation &delegation);
	void erase(Holder &holder, At delegation);

	std::map<FileId, File> files_;
	std::unordered_multimap<u64, FileId> by_handle_;
	/* Files that share one only go without delegations more often. */
	std::vector<Pause> pauses_ = std::vector<Pause>(4096);
	bool was_short_ = false;
};

} // namespace p9rdmad
