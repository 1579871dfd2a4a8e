// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * What may be answered from an inode. It is trusted while its delegation is held and
 * the mount has a lease. The server recalls none for our own changes, so those are
 * announced here. Documentation/design/delegations.md has the reasoning.
 */
#include <linux/cred.h>
#include <linux/hash.h>

#include "fs.h"

#define ACCESS_BITS 7ULL /* in a slot of @users */

static struct p9rdma_delegation *delegation_of(const struct inode *inode)
{
	return &p9rdma_i(inode)->delegation;
}

static struct p9rdma_lease *lease_of(struct p9rdma_mount *mount)
{
	return &container_of(mount, struct p9rdma_super, mount)->lease;
}

static atomic64_t *last_recall_of(struct p9rdma_lease *lease, u64 inode)
{
	return &lease->recalled[hash_64(inode, P9RDMA_RECALL_BITS)];
}

/* It runs while the machine sleeps, and nobody can set it. */
u64 p9rdma_lease_clock_ms(void)
{
	return ktime_to_ms(ktime_get_coarse_boottime());
}

void p9rdma_set_lease(struct p9rdma_mount *mount, u64 end_ms)
{
	atomic64_set_release(&lease_of(mount)->end, ms_to_ktime(end_ms));
}

bool p9rdma_take_lease_use(struct p9rdma_mount *mount)
{
	return xchg(&lease_of(mount)->is_used, false);
}

bool p9rdma_has_lease(const struct inode *inode)
{
	struct p9rdma_lease *lease = &p9rdma_sb(inode->i_sb)->lease;

	if (!READ_ONCE(lease->is_used))
		WRITE_ONCE(lease->is_used, true);
	/* Pairs with p9rdma_set_lease(), which follows the recalls. */
	return ktime_get_coarse_boottime() < atomic64_read_acquire(&lease->end);
}

u64 p9rdma_held_since(const struct inode *inode)
{
	/* Pairs with hold(), which has forgotten what the last one said. */
	const u64 since = atomic64_read_acquire(&delegation_of(inode)->since);

	return since && since > atomic64_read(&p9rdma_sb(inode->i_sb)
						       ->lease.all_recalled) ?
		       since :
		       0;
}

u64 p9rdma_trusted_since(const struct inode *inode)
{
	return p9rdma_has_lease(inode) ? p9rdma_held_since(inode) : 0;
}

/* With the i_lock. */
static void let_go(struct inode *inode)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);

	atomic64_set(&delegation->since, 0);
	delegation->has_status = false;
	WRITE_ONCE(delegation->pages_since, 0);
	p9rdma_forget_listing(inode);
}

static void drop_locked(struct inode *inode)
{
	let_go(inode);
	delegation_of(inode)->dropped = p9rdma_stamp(inode->i_sb);
}

void p9rdma_drop_delegation(struct inode *inode)
{
	spin_lock(&inode->i_lock);
	drop_locked(inode);
	spin_unlock(&inode->i_lock);
}

static int recall_inode(struct inode *inode, COMPAT_INODE_HASH hash, void *data)
{
	if (p9rdma_i(inode)->number == *(u64 *)data)
		p9rdma_drop_delegation(inode);
	return 0;
}

static void note_recall(atomic64_t *last, s64 stamp)
{
	s64 old = atomic64_read(last);

	while (old < stamp && !atomic64_try_cmpxchg(last, &old, stamp))
		;
}

/* A recall can overtake the reply that has the delegation. */
void p9rdma_recall(struct p9rdma_mount *mount, u64 inode)
{
	struct p9rdma_super *super =
		container_of(mount, struct p9rdma_super, mount);

	note_recall(last_recall_of(&super->lease, inode),
		    atomic64_inc_return(&super->clock));
	find_inode_nowait(READ_ONCE(super->sb), inode, recall_inode, &inode);
}

void p9rdma_recall_all(struct p9rdma_mount *mount)
{
	struct p9rdma_super *super =
		container_of(mount, struct p9rdma_super, mount);

	/* Or hold() could take a later stamp, and yet miss this. */
	atomic64_set(&super->lease.all_recalled, S64_MAX);
	atomic64_set(&super->lease.all_recalled,
		     atomic64_inc_return(&super->clock));
}

/* A reply from before our last change may yet make another inode for its file. */
void p9rdma_evict_delegation(struct inode *inode)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);

	spin_lock(&inode->i_lock);
	let_go(inode);
	note_recall(last_recall_of(&p9rdma_sb(inode->i_sb)->lease,
				   p9rdma_i(inode)->number),
		    max(delegation->changed, delegation->dropped));
	spin_unlock(&inode->i_lock);
}

/* The key is the mount's secret, so no user can choose groups that match another's. */
static u64 current_user_id(const struct inode *inode)
{
	const siphash_key_t *key = &p9rdma_sb(inode->i_sb)->lease.key;
	const struct cred *cred = current_cred();
	const struct group_info *groups = cred->group_info;
	const u64 ids = (u64)__kuid_val(cred->fsuid) << 32 |
			__kgid_val(cred->fsgid);

	return siphash_2u64(ids,
			    __siphash_unaligned(
				    groups->gid,
				    groups->ngroups * sizeof(kgid_t), key),
			    key) &
	       ~ACCESS_BITS;
}

static int access_in(u8 flags, u8 reads, u8 executes)
{
	return (flags & reads ? MAY_READ : 0) |
	       (flags & executes ? MAY_EXEC : 0);
}

