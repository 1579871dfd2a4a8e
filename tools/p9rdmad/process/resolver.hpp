/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Hosts and netgroups, from this machine's name service. */
#pragma once

#include <chrono>
#include <map>

#include <tools/p9rdmad/exports/exports.hpp>

namespace p9rdmad
{

/* If a name that it has resolved before fails, the last answer stands. */
class Resolver {
public:
	using Clock = std::chrono::steady_clock;
	using Failures = std::vector<std::string>;

	/* Once failures have taken that long in all, it stops asking. */
	void start_round(Clock::duration patience);
	/* May wait. Fills in the networks of a name, and says what went wrong. */
	Failures resolve(Clients &clients);

private:
	using Hosts = std::vector<std::string>;

	template <typename Value> struct Known {
		std::optional<Value> value;
		std::string failure;
		unsigned round = 0;
	};

	template <typename Value, typename LookUp>
	const std::optional<Value> &ask(Known<Value> &known,
					const std::string &what,
					Failures &failures, LookUp look_up);

	unsigned round_ = 1;
	Clock::duration patience_ = Clock::duration::max();
	std::map<std::string, Known<std::vector<Network>>> hosts_;
	std::map<std::string, Known<Hosts>> netgroups_;
};

/* May wait. As for Host::name. A name counts only if it leads back to @address. */
std::optional<std::string> name_of(Address address);

} // namespace p9rdmad
