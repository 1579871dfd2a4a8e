/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The exports, which change with a reload and as names are resolved. */
#pragma once

#include <atomic>
#include <memory>

#include "host_names.hpp"

namespace p9rdmad
{

/* For any thread. */
class CurrentExports {
public:
	using Clock = std::chrono::steady_clock;
	/* Gives those clients the networks that their name has now. */
	using Resolve = std::function<void(Clients &)>;

	CurrentExports(Resolve resolve, HostNames::LookUp name_of)
		: resolve_(std::move(resolve)),
		  names_(std::move(name_of), [this] { generation_++; })
	{
	}

	void replace(Exports exports);
	std::shared_ptr<const Exports> get() const;

	/* Changes whenever a client's rule may have, and costs no lock to read. */
	uint64_t generation() const
	{
		return generation_;
	}

	/* These two may wait a few seconds, if there are wildcards. */
	Exports::Admission admit(const Address &client) const;
	Host host_at(const Address &client, bool wants_fresh = false) const;
	/* May wait; one thread at a time. Tries again the names that have failed. */
	void review(Clock::time_point now);

private:
	void complete(const Clients &found, uint64_t reload);

	const Resolve resolve_;
	mutable std::mutex mutex_;
	std::shared_ptr<const Exports> exports_;
	std::atomic<uint64_t> generation_ = 0;
	std::atomic<bool> has_wildcards_ = false;
	uint64_t reloads_ = 0;
	Clock::time_point retry_at_;
	Clock::duration retry_delay_{};
	mutable HostNames names_; /* last, as its threads use the rest */
};

} // namespace p9rdmad
