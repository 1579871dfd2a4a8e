/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A receive context, through the raw ioctls. Calls return 0 or an errno. */
#pragma once

#include <functional>
#include <vector>

#include "wire.hpp"

namespace hfi1
{

using Tids = std::vector<uint32_t>;

inline constexpr size_t max_tids = 2048;

struct Registration {
	int error;
	uint32_t length;
	Tids tids;
};

class File {
public:
	/* Files with the same number of @sharers, if any, share a context. */
	explicit File(uint16_t sharers = 0);
	File(const File &) = delete;
	~File();

	Registration update(uint64_t address, uint32_t length) const;
	Registration update(const Buffer &buffer) const;
	int free(const Tids &tids) const;
	/* In order of value. */
	Tids read_invalid() const;
	bool has_event() const;

	/* With any @tidlist. Updates @length and @count as the driver does. */
	int call_update(uint64_t address, uint32_t &length, const void *tidlist,
			uint32_t &count) const;
	int call_free(const void *tidlist, uint32_t count) const;
	int call_read_invalid(const void *tidlist, uint32_t &count) const;

	uint32_t context = 0;

private:
	int file_;
	const volatile uint64_t *events_ = nullptr;
};

/* For new contexts, until it is dropped. */
class DriverSettings {
public:
	explicit DriverSettings(size_t entries, bool caching = true);
	DriverSettings(const DriverSettings &) = delete;
	~DriverSettings();
};

Tids sorted(Tids tids);

/* Runs @job in a child, and returns what it does; -1 if it dies or throws. */
int in_child(const std::function<int()> &job);

/* Makes this process an ordinary user's, with that RLIMIT_MEMLOCK. */
void drop_privileges(size_t lockable_bytes);

} // namespace hfi1
