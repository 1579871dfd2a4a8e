/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Memory keys: who may reach which memory, and at what DMA address it is. */
#pragma once

#include <set>

#include "host.hpp"

namespace card
{

enum Access : u8 {
	local_read = 1,
	local_write = 2,
	remote_read = 4,
	remote_write = 8
};

struct Segment {
	u32 length;
	u32 key;
	u64 address;
};

using Segments = std::vector<Segment>;

/* The data segments of a work queue entry, up to any that ends the list. */
Segments parse_segments(ConstBytes list);
u64 length_of(const Segments &segments);

class Keys {
public:
	explicit Keys(Host &host) : host_(host)
	{
	}

	/* From the input of CREATE_MKEY. */
	u32 create(u32 index, ConstBytes in);

	void destroy(u32 index)
	{
		keys_.remove(index);
	}

	void note_queue_pair(u32 pd)
	{
		domains_with_queue_pairs_.insert(pd);
	}

	/*
	 * All of these are false for a wrong key, which they have reported. The
	 * access says which way the bytes go.
	 */
	bool allows(u32 pd, Access access, const Segment &segment);
	bool copy(u32 pd, Access access, const Segment &segment, u64 offset,
		  Bytes bytes);
	bool copy(u32 pd, Access access, const Segments &list, u64 offset,
		  Bytes bytes);
	/* Carries out a UMR entry, which registers or invalidates a key. */
	bool update(u32 pd, u32 key, ConstBytes entry);
	/* For Send With Invalidate. */
	bool invalidate(u32 pd, u32 key);

	/* As allows(), with no report. Says what is wrong, or gives null. */
	const char *objection(u32 pd, Access access, const Segment &segment);

private:
	struct Key {
		u8 mode;
		u8 variant; /* the key's low byte */
		u8 access;
		bool free, any_address, updatable, remotely_invalidated;
		u32 pd;
		u32 log_page_size;
		u64 start, length;
		size_t capacity; /* of the translation, in bytes */
		Data translation; /* a list of pages, or of segments */
	};

	static void apply(Key &key, u64 mask, ConstBytes context);
	void note_registration(u32 index, const Key &key);
	bool was_a_late_region(u32 pd, u32 number);
	bool move(const Key &key, Access access, u64 address, Bytes bytes);
	bool refuse(u32 key, const char *why,
		    Tolerance needed = Tolerance::all);

	Host &host_;
	Table<Key> keys_{ "memory key" };
	std::set<u32> domains_with_queue_pairs_;
	/*
	 * By index, the domain and key of each region that a program registered
	 * after a queue pair of that domain. It stays until the index is reused.
	 */
	std::map<u32, std::pair<u32, u32>> late_regions_;
};

} // namespace card
