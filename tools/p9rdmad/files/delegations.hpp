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
#include "write_lease.hpp"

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
	class Writer;

	Delegations(Services &services, u64 most);

	/* Before all else. Those mounts may have delegations from the last server. */
	void start(const std::set<Key> &holders,
		   const std::set<Key> &writers = {});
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

	/* write_delegations.cpp */

	/* Whose gathered writes. The first two include those of the last server's holders. */
	enum Awaited : u8 { of_others, of_all, of_this_server };

	bool awaits_earlier_writers() const
	{
		return earlier_writers_;
	}

	/* False only if it has none. It takes no lock. */
	bool may_have_writer(FileId id) const;
	/* Recalls it. False if it is not back within @patience. @by may be null. */
	bool await_writer(FileId id, const Mount *by, Awaited awaited,
			  Clock::duration patience);
	/* If this has moved, a status that was read before await_writer() may be old. */
	u64 writers_ended() const
	{
		return writers_ended_;
	}

	/* Null if it has none. To open the file again would break its lease. */
	std::shared_ptr<Description> description_of_writer(FileId id);
	/* On SIGIO. Recalls those that other programs are waiting to open. */
	void note_lease_breaks();
	/* Before the descriptors pass to the next server. */
	void end_write_leases();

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

		/* Of write delegations, which a new connection does not settle. */
		size_t writers = 0;
		std::set<Writer *> recalled_writers;
		Clock::time_point writes_end{}, wrote_at{};
		bool has_written_back = true; /* since its last lease */
		bool was_writer = false; /* under the last server */
		bool may_write_back = false; /* what it had gathered by then */
		std::atomic<bool> is_revoked =
			false; /* until it has answered this: */
		u64 revocation = 0;
		std::atomic<u32> requests = 0; /* that are running */
		u32 waiting = 0; /* of those, for a recall */

		std::mutex storage;
		bool is_stored = false; /* under that */
		std::atomic<bool> is_stored_writer = false;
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
	void expire_earlier_holders(Clock::time_point now);
	void end_lease(Holder &holder);
	/* Until @is_over, for a request of @by's, which may be null. */
	bool wait(std::unique_lock<std::mutex> &lock, Holder *by,
		  Clock::duration patience,
		  const std::function<bool()> &is_over);
	void end(Writer &writer);
	/* Only one that another request or program @is_wanted by can be revoked. */
	void recall(Writer &writer, bool is_wanted);
	void recall_idle_writers(Clock::time_point now);
	bool must_await_writer(FileId id, const Holder *except);
	void stop_awaiting_writes(Holder &holder);
	void settle_writers(Holder &holder);
	void erase_writer_record(std::unique_lock<std::mutex> &lock,
				 Holder &holder);

	/* Without it. */
	size_t slot_of(FileId id) const;
	void review_writers(Holder &holder, Clock::time_point now);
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

	std::map<FileId, Writer *> writers_;
	std::array<std::atomic<u32>, 4096> writer_counts_{}; /* by slot_of() */
	std::atomic<size_t> earlier_writers_ = 0;
	std::atomic<u64> writers_ended_ = 0;
};

/* A write delegation, which goes with its open file. For any thread. */
class Delegations::Writer {
public:
	Writer(const Writer &) = delete;
	~Writer();

	bool is_held() const
	{
		return is_held_;
	}

	void note_use()
	{
		is_used_ = true;
	}

	void recall();

private:
	friend Delegations;

	Writer(Delegations &all, std::shared_ptr<Holder> holder, FileId id,
	       u64 inode, WriteLease lease)
		: all_(all), holder_(std::move(holder)), id_(id), inode_(inode),
		  lease_(std::move(lease))
	{
	}

	Delegations &all_;
	const std::shared_ptr<Holder> holder_;
	const FileId id_;
	const u64 inode_; /* by which its holder knows it */
	WriteLease lease_;
	u64 recall_ = 0; /* its number, once there is one */
	bool is_wanted_ = false;
	Clock::time_point used_at_{};
	std::atomic<bool> is_held_ = false, is_used_ = true;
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
	/* One that @is_own has no writer but this mount. */
	bool grant(const DelegationTable::Subject &file, const Facts &facts,
		   u64 since, bool is_own);
	void refuse_for_now(FileId id);

	/* For a Tnotify, by what becomes of the lease. Nothing if it has to wait. */
	enum Wish : u8 { gives_up, renews, is_refused };

	std::optional<DelegationTable::Recalls>
	notify(u64 answered, Wish wish, bool must_answer,
	       const ExportOptions &options);
	/* Waits, not for long, until its client knows of what others have done. */
	void catch_up();
	/* Its client is known to trust none of them until it has a lease again. */
	void end_lease();

	/* write_delegations.cpp */

	/* May wait. False if it is to have none. */
	bool enrol_as_writer();
	/* After grant(). Null if it is refused. */
	std::unique_ptr<Writer> grant_writes(FileId id, u64 inode,
					     WriteLease lease);
	/* With no recall: its client is known not to have taken it up. */
	void end_own_writer(FileId id);

	/* For what its client has gathered. @writer is the fid's, or null. */
	enum Standing : u8 { holds, held_before_restart, has_none };

	Standing standing_of(const Writer *writer);

	bool was_writer() const
	{
		return holder_->was_writer;
	}

	/* Its client may still count on locks that it has granted by itself. */
	bool is_revoked() const
	{
		return holder_->is_revoked;
	}

	/* While one lives, any delay is ours, and nothing of this mount's is revoked. */
	class Serving {
	public:
		explicit Serving(const Mount &mount)
			: count_(mount.holder_->requests)
		{
			count_++;
		}

		Serving(const Serving &) = delete;

		~Serving()
		{
			count_--;
		}

	private:
		std::atomic<u32> &count_;
	};

	void set_waker(std::function<void()> waker);

	std::shared_ptr<const DelegationCounts> counts() const
	{
		return holder_->counts;
	}

private:
	friend Delegations;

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
