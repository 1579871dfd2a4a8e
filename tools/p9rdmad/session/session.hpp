/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One mount's files, locks and replies. They outlast its connections, if it resumes. */
#pragma once

#include <functional>

#include "grace.hpp"
#include "mount.hpp"
#include "reply_cache.hpp"

namespace p9rdmad
{

/* What all sessions have in common. */
struct SessionContext {
	const CurrentExports &exports;
	Holders &holders;
	/* With a key for its handles, if it resumes. */
	std::function<std::unique_ptr<FileSystem>(
		const Address &, const std::optional<HandleKeys> &)>
		make_files;
	Grace grace{ holders };
};

class Session {
public:
	/* For a mount that ends with its connection. */
	Session(SessionContext &context, const Address &client);
	/* @is_recovering: the client has fids and locks that we know nothing of. */
	Session(SessionContext &context, const Address &client,
		const HandleKeys &handle_keys, ReplyCache::Record &record,
		bool is_recovering);

	/* For any number of threads at once. May wait. Returns what on_done() takes. */
	int serve(Job &job);
	/* May wait. False if the session must be kept, for a client that @may_reclaim. */
	bool give_up_locks(bool may_reclaim);

	/* For a mount that resumes. See Resumable. */
	void set_waker(std::function<void()> waker)
	{
		resumable().set_waker(std::move(waker));
	}

	void end_lease()
	{
		resumable().end_lease();
	}

	std::shared_ptr<const DelegationCounts> delegation_counts()
	{
		return resumable().delegation_counts();
	}

	void save(Saver &out);
	void load(Loader &in);

	FileSystem &files()
	{
		return mount_.files();
	}

	/* Null unless it resumes. */
	ReplyCache *cache()
	{
		return cache_ ? &*cache_ : nullptr;
	}

	const Address &client() const
	{
		return client_;
	}

	u64 instance() const
	{
		return instance_;
	}

	/* Whether a client that came back would miss nothing. */
	bool is_empty()
	{
		return !is_recovering_ && resumable().has_no_fids();
	}

	bool awaits_reclaim() const
	{
		return awaits_reclaim_;
	}

private:
	Resumable &resumable()
	{
		return *files().resumable();
	}

	const Key &key() const
	{
		return cache_->record().mount;
	}

	bool has_lost_result(const Request &request);
	int hold_back(Job &job);
	int perform_once(Job &job);
	int perform(Job &job);
	int repeat(Job &job);
	void note_locks();
	int reclaim_lock(Job &job);
	int finish_reclaim();

	SessionContext &context_;
	const Address client_;
	Mount mount_;
	std::optional<ReplyCache> cache_;
	u64 instance_ = 0;
	bool is_recovering_ = false;
	std::atomic<bool> awaits_reclaim_ = false;
	std::atomic<bool> is_lock_holder_ = false; /* on stable storage */
	std::mutex mutex_;
	std::set<u32> lost_; /* the fids whose reclaim has failed */
};

} // namespace p9rdmad
