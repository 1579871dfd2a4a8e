/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Who a client's user is here. */
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "services.hpp"

namespace p9rdmad
{

/* Who a request says that it is from. */
struct Caller : Credentials {
	bool lacks_groups = false; /* it has too many to send */
};

/* For any thread. The calls may wait, and return an errno. */
class Users {
public:
	using Clock = std::chrono::steady_clock;

	/* Stands for a name that is not known, and is always squashed. */
	static constexpr uint32_t anonymous = ~0U;
	/* That of an unknown ID. Any group that owns files would grant access. */
	static constexpr uint32_t no_group = ~1U;
	static constexpr std::chrono::seconds default_lifetime{ 10 };

	Users(Services &services, bool known_only,
	      Clock::duration lifetime = default_lifetime)
		: services_(services), known_only_(known_only),
		  lifetime_(lifetime)
	{
	}

	int uid_of(std::string_view name, uint32_t &uid);
	int credentials(uint32_t uid, const ExportOptions &options,
			Credentials &found);
	/* The same, but with the caller's own groups if the export takes them. */
	int credentials(const Caller &caller, const ExportOptions &options,
			Credentials &found);
	/* EACCES if it has to be known, and is not. */
	int admit(uint32_t uid, const ExportOptions &options);

	bool must_be_known() const
	{
		return known_only_;
	}

	/* So that each is looked up again when it is next used. */
	void expire();

private:
	using Name = std::pair<uint32_t, std::string>;

	struct Entry {
		std::optional<Credentials> account;
		Clock::time_point expiry;
		Outages outages; /* when that was the answer */
	};

	int look_up(const Name &key, std::optional<Credentials> &account);

	Services &services_;
	const bool known_only_;
	const Clock::duration lifetime_;
	std::mutex mutex_;
	std::map<Name, Entry> entries_;
};

} // namespace p9rdmad
