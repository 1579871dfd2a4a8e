/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Keeps delegations and changes in order. Documentation/design/delegations.md has the
 * reasoning.
 */
#pragma once

#include <condition_variable>
#include <set>

#include "change_watches.hpp"
#include "delegation_table.hpp"
#include "services.hpp"

namespace p9rdmad
{

/* Those of all mounts. For any thread. */
class Delegations {
	struct Holder;

public:
	using Clock = DelegationTable::Clock;
	using Facts = DelegationTable::Facts;
	class Mount;
	class Change;

	Delegations(Services &services, u64 most);

	/* Before all else. Those mounts may have a lease from the last server. */
	void start(const std::set<Key> &holders);
	void recall_all();
	/* Recalls what other programs have opened or changed by now. */
	void take_events();
	/* Wakes each Tnotify that has waited long enough. */
	void renew_leases(Clock::time_point now);
	/* Calls those two. */
	[[noreturn]] void watch_for_ever();
	/* May wait. Forgets the holders that have gone, or have long been idle. */
	void review(Clock::time_point now);

	/* For Mount::grant(), before anything is read of its file. */
	u64 changes() const
	{
		return changes_;
	}

	/* These are set before it is used. */
	std::function<void()> on_first_lease = [] {
	}; /* to start watch_for_ever() */
	Clock::duration lease = std::chrono::seconds(13);
	Clock::duration renewal = std::chrono::seconds(3);
	DelegationTable table;
	DelegationCounts counts;

private:
	struct Holder : DelegationTable::Holder {
		Holder(Delegations &all, const Key &key);

		const Key key;
		std::string client;
		Clock::time_point renewed_at{};
		size_t mounts = 0;
		bool may_hold_any = false; /* from the last server */
		bool awaits_renewal = false;
		u64 logged_expiries = 0;

		std::mutex storage;
		bool is_stored = false; /* under that */
	};

	/* One that has been made, by a request or by another program. */
	struct Past {
		enum Kind : u8 { of_id, of_handle, of_any };

		Kind kind;
		FileId id{};
		const Holder *changer = nullptr;
		u64 handle = 0;
	};

	/* With the mutex. */
	std::shared_ptr<Holder> holder_for(const Key &key);
	void note(const Past &change);
	void recall_everything();
	bool has_changed(const DelegationTable::Subject &file, u64 since,
			 const Holder *except) const;
	bool awaits_earlier_holders(Clock::time_point now);
	void end_lease(Holder &holder);

	/* Without it. */
	void remove_if_gone(const std::shared_ptr<Holder> &holder);

	Services &services_;
	Limit limit_;
	ChangeWatches watches_;
	std::once_flag first_lease_;

	std::mutex reading_; /* from reading events until they have had effect */
	std::mutex mutex_;
	std::condition_variable answered_, directory_left_;
	std::map<Key, std::shared_ptr<Holder>> holders_;
	std::vector<std::shared_ptr<Holder>> earlier_holders_;
	std::vector<const Change *> running_;
	std::vector<Past> past_ = std::vector<Past>(1024); /* a ring */
	std::atomic<u64> changes_ = 0;
	size_t enrolled_ = 0; /* the holders that may have any */
	Clock::time_point next_renewals_{};
};

/* One mount's side. For any thread. */
class Delegations::Mount {
public:
	Mount(Delegations &all, const Key &key, const std::string &client);
	Mount(const Mount &) = delete;
	/* May wait. Its delegations stand until its lease is over. */
	~Mount();

	/* May wait. Its file system must stay mounted from then on. Returns an errno. */
	int enrol(dev_t device, const std::function<int(Fd &)> &make_group);

	bool is_enrolled() const
	{
		return is_enrolled_;
	}

	/* Whether it is worth going on to grant(). If so, it may know the @facts. */
	bool may_grant(FileId id, std::optional<Facts> &facts);
	/* One that @is_new has had no writer but this mount. */
	bool grant(const DelegationTable::Subject &file, const Facts &facts,
		   u64 since, bool is_new);
	void refuse_for_now(FileId id);

	/* For a Tnotify. Nothing if it has to wait. */
	std::optional<DelegationTable::Recalls>
	notify(u64 answered, bool renews, bool must_answer,
	       const ExportOptions &options);
	/* Waits, not for long, until its client knows of what others have done. */
	void catch_up();
	/* Its client is known to trust none of them until it has a lease again. */
	void end_lease();
	void set_waker(std::function<void()> waker);

	std::shared_ptr<const DelegationCounts> counts() const
	{
		return holder_->counts;
	}

private:
	friend Change;

	Delegations &all_;
	std::shared_ptr<Holder> holder_;
	std::unique_ptr<ChangeWatches::Use> watch_;
	std::atomic<bool> is_enrolled_ = false;
	std::optional<ExportOptions> options_; /* at its last Tnotify */
};

/* While this lives, no other mount is given a delegation for its files. */
class Delegations::Change {
public:
	/* What the changer's client knows of a file. */
	enum Knowledge : u8 { unaware, keeps_up, drops };

	/*
	 * It has @directories to itself, so that their names keep their files. @by may
	 * be null.
	 */
	Change(Delegations &all, const Mount *by,
	       const std::vector<FileId> &directories);
	Change(const Change &) = delete;
	~Change();

	/* Nobody has any delegation, so it need not be told its files. */
	bool is_of_any() const
	{
		return is_of_any_;
	}

	void add(FileId id, Knowledge knowledge);
	/*
	 * Recalls them. If it cannot go on at once, it gives up its directories, and
	 * waits up to @patience. It must then be made anew.
	 */
	enum Outcome : u8 { may_go_on, may_try_again, is_held_up };

	Outcome recall(Clock::duration patience);

private:
	friend Delegations;

	struct File {
		FileId id;
		Knowledge knowledge;
	};

	const Holder *changer_of(const File &file) const
	{
		return file.knowledge == unaware ? nullptr : by_;
	}

	bool must_wait(Clock::time_point now);
	void leave();

	Delegations &all_;
	Holder *const by_;
	std::vector<File> files_;
	size_t directories_ = 0; /* at the start of those */
	bool is_of_any_ = false, has_left_ = false;
};

} // namespace p9rdmad
