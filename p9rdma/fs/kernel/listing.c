// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * All the names in a directory that is delegated. A lookup finds there that its name is
 * absent, or the number of an inode that came with the listing.
 */
#include <linux/sizes.h>
#include <linux/stringhash.h>

#include "fs.h"

#define MOST_NAME_BYTES SZ_2M
#define LARGEST_DIRECTORY SZ_1M /* by the size that the server gives */
/* That needs no RDMA. A directory of one block most often has few names. */
#define SMALL_PART (7 * SZ_1K)
#define LARGE_PART SZ_64K
#define MADE_BITS 1024
/* Entries cost the server much, so each that is used pays for this many. */
#define ENTRIES_PER_USE 4
#define MOST_UNUSED_ENTRIES 512

enum name_state { NAME_ONLY, HAS_INODE, CHANGED };

struct listed_name {
	u64 inode, next;
	u8 type, state, length;
	u8 bytes[];
};

/* Its directory's i_lock guards what changes. */
struct p9rdma_listing {
	struct rcu_head rcu;
	refcount_t users;
	bool is_outdated; /* we have changed the directory */
	DECLARE_BITMAP(made,
		       MADE_BITS); /* hashes of names that we may have added */
	u32 size, index_mask;
	u32 *index; /* one above the offset of each name, by its hash */
	u8 names[] __aligned(8);
};

/* Names, while they are fetched. */
struct gathering {
	struct p9rdma_fetch part;
	struct p9rdma_buffer buffer;
	u8 *room;
	u8 *names;
	u32 size, capacity, count, last;
	bool wants_entries;
};

static u32 size_for(u32 length)
{
	return ALIGN(offsetof(struct listed_name, bytes) + length, 8);
}

static struct listed_name *name_at(const u8 *names, u32 offset)
{
	return (struct listed_name *)(names + offset);
}

static u32 hash_name(const struct p9rdma_listing *listing, const u8 *bytes,
		     u32 length)
{
	return full_name_hash(listing, (const char *)bytes, length);
}

/* The slot that has that name, or else a free one. */
static u32 *slot_for(const struct p9rdma_listing *listing, const u8 *bytes,
		     u32 length)
{
	for (u32 at = hash_name(listing, bytes, length);; at++) {
		u32 *slot = &listing->index[at & listing->index_mask];
		const struct listed_name *name;

		if (!*slot)
			return slot;
		name = name_at(listing->names, *slot - 1);
		if (name->length == length &&
		    !memcmp(name->bytes, bytes, length))
			return slot;
	}
}

static struct p9rdma_listing *make_listing(const u8 *names, u32 size, u32 count)
{
	const u32 slots = roundup_pow_of_two(2 * count + 1);
	struct p9rdma_listing *listing =
		kvzalloc(sizeof(*listing) + size + slots * sizeof(u32),
			 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	if (!listing)
		return NULL;
	refcount_set(&listing->users, 1);
	listing->size = size;
	listing->index_mask = slots - 1;
	listing->index = (u32 *)(listing->names + size);
	for (u32 at = 0; at < size;) {
		const struct listed_name *name = name_at(names, at);

		memcpy(listing->names + at, name, size_for(name->length));
		*slot_for(listing, name->bytes, name->length) = at + 1;
		at += size_for(name->length);
	}
	return listing;
}

/* Under a spin lock too. */
void p9rdma_put_listing(struct p9rdma_listing *listing)
{
	if (listing && refcount_dec_and_test(&listing->users))
		kvfree_rcu(listing, rcu);
}

void p9rdma_forget_listing(struct inode *directory)
{
	struct p9rdma_delegation *delegation = &p9rdma_i(directory)->delegation;

	p9rdma_put_listing(delegation->listing);
	delegation->listing = NULL;
	delegation->misses = 0;
	delegation->prefetches = 0;
	delegation->is_too_large = false;
}

void p9rdma_outdate_listing(struct inode *directory)
{
	struct p9rdma_listing *listing =
		p9rdma_i(directory)->delegation.listing;

	if (listing)
		listing->is_outdated = true;
}

void p9rdma_doubt_listed(struct inode *directory, const struct qstr *name)
{
	struct p9rdma_listing *listing =
		p9rdma_i(directory)->delegation.listing;
	u32 found;

	if (!listing)
		return;
	found = *slot_for(listing, name->name, name->len);
	if (found)
		name_at(listing->names, found - 1)->state = CHANGED;
	else
		__set_bit(hash_name(listing, name->name, name->len) % MADE_BITS,
			  listing->made);
}

/* It takes over @listing, which was right at @stamp. */
static void keep(struct inode *directory, struct p9rdma_listing *listing,
		 u64 stamp)
{
	spin_lock(&directory->i_lock);
	if (p9rdma_held_since(directory) &&
	    p9rdma_is_unrecalled(directory, stamp) &&
	    p9rdma_is_unchanged(directory, stamp))
		swap(listing, p9rdma_i(directory)->delegation.listing);
	spin_unlock(&directory->i_lock);
	p9rdma_put_listing(listing);
}

/* It lacks "." and "..", and so is only for lookups. */
void p9rdma_note_empty(struct inode *directory, u64 stamp)
{
	struct p9rdma_listing *listing = make_listing(NULL, 0, 0);

	if (!listing)
		return;
	listing->is_outdated = true;
	keep(directory, listing, stamp);
}

static int add_name(struct gathering *all, const struct p9rdma_dirent *dirent,
		    enum name_state state)
{
	const u32 size = size_for(dirent->name.length);
	struct listed_name *name;

