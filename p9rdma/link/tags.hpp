/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Tags on the wire. The 9P core reuses its lowest free tag at once, so a reply
 * sent twice could pass for the next request's. These go round all 65,535.
 */
#pragma once

#include <rdmaxx/9p/wire.hpp>
#include <rdmaxx/memory.hpp>

namespace p9rdma
{

template <typename Owner> class Tags {
public:
	/* May sleep. At most @most will be taken at a time. */
	Error init(u32 most)
	{
		u32 size = 2;

		while (size < 2 * most)
			size *= 2;
		entries_ = TRY(Array<Entry>::make(size));
		return Error::none;
	}

	u16 take(Owner *owner)
	{
		do {
			last_++;
		} while (last_ == no_tag || entry(last_).owner);
		entry(last_) = { owner, last_ };
		return last_;
	}

	/* For Tversion, which has its tag by rule and travels alone. */
	u16 take_no_tag(Owner *owner)
	{
		entry(no_tag) = { owner, no_tag };
		return no_tag;
	}

	/* Null unless @tag is taken. */
	Owner *find(u16 tag) const
	{
		return entry(tag).tag == tag ? entry(tag).owner : nullptr;
	}

	void put(u16 tag)
	{
		entry(tag).owner = nullptr;
	}

private:
	struct Entry {
		Owner *owner;
		u16 tag;
	};

	Entry &entry(u16 tag) const
	{
		const Span<Entry> all = entries_.span();

		return all.data()[tag & (all.size() - 1)];
	}

	Array<Entry> entries_;
	u16 last_ = no_tag;
};

} // namespace p9rdma
