/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The names of clients, for wildcards. A slow name service holds up nobody for long. */
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>

#include "exports.hpp"

namespace p9rdmad
{

/* For any thread. If the name service fails, its last answer stands. */
class HostNames {
public:
	using Name = decltype(Host::name);
	using LookUp = std::function<Name(const Address &)>;

	/* Both are called in threads of our own. */
	HostNames(LookUp look_up, std::function<void()> on_change)
		: look_up_(std::move(look_up)), on_change_(std::move(on_change))
	{
	}

	~HostNames();

	/* May wait a few seconds, if @address is new or @wants_fresh. */
	Name find(const Address &address, bool wants_fresh);
	/* Whether any is still without an answer. */
	bool has_unknown();

private:
	using Clock = std::chrono::steady_clock;

	struct Entry {
		Name name;
		Clock::time_point expiry;
		bool is_being_asked = false;
	};

	void ask(const Address &address);

	const LookUp look_up_;
	const std::function<void()> on_change_;
	std::mutex mutex_;
	std::condition_variable answered_;
	std::map<std::array<uint8_t, 16>, Entry> entries_;
	unsigned threads_ = 0;
	bool is_slow_ = false;
};

} // namespace p9rdmad