	if (all->size + size > all->capacity) {
		const u32 capacity = max_t(u32, 4 * all->capacity, SZ_2K);
		u8 *larger;

		if (capacity > MOST_NAME_BYTES)
			return -E2BIG;
		larger = kvmalloc(capacity, GFP_KERNEL | __GFP_NOWARN);
		if (!larger)
			return -ENOMEM;
		if (all->size)
			memcpy(larger, all->names, all->size);
		kvfree(all->names);
		all->names = larger;
		all->capacity = capacity;
	}
	name = name_at(all->names, all->size);
	name->inode = dirent->inode;
	name->next = dirent->next;
	name->type = dirent->type;
	name->state = state;
	name->length = dirent->name.length;
	memcpy(name->bytes, dirent->name.bytes, name->length);
	all->last = all->size;
	all->size += size;
	all->count++;
	all->part.offset = dirent->next;
	return 0;
}

/* Each inode stays in the VFS's cache, with no dentry, until it is wanted. */
static noinline int add_names(struct super_block *sb, struct gathering *all,
			      struct p9rdma_text rest, u64 stamp)
{
	int err = 0;

	while (!err && rest.length) {
		struct p9rdma_dirent dirent;
		struct p9rdma_entry entry;
		const int has_entry =
			p9rdma_fs_next_listed(&rest, &dirent, &entry);
		struct inode *inode =
			has_entry > 0 ? p9rdma_iget(sb, &entry, stamp) : NULL;

		if (has_entry < 0)
			return has_entry;
		if (!IS_ERR_OR_NULL(inode)) {
			iput(inode);
			atomic_inc(&p9rdma_sb(sb)->unused_entries);
		}
		err = add_name(all, &dirent,
			       IS_ERR_OR_NULL(inode) ? NAME_ONLY : HAS_INODE);
	}
	return err;
}

static noinline int fetch_part(struct inode *directory, struct gathering *all,
			       u64 *stamp)
{
	const u32 size = all->room || i_size_read(directory) > SZ_4K ?
				 LARGE_PART :
				 SMALL_PART;
	struct p9rdma_ask ask;
	int length;

	if (size != all->part.size) {
		kvfree(all->room);
		all->room = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
		all->part.size = size;
	}
	if (!all->room)
		return -ENOMEM;
	all->part.data = p9rdma_use_buffer(&all->buffer, all->room,
					   all->part.size, READ);
	length = p9rdma_ask(&ask, directory, NULL, p9rdma_fs_list, &all->part,
			    all->wants_entries);
	*stamp = ask.stamp;
	return length;
}

/* Whoever wants it goes without if this fails. */
static noinline void fetch_listing(struct inode *directory, bool wants_entries)
{
	const u64 start = p9rdma_stamp(directory->i_sb);
	struct gathering all = { .wants_entries = wants_entries };
	int err = i_size_read(directory) > LARGEST_DIRECTORY ? -E2BIG : 0;

	if (err || !p9rdma_was_held_at(directory, start))
		return;
	while (!err && !all.part.at_end) {
		u64 stamp;
		const int length = fetch_part(directory, &all, &stamp);

		err = length < 0 ? length :
				   add_names(directory->i_sb, &all,
					     (struct p9rdma_text){ all.room,
								   length },
					     stamp);
	}
	if (!err && all.count) {
		struct p9rdma_listing *listing;

		name_at(all.names, all.last)->next = LLONG_MAX;
		listing = make_listing(all.names, all.size, all.count);
		if (listing)
			keep(directory, listing, start);
	}
	if (err == -E2BIG)
		WRITE_ONCE(p9rdma_i(directory)->delegation.is_too_large, true);
	kvfree(all.names);
	kvfree(all.room);
}

static bool can_list(struct inode *directory)
{
	const struct p9rdma_delegation *delegation =
		&p9rdma_i(directory)->delegation;

	return p9rdma_allowed_since(directory, MAY_READ) &&
	       !READ_ONCE(delegation->is_too_large) &&
	       !READ_ONCE(delegation->changes);
}

static bool entries_are_used(const struct inode *directory)
{
	return atomic_read(&p9rdma_sb(directory->i_sb)->unused_entries) <
	       MOST_UNUSED_ENTRIES;
}

static void pay_for_entries(const struct inode *directory, int count)
{
	atomic_t *unused = &p9rdma_sb(directory->i_sb)->unused_entries;

	if (atomic_read(unused) > 0)
		atomic_sub(count, unused);
}

static struct p9rdma_listing *take_current(struct inode *directory)
{
	struct p9rdma_listing *listing;