static void note_access(struct inode *inode, u8 flags)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);
	const int own =
		access_in(flags, P9RDMA_USER_READS, P9RDMA_USER_EXECUTES);
	u32 slot = 0;
	u64 user;

	WRITE_ONCE(delegation->for_all,
		   access_in(flags, P9RDMA_ALL_READ, P9RDMA_ALL_EXECUTE));
	WRITE_ONCE(delegation->has_no_xattrs, flags & P9RDMA_NO_XATTRS);
	if (!own)
		return;
	user = current_user_id(inode);
	while (slot < P9RDMA_USERS &&
	       (atomic64_read(&delegation->users[slot]) & ~ACCESS_BITS) != user)
		slot++;
	if (slot == P9RDMA_USERS)
		slot = delegation->next_user++ % P9RDMA_USERS;
	atomic64_set(&delegation->users[slot], user | own);
}

u64 p9rdma_allowed_since(const struct inode *inode, int wanted)
{
	const struct p9rdma_delegation *delegation = delegation_of(inode);
	const u64 since = p9rdma_trusted_since(inode);
	u64 user;

	wanted &= ~READ_ONCE(delegation->for_all);
	if (!since || !wanted)
		return since;
	user = current_user_id(inode);
	for (u32 slot = 0; slot < P9RDMA_USERS; slot++) {
		const u64 known = atomic64_read(&delegation->users[slot]);

		if ((known & ~ACCESS_BITS) == user && !(wanted & ~known))
			return since;
	}
	return 0;
}

bool p9rdma_lacks_xattrs(const struct inode *inode)
{
	return p9rdma_trusted_since(inode) &&
	       READ_ONCE(delegation_of(inode)->has_no_xattrs);
}

bool p9rdma_is_unrecalled(const struct inode *inode, u64 stamp)
{
	struct p9rdma_lease *lease = &p9rdma_sb(inode->i_sb)->lease;
	const struct p9rdma_delegation *delegation = delegation_of(inode);

	return !delegation->drops && stamp > delegation->dropped &&
	       stamp > atomic64_read(&lease->all_recalled) &&
	       stamp > atomic64_read(
			       last_recall_of(lease, p9rdma_i(inode)->number));
}

bool p9rdma_was_held_at(const struct inode *inode, u64 stamp)
{
	const u64 since = p9rdma_held_since(inode);

	return since && since < stamp;
}

bool p9rdma_is_unchanged(const struct inode *inode, u64 stamp)
{
	const struct p9rdma_delegation *delegation = delegation_of(inode);

	return !delegation->changes && delegation->changed < stamp;
}

static bool hold(struct inode *inode, u8 flags, u64 stamp)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);
	const u64 since = p9rdma_stamp(inode->i_sb);

	/* No recall would find one that is not hashed. */
	if (!p9rdma_is_unrecalled(inode, stamp) || inode_unhashed(inode))
		return false;
	if (p9rdma_held_since(inode)) {
		note_access(inode, flags);
		return true;
	}
	let_go(inode);
	for (u32 slot = 0; slot < P9RDMA_USERS; slot++)
		atomic64_set(&delegation->users[slot], 0);
	note_access(inode, flags);
	atomic64_set_release(&delegation->since, since);
	return true;
}

static bool is_same_state(const struct p9rdma_status *one,
			  const struct p9rdma_status *other)
{
	return one->size == other->size &&
	       one->ctime.seconds == other->ctime.seconds &&
	       one->ctime.nanoseconds == other->ctime.nanoseconds;
}

bool p9rdma_has_status(const struct inode *inode)
{
	return delegation_of(inode)->has_status && p9rdma_held_since(inode);
}

bool p9rdma_take_delegation(struct inode *inode,
			    const struct p9rdma_status *status, u64 stamp)
{
	/* The recall for what a program on the server has done is on its way. */
	if (p9rdma_has_status(inode) && p9rdma_was_held_at(inode, stamp) &&
	    p9rdma_is_unchanged(inode, stamp) &&
	    !is_same_state(status, &p9rdma_i(inode)->status))
		drop_locked(inode);
	if (!(status->delegation & P9RDMA_DELEGATED &&
	      hold(inode, status->delegation, stamp)) &&
	    !p9rdma_was_held_at(inode, stamp))
		return false;
	if (!p9rdma_is_unchanged(inode, stamp) || p9rdma_has_status(inode))
		return false;
	delegation_of(inode)->has_status = true;
	return true;
}

/* One that is refused is asked for again after a second. */
bool p9rdma_should_ask_for_delegation(struct inode *inode)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);

	if (!p9rdma_has_lease(inode) ||
	    time_in_range_open(jiffies, READ_ONCE(delegation->asked),
			       READ_ONCE(delegation->asked) + HZ))
		return false;
	WRITE_ONCE(delegation->asked, jiffies);
	return true;
}

void p9rdma_begin_own_change(struct inode *inode, bool drops)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);

	spin_lock(&inode->i_lock);
	WRITE_ONCE(delegation->changes, delegation->changes + 1);
	delegation->drops += drops;
	delegation->has_status = false;
	WRITE_ONCE(delegation->pages_since, 0);
	if (drops)
		drop_locked(inode);
	else
		p9rdma_outdate_listing(inode);
	spin_unlock(&inode->i_lock);
}

void p9rdma_end_own_change(struct inode *inode, bool drops,
			   const struct p9rdma_status *status, u64 stamp)
{
	struct p9rdma_delegation *delegation = delegation_of(inode);

	spin_lock(&inode->i_lock);
	WRITE_ONCE(delegation->changes, delegation->changes - 1);
	delegation->drops -= drops;
	if (drops)
		drop_locked(inode);
	if (status)
		p9rdma_note_status_locked(inode, status, stamp);
	delegation->changed = p9rdma_stamp(inode->i_sb);
	spin_unlock(&inode->i_lock);
}
