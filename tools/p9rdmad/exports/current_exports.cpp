// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "current_exports.hpp"

#include <algorithm>
#include <set>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

constexpr std::chrono::seconds first_delay(1), longest_delay(60);

} // namespace

void CurrentExports::replace(Exports exports)
{
	const std::lock_guard lock(mutex_);

	has_wildcards_ =
		std::ranges::any_of(exports.rules, [](const Rule &rule) {
			return rule.clients.kind == Clients::wildcard;
		});
	exports_ = std::make_shared<const Exports>(std::move(exports));
	retry_at_ = {};
	retry_delay_ = first_delay;
	reloads_++;
	generation_++;
}

std::shared_ptr<const Exports> CurrentExports::get() const
{
	const std::lock_guard lock(mutex_);

	return exports_;
}

Host CurrentExports::host_at(const Address &client, bool wants_fresh) const
{
	if (!has_wildcards_)
		return { client, std::nullopt };
	return { client, names_.find(client, wants_fresh) };
}

Exports::Admission CurrentExports::admit(const Address &client) const
{
	return get()->admit(host_at(client, true));
}

/* Until a netgroup is complete, those who were found once stay in it. */
void CurrentExports::complete(const Clients &found, uint64_t reload)
{
	const std::lock_guard lock(mutex_);

	if (reload != reloads_ ||
	    (!found.is_complete && found.networks.empty()))
		return;

	Exports exports = *exports_;

	for (Rule &rule : exports.rules) {
		if (rule.clients.name != found.name)
			continue;

		std::set<Network> all(found.networks.begin(),
				      found.networks.end());

		if (!found.is_complete)
			all.insert(rule.clients.networks.begin(),
				   rule.clients.networks.end());
		rule.clients.networks.assign(all.begin(), all.end());
		rule.clients.is_complete = found.is_complete;
	}
	exports_ = std::make_shared<const Exports>(std::move(exports));
	generation_++;
	if (found.is_complete)
		log("'" + found.name + "' has been resolved");
}

void CurrentExports::review(Clock::time_point now)
{
	/* Each mount then asks for its own client's name again. */
	if (has_wildcards_ && names_.has_unknown())
		generation_++;

	std::unique_lock lock(mutex_);
	const std::shared_ptr<const Exports> exports = exports_;
	const uint64_t reload = reloads_;
	std::set<std::string_view> tried;

	if (now < retry_at_)
		return;
	retry_at_ = now + retry_delay_;
	retry_delay_ =
		std::min<Clock::duration>(2 * retry_delay_, longest_delay);
	lock.unlock();
	for (const Rule &rule : exports->rules) {
		if (rule.clients.is_complete ||
		    !tried.insert(rule.clients.name).second)
			continue;

		Clients found(rule.clients.kind, rule.clients.name);

		resolve_(found);
		complete(found, reload);
	}
}

} // namespace p9rdmad
