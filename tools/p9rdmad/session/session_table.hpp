/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The mounts that can resume, whether or not they are connected. */
#pragma once

#include <map>

#include "session.hpp"

namespace p9rdmad
{

/* What a server learns from stable storage as it starts. */
struct Recovery {
	Key key{};
	u64 verifier = 0;
	u64 synced_verifier = 0;
	std::set<Key> lock_holders{}, delegation_holders{}, writers{};
	bool is_synced =
		false; /* all that the last server changed is on disk */
};

/* For any thread. */
class SessionTable {
public:
	using Clock = std::chrono::steady_clock;

	struct Config {
		u32 most;
		Clock::duration lease, grace;
	};

	/* If it has no session, the mount still has that connection, or there is no room. */
	struct Grant {
		std::shared_ptr<Session> session{};
		std::optional<u32> old_connection{};
	};

	SessionTable(SessionContext &context, const Config &config,
		     Recovery recovery, const Fd &replies);

	/* Once, before any other. @saved is what the last server left, if anything. */
	void start(Loader *saved);
	/* For the connection with that number, until release(). */
	Grant grant(const Address &client, const ResumeOffer &offer,
		    u32 connection);
	ServerState state_of(Session &session) const;
	/* May wait. Its jobs must be done. If it @has_ended, nothing is kept. */
	void release(std::shared_ptr<Session> session, bool has_ended);
	/* May wait; one thread at a time. Ends the grace and the leases that are over. */
	void review(Clock::time_point now);
	/* For the next server. Returns how many there were. The process must then end. */
	size_t save(Saver &out);

private:
	struct Entry {
		ReplyCache::Record *record = nullptr;
		std::shared_ptr<Session>
			session{}; /* null after a crash, until it comes back */
		std::optional<u32> connection{};
		Clock::time_point expiry{};
	};

	std::shared_ptr<Session> make(const Address &client,
				      ReplyCache::Record &record,
				      bool is_recovering);
	void load(Loader &in);
	/* See Session::give_up_locks(). */
	bool end(const Key &key, bool may_reclaim,
		 std::unique_lock<std::mutex> &lock);

	SessionContext &context_;
	const Config config_;
	const Recovery recovery_;
	const Signer signer_;

	std::mutex mutex_;
	ReplyCaches caches_;
	std::map<Key, Entry> entries_;
	bool is_saved_ = false;
};

} // namespace p9rdmad
