/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The machine that the card is plugged into: its memory and its clock. */
#pragma once

#include <functional>
#include <map>

#include "bytes.hpp"
#include "qemu.h"

namespace card
{

using Nanoseconds = int64_t;

constexpr Nanoseconds microsecond = 1000, millisecond = 1000 * microsecond;

/* Which faults the test expects. Any other ends QEMU. */
enum class Tolerance : u32 { none, remote_keys, all, late_regions };

class Host {
public:
	explicit Host(card_device *device) : device_(device)
	{
	}

	card_device *device() const
	{
		return device_;
	}

	/* These throw if the guest's IOMMU refuses. */
	void read(u64 address, Bytes bytes) const;
	void write(u64 address, ConstBytes bytes) const;
	u32 read_word(u64 address) const;
	/* The last byte says that the entry is the driver's, so it goes last. */
	void write_entry(u64 address, ConstBytes bytes) const;

	void at(Nanoseconds time, std::function<void()> action);
	/* Runs the actions that are due. */
	void wake();
	void cancel_actions();

	/* Returns only if the test tolerates all faults, or the @needed kind. */
	void report(const Fault &fault, Tolerance needed = Tolerance::all);

	Tolerance tolerance = Tolerance::none;
	u32 faults = 0; /* that were tolerated */
	u32 idle_arms = 0; /* doorbells to arm a queue that was armed */
	u32 losing_queue = 0, events_to_lose = 0; /* see card.hpp */

private:
	card_device *device_;
	std::multimap<Nanoseconds, std::function<void()>> actions_;
};

/* A queue's memory, as the list of pages that the driver gave for it. */
class Pages {
public:
	/* As in a context: the size is above 4 KiB, and the offset in 64ths. */
	Pages(ConstBytes list, u32 log_page_size, u32 page_offset);

	u64 address(u64 offset) const;

private:
	std::vector<u64> pages_;
	u64 page_size_;
	u64 start_;
};

/* The objects of one kind, by number. */
template <typename T> class Table {
public:
	explicit Table(const char *kind) : kind_(kind)
	{
	}

	template <typename... Args> u32 add(u32 number, Args &&...args)
	{
		all.try_emplace(number, std::forward<Args>(args)...);
		return number;
	}

	T *find(u32 number)
	{
		const auto found = all.find(number);

		return found == all.end() ? nullptr : &found->second;
	}

	T &operator[](u32 number)
	{
		if (T *found = find(number))
			return *found;
		throw Fault("there is no {} {:#x}", kind_, number);
	}

	void remove(u32 number)
	{
		(*this)[number];
		all.erase(number);
	}

	/* For kinds that have few numbers. */
	u32 first_free(u32 first, u32 end)
	{
		while (find(first))
			first++;
		if (first >= end)
			throw Fault("every {} is in use", kind_);
		return first;
	}

	std::map<u32, T> all;

private:
	const char *kind_;
};

} // namespace card
