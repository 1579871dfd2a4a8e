// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "users.hpp"

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

constexpr size_t most_entries = 65536;
constexpr size_t longest_name = 255;

} // namespace

/* While one thread asks again, or the database is down, the old answer serves. */
int Users::look_up(const Name &key, std::optional<Credentials> &account)
{
	std::unique_lock lock(mutex_);
	const auto known = entries_.find(key);
	const bool was_known = known != entries_.end();
	const Clock::time_point now = Clock::now();
	const Outages old_outages = was_known ? known->second.outages : ~0U;
	Outages outages = 0;
	Credentials found;

	if (was_known) {
		account = known->second.account;
		if (now < known->second.expiry)
			return 0;
		known->second.expiry = now + lifetime_;
	}
	lock.unlock();

	int error =
		services_.look_up_user(key.first, key.second, found, outages);

	if (outages & ~old_outages)
		error = ECONNREFUSED;
	if (error && error != ENOENT) {
		log_limited("cannot look up user " +
			    (key.second.empty() ? std::to_string(key.first) :
						  key.second) +
			    ": " + std::generic_category().message(error));
		return was_known ? 0 : EIO;
	}
	account = error ? std::nullopt : std::optional(std::move(found));
	lock.lock();
	if (entries_.size() >= most_entries)
		std::erase_if(entries_, [](const auto &entry) {
			return !entry.second.account;
		});
	entries_[key] = { account, Clock::now() + lifetime_, outages };
	return 0;
}

int Users::uid_of(std::string_view name, uint32_t &uid)
{
	std::optional<Credentials> account;
	const int error =
		name.empty() || name.size() > longest_name ?
			0 :
			look_up({ anonymous, std::string(name) }, account);

	uid = account ? account->uid : anonymous;
	return error;
}

int Users::credentials(uint32_t uid, const ExportOptions &options,
		       Credentials &found)
{
	std::optional<Credentials> account;

	if (uid == anonymous || options.squashes(uid)) {
		found = { options.anonuid, options.anongid, {} };
		return 0;
	}
	if (const int error = look_up({ uid, {} }, account))
		return error;
	if (!account) {
		found = { uid, no_group, {} };
		return known_only_ ? EACCES : 0;
	}
	found = std::move(*account);
	found.gid = options.map_group(found.gid);
	if (options.root_squash)
		std::erase(found.groups, 0);
	return 0;
}

int Users::credentials(const Caller &caller, const ExportOptions &options,
		       Credentials &found)
{
	if (caller.uid == anonymous || options.squashes(caller.uid))
		return credentials(caller.uid, options, found);
	if (options.manage_gids || caller.lacks_groups)
		PASS(credentials(caller.uid, options, found));
	else
		found = caller;
	found.gid = options.map_group(caller.gid);
	if (options.root_squash)
		std::erase(found.groups, 0);
	return 0;
}

int Users::admit(uint32_t uid, const ExportOptions &options)
{
	Credentials found;

	return known_only_ ? credentials(uid, options, found) : 0;
}

void Users::expire()
{
	const std::lock_guard lock(mutex_);

	for (auto &[key, entry] : entries_)
		entry.expiry = {};
}

} // namespace p9rdmad
