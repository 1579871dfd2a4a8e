/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A receive context's part of the RcvArray, which its sub-contexts share. */
#pragma once

#include <hfi1_exp_rcv/boundary.h>
#include <rdmaxx/list.hpp>

#include "bit_set.hpp"
#include "format.hpp"

namespace exp_rcv
{

using Watch = exp_rcv_watch;

/*
 * Free, with no watch; then live; then, if its buffer is unmapped, stale: clear
 * in the chip and holding nothing, but the user's until the user frees it.
 */
struct Entry {
	Entry *next; /* in a batch, while the context is locked */
	Watch *watch;
	exp_rcv_memory memory;
	u16 index; /* in the context */
	u16 first_page; /* in the watched buffer */
	bool live;
	bool listed; /* for the user to read, now or earlier */
	bool batched;

	u32 tid() const
	{
		return tid_word(index, memory.pages);
	}
};

/* Entries that are written together, as one line of write-combined memory. */
struct tid_group {
	static tid_group &of(Entry &entry)
	{
		return *reinterpret_cast<tid_group *>(&entry -
						      entry.index % group_size);
	}

	Entry entries[group_size]; /* first, for of() */
	u16 number;
	u8 used;
};

using Context = exp_rcv_context;

/* For the boundary: 0, or a negative errno whose cause has been counted. */
inline int report(exp_rcv_chip *chip, Error error)
{
	if (error == Error::none) [[likely]]
		return 0;
	exp_rcv_note_error(chip, error);
	return to_errno(error);
}

/* Counts in the context's memory_bytes for as long as it lives. */
class MemoryBytes : Immovable {
public:
	~MemoryBytes()
	{
		if (bytes_)
			exp_rcv_note_memory(chip_, -bytes_);
	}

	void init(exp_rcv_chip *chip, size_t bytes)
	{
		chip_ = chip;
		bytes_ = static_cast<s64>(bytes);
		exp_rcv_note_memory(chip_, bytes_);
	}

private:
	exp_rcv_chip *chip_ = nullptr;
	s64 bytes_ = 0;
};

/* Makes a T for the adaptor to own, if its init() succeeds. */
template <typename T, typename... Args> Error create(T **made, Args... args)
{
	auto object = TRY(make_box<T>());

	CHECK(object->init(args...));
	*made = object.leak();
	return Error::none;
}

} // namespace exp_rcv

struct exp_rcv_context : rdmaxx::Immovable {
	/* While one lives, do not allocate or touch user memory. */
	class [[nodiscard]] Guard : Immovable {
	public:
		explicit Guard(const exp_rcv_context &context)
			: chip_(context.chip)
		{
			exp_rcv_lock(chip_);
		}

		~Guard()
		{
			exp_rcv_unlock(chip_);
		}

	private:
		exp_rcv_chip *chip_;
	};

	rdmaxx::Error init(exp_rcv_chip *device, const exp_rcv_geometry &shape);

	/* The rest need the lock. */

	/* Null if there is no such group. @number may be a user's. */
	exp_rcv::tid_group *group(u32 number) const
	{
		const auto all = groups_.span();

		if (number >= all.size())
			return nullptr;
		return all.data()[rdmaxx::confine_index(number, all.size())]
			.get();
	}

	/* Where the next of @wanted entries should go; null if all are used. */
	exp_rcv::tid_group *choose_group(u32 wanted);
	void occupy(exp_rcv::tid_group &group, u32 entries);

	void vacate(exp_rcv::Entry &entry)
	{
		exp_rcv::tid_group &home = exp_rcv::tid_group::of(entry);

		entry.watch = nullptr;
		if (home.used-- == exp_rcv::group_size)
			partial_.add(home.number);
		if (!home.used) {
			partial_.remove(home.number);
			empty_.add(home.number);
		}
	}

	exp_rcv_chip *chip = nullptr;
	exp_rcv_geometry geometry{};

private:
	rdmaxx::Array<rdmaxx::Box<exp_rcv::tid_group>> groups_;
	exp_rcv::BitSet<exp_rcv::max_groups> empty_;
	exp_rcv::BitSet<exp_rcv::max_groups> partial_;
	u32 next_empty_ = 0;
	exp_rcv::MemoryBytes memory_bytes_;
};
