// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "host_names.hpp"

#include <algorithm>
#include <thread>

namespace p9rdmad
{
namespace
{

constexpr std::chrono::seconds patience(3), lifetime(60), retry_delay(1);
constexpr size_t most_entries = 65536;

} // namespace

HostNames::~HostNames()
{
	std::unique_lock lock(mutex_);

	answered_.wait(lock, [this] { return !threads_; });
}

void HostNames::ask(const Address &address)
{
	const Clock::time_point start = Clock::now();
	const Name name = look_up_(address);
	const std::lock_guard lock(mutex_);
	Entry &entry = entries_[address.bytes()];

	if (name && name != entry.name) {
		entry.name = name;
		on_change_();
	}
	entry.expiry = Clock::now() + (name ? lifetime : retry_delay);
	entry.is_being_asked = false;
	is_slow_ = Clock::now() - start >= patience;
	threads_--;
	answered_.notify_all();
}

HostNames::Name HostNames::find(const Address &address, bool wants_fresh)
{
	const auto key = address.bytes();
	std::unique_lock lock(mutex_);

	if (entries_.size() >= most_entries)
		std::erase_if(entries_, [](const auto &each) {
			return each.second.name.value_or("").empty() &&
			       !each.second.is_being_asked;
		});

	const auto [at, is_new] = entries_.try_emplace(key);
	Entry &entry = at->second;

	if (!entry.is_being_asked && Clock::now() >= entry.expiry &&
	    (wants_fresh || !entry.name)) {
		std::thread(&HostNames::ask, this, address).detach();
		entry.is_being_asked = true;
		threads_++;
	}
	if ((is_new || wants_fresh) && !is_slow_)
		is_slow_ = !answered_.wait_for(lock, patience, [&] {
			return !entries_[key].is_being_asked;
		});
	return entries_[key].name;
}

bool HostNames::has_unknown()
{
	const std::lock_guard lock(mutex_);

	return std::ranges::any_of(entries_, [](const auto &each) {
		return !each.second.name;
	});
}

} // namespace p9rdmad
