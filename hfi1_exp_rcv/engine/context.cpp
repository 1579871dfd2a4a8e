// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "context.hpp"

using namespace exp_rcv;

Error Context::init(exp_rcv_chip *device, const exp_rcv_geometry &shape)
{
	if (shape.base % group_size || shape.count % group_size ||
	    shape.count > max_entries || !shape.max_pages)
		return Error::geometry;
	chip = device;
	geometry = shape;
	geometry.max_pages = min(shape.max_pages, max_entry_pages);
	groups_ = TRY(Array<Box<tid_group>>::make(shape.count / group_size));

	u16 index = 0;

	for (Box<tid_group> &group : groups_.span()) {
		group = TRY(make_box<tid_group>());
		group->number = index / group_size;
		for (Entry &entry : group->entries)
			entry.index = index++;
		empty_.add(group->number);
	}
	memory_bytes_.init(chip, sizeof(*this) + groups_.span().size() *
							 sizeof(tid_group));
	return Error::none;
}

/*
 * A whole group's worth takes an empty group, so that it needs no filler. Less
 * fills the gaps first. Empty groups are taken in rotation, which keeps a late
 * packet for a freed TID away from the next buffer for as long as can be.
 */
tid_group *Context::choose_group(u32 wanted)
{
	tid_group *partial = group(partial_.next(0));

	if (partial && wanted < group_size)
		return partial;

	tid_group *empty = group(empty_.next(next_empty_));

	if (!empty)
		empty = group(empty_.next(0));
	if (!empty)
		return partial;
	next_empty_ = empty->number + 1;
	return empty;
}

void Context::occupy(tid_group &group, u32 entries)
{
	group.used += entries;
	if (group.used)
		empty_.remove(group.number);
	if (group.used % group_size)
		partial_.add(group.number);
	else
		partial_.remove(group.number);
}

int exp_rcv_context_create(exp_rcv_chip *chip, const exp_rcv_geometry *geometry,
			   Context **context)
{
	return report(chip, create(context, chip, *geometry));
}

void exp_rcv_context_destroy(Context *context)
{
	destroy(context);
}