	spin_lock(&directory->i_lock);
	listing = p9rdma_i(directory)->delegation.listing;
	if (listing && !listing->is_outdated && p9rdma_trusted_since(directory))
		refcount_inc(&listing->users);
	else
		listing = NULL;
	spin_unlock(&directory->i_lock);
	return listing;
}

struct p9rdma_listing *p9rdma_get_listing(struct inode *directory)
{
	struct p9rdma_listing *listing = take_current(directory);

	if (listing)
		p9rdma_count_hit(directory);
	if (listing || !can_list(directory))
		return listing;
	fetch_listing(directory, i_size_read(directory) <= SZ_32K &&
					 entries_are_used(directory));
	return take_current(directory);
}

void p9rdma_emit_listing(const struct p9rdma_listing *listing, u32 *offset,
			 struct dir_context *context)
{
	while (*offset < listing->size) {
		const struct listed_name *name =
			name_at(listing->names, *offset);

		if (!dir_emit(context, (const char *)name->bytes, name->length,
			      name->inode, name->type))
			return;
		context->pos = name->next;
		*offset += size_for(name->length);
	}
}

static int test_listed(struct inode *inode, void *data)
{
	return p9rdma_i(inode)->number == *(u64 *)data &&
	       p9rdma_held_since(inode);
}

static struct inode *search(struct inode *directory, const struct qstr *name)
{
	const struct p9rdma_listing *listing;
	enum name_state state = NAME_ONLY;
	bool is_absent = false;
	u64 number = 0;

	spin_lock(&directory->i_lock);
	listing = p9rdma_i(directory)->delegation.listing;
	if (listing && p9rdma_allowed_since(directory, MAY_EXEC)) {
		const u32 found = *slot_for(listing, name->name, name->len);

		if (found) {
			state = name_at(listing->names, found - 1)->state;
			number = name_at(listing->names, found - 1)->inode;
		}
		is_absent = !found && !test_bit(hash_name(listing, name->name,
							  name->len) %
							MADE_BITS,
						listing->made);
	}
	spin_unlock(&directory->i_lock);
	if (is_absent)
		return ERR_PTR(-ENOENT);
	return state == HAS_INODE ?
		       ilookup5(directory->i_sb, number, test_listed, &number) :
		       NULL;
}

/* It takes more misses in a larger directory, and twice as many each time. */
static bool is_worth_listing(struct inode *directory)
{
	struct p9rdma_delegation *delegation = &p9rdma_i(directory)->delegation;
	const loff_t size = min_t(loff_t, i_size_read(directory), SZ_16M);
	u64 needed = 2 + max_t(loff_t, size - SZ_4K, 0) / 512;
	bool is_worth;

	if (!entries_are_used(directory))
		needed *= 8;
	spin_lock(&directory->i_lock);
	is_worth = ++delegation->misses >= needed << delegation->prefetches;
	if (is_worth) {
		delegation->misses = 0;
		delegation->prefetches = min(delegation->prefetches + 1, 16);
	}
	spin_unlock(&directory->i_lock);
	return is_worth;
}

struct inode *p9rdma_find_listed(struct inode *directory,
				 const struct qstr *name)
{
	struct inode *inode = search(directory, name);

	if (!inode && can_list(directory)) {
		pay_for_entries(directory, 1);
		if (!is_worth_listing(directory))
			return NULL;
		fetch_listing(directory, true);
		inode = search(directory, name);
	} else if (inode) {
		p9rdma_count_hit(directory);
	}
	if (!IS_ERR_OR_NULL(inode))
		pay_for_entries(directory, ENTRIES_PER_USE);
	return inode;
}
