// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "session_table.hpp"

namespace p9rdmad
{
namespace
{

/* For an entry whose session is ending, so that its client is told to come back. */
constexpr u32 no_connection = ~0U;

} // namespace

SessionTable::SessionTable(SessionContext &context, const Config &config,
			   Recovery recovery, const Fd &replies)
	: context_(context), config_(config), recovery_(std::move(recovery)),
	  signer_(recovery_.key), caches_(replies, config.most)
{
}

std::shared_ptr<Session> SessionTable::make(const Address &client,
					    ReplyCache::Record &record,
					    bool is_recovering)
{
	const HandleKeys handle_keys = {
		signer_.sign("handles " + std::string(bytes_of(record.mount))),
		signer_.sign("files"),
	};

	return std::make_shared<Session>(context_, client, handle_keys, record,
					 is_recovering);
}

void SessionTable::load(Loader &in)
{
	if (in.number() != archive_format)
		throw std::runtime_error("it is in a later format");
	for (u64 left = in.number(); left; left--) {
		const auto found = entries_.find(in.plain<Key>());
		const auto address = in.plain<sockaddr_in6>();

		Loader::require(found != entries_.end());

		const auto session = make(
			Address(reinterpret_cast<const sockaddr *>(&address)),
			*found->second.record, false);

		session->load(in);
		found->second.session = session;
	}
}

void SessionTable::start(Loader *saved)
{
	const Clock::time_point now = Clock::now();
	std::set<Key> awaited = recovery_.lock_holders;
	size_t kept = 0;

	for (ReplyCache::Record *record : caches_.take_left()) {
		ReplyCache(*record).settle(recovery_.is_synced);
		entries_[record->mount] = { .record = record,
					    .expiry = now + config_.lease };
	}
	try {
		if (saved)
			load(*saved);
	} catch (const std::exception &error) {
		log(std::string(
			    "cannot take over what the last server left: ") +
		    error.what());
	}
	for (const auto &[key, entry] : entries_) {
		kept += bool(entry.session);
		if (entry.session && !entry.session->awaits_reclaim())
			awaited.erase(key);
	}
	if (kept)
		log("took over the open files and locks of " +
		    std::to_string(kept) + " mounts");
	context_.grace.start(std::move(awaited), now + config_.grace);
}

/* Another host, or an ordinary user of the same one, gets another key. */
SessionTable::Grant SessionTable::grant(const Address &client,
					const ResumeOffer &offer,
					u32 connection)
{
	const Key key = signer_.sign(
		(client.port() < IPPORT_RESERVED ? "root " : "user ") +
		std::string(bytes_of(client.bytes())) +
		std::string(bytes_of(offer.session)));
	const std::lock_guard lock(mutex_);
	auto found = entries_.find(key);

	if (found == entries_.end()) {
		ReplyCache::Record *record = caches_.make(key);

		if (!record)
			return {};
		found = entries_.emplace(key, Entry{ .record = record }).first;
	}

	Entry &entry = found->second;

	if (entry.connection)
		return { .old_connection = entry.connection };
	if (!entry.session) {
		entry.session = make(client, *entry.record, offer.msize.get());
		entry.session->cache()->forget_locks();
	}
	entry.session->end_lease();
	entry.connection = connection;
	return { .session = entry.session };
}

ServerState SessionTable::state_of(Session &session) const
{
	return { session.cache()->id(), session.instance(), recovery_.verifier,
		 recovery_.synced_verifier };
}

/* Closing files can wait for a disk, so the lock is dropped meanwhile. */
bool SessionTable::end(const Key &key, bool may_reclaim,
		       std::unique_lock<std::mutex> &lock)
{
	Entry &entry = entries_.at(key);
	std::shared_ptr<Session> session = std::move(entry.session);

	entry.connection = no_connection;
	lock.unlock();
	if (session && !session->give_up_locks(may_reclaim)) {
		lock.lock();
		entry.session = std::move(session);
		entry.connection.reset();
		return false;
	}
	session.reset();
	lock.lock();
	caches_.free(*entry.record);
	entries_.erase(key);
	return true;
}

void SessionTable::release(std::shared_ptr<Session> session, bool has_ended)
{
	const Key key = session->cache()->record().mount;
	const bool ends = has_ended || session->is_empty();
	std::unique_lock lock(mutex_);
	Entry &entry = entries_.at(key);

	session.reset();
	if (ends && !is_saved_ && end(key, false, lock))
		return;
	entry.connection.reset();
	entry.expiry = Clock::now() + config_.lease;
}

void SessionTable::review(Clock::time_point now)
{
	context_.grace.review(now);

	std::unique_lock lock(mutex_);

	for (auto at = entries_.begin(); at != entries_.end() && !is_saved_;) {
		const Key key = at->first;
		Entry &entry = at->second;

		if (!entry.connection && entry.expiry <= now) {
			if (entry.session)
				log_limited(
					entry.session->client().text() +
					": it has not come back within --lease");
			if (!end(key, true, lock))
				entry.expiry = now + Grace::retry_time;
		}
		at = entries_.upper_bound(key);
	}
}

size_t SessionTable::save(Saver &out)
{
	const std::lock_guard lock(mutex_);
	const size_t count =
		std::ranges::count_if(entries_, [](const auto &each) {
			return bool(each.second.session);
		});

	is_saved_ = true;
	out.put(archive_format, count);
	for (const auto &[key, entry] : entries_) {
		if (!entry.session)
			continue;
		out.put_plain(key, entry.session->client());
		entry.session->save(out);
	}
	return count;
}

} // namespace p9rdmad
