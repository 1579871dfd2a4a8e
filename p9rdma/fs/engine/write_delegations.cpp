// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "write_delegations.hpp"

#include "call.hpp"

namespace p9rdma
{
namespace
{

/* Each may have to be written back before a recall is answered. */
constexpr u32 most_write_delegations = 1024;
constexpr u32 most_gathered_pages = (64 << 20) / RDMAXX_PAGE_SIZE;

u32 pages_for(u32 count)
{
	return (count + RDMAXX_PAGE_SIZE - 1) / RDMAXX_PAGE_SIZE;
}

} // namespace

/* @visit may free the one that it is given. */
template <typename Visit>
void WriteDelegations::for_each_in(Bucket &bucket, Visit visit)
{
	for (WriteDelegation *at = bucket.delegations.front(), *next; at;
	     at = next) {
		next = at->next;
		visit(*at);
	}
}

template <typename Visit> void WriteDelegations::for_each(Visit visit)
{
	for (u32 at = 0; at < buckets && count_; at++)
		for_each_in(buckets_[at], visit);
}

/* The server ends it with no recall if a deferred open of its file arrives. */
void WriteDelegations::add(p9rdma_file &file, const p9rdma_entry &entry,
			   u32 uid, u8 flags, u64 start)
{
	Bucket &bucket = buckets_[file.inode % buckets];

	if (count_ == most_write_delegations ||
	    max(bucket.recalled, all_recalled_) > start ||
	    (inode_in(bytes_of(&entry.handle)) ^ file.inode) & inode_mask ||
	    (entry.status.mode & type_bits) != regular_type ||
	    find(bytes_of(&entry.handle)) ||
	    fs.files.may_be_deferred(file.inode))
		return;

	Box<WriteDelegation> made =
		make_box<WriteDelegation>(this, &file, &entry, uid, flags)
			.value();

	if (!made)
		return;
	made->knows_status = is_unchanged(file.inode, start);
	file.write_delegation = made.get();
	bucket.delegations.push_front(move(made));
	count_++;
}

WriteDelegation *WriteDelegations::find(ConstBytes handle) const
{
	WriteDelegation *at = count_ ? buckets_[inode_in(handle) % buckets]
					       .delegations.front() :
				       nullptr;

	while (at && !at->is_of(handle))
		at = at->next;
	return at;
}

WriteDelegation *WriteDelegations::find_trusted(ConstBytes handle) const
{
	WriteDelegation *it = find(handle);

	return it && it->is_trusted() &&
			       !buckets_[it->file.inode % buckets].changes ?
		       it :
		       nullptr;
}

void WriteDelegations::remove_if_done(WriteDelegation &it)
{
	if (it.is_held || it.is_busy())
		return;
	it.file.write_delegation = nullptr;
	buckets_[it.file.inode % buckets].delegations.remove(&it);
	count_--;
}

void WriteDelegations::give_up(p9rdma_file &file)
{
	if (WriteDelegation *it = file.write_delegation) {
		it->is_held = false;
		it->write_back(it->data);
		remove_if_done(*it);
	}
}

int WriteDelegations::write_back(Caller &caller, p9rdma_caller *task,
				 ConstBytes handle, u8 what)
{
	WriteDelegation *it = find(handle);

	return it && it->write_back(what) ? it->await(caller, task) : 0;
}

/* Those that others gather meanwhile keep it no longer than one more round each. */
int WriteDelegations::write_back_all(Caller &caller, p9rdma_caller *task)
{
	for_each([](WriteDelegation &it) {
		it.is_awaited = it.write_back(it.data);
	});
	for (Bucket &bucket : buckets_) {
		for (WriteDelegation *at = bucket.delegations.front(); at;) {
			if (take(at->is_awaited) && at->is_busy()) {
				PASS(at->await(caller, task));
				at = bucket.delegations.front();
			} else {
				at = at->next;
			}
		}
	}
	return 0;
}

/* A server that restarts compares the file's change time, so that must be known first. */
int WriteDelegations::write(Caller &caller, const p9rdma_op &op, p9rdma_io &io)
{
	const ConstBytes handle = bytes_of(op.handle);
	WriteDelegation *it = find_trusted(handle);

	if (it && (it->is_busy() || it->is_in_the_way(io))) {
		PASS(write_back(caller, op.caller, handle,
				io.kind == P9RDMA_APPEND && !it->knows_status ?
					it->status_too :
					it->data));
		it = find_trusted(handle);
	}
	if (!it || &it->file != op.file || it->is_busy() || !it->gather(io))
		return 0;
	if (!it->knows_status)
		(void)write_back(caller, op.caller, handle);
	return op.file->write_error ?: 1;
}

int WriteDelegations::set(Caller &caller, const p9rdma_op &op,
			  const p9rdma_changes &changes, p9rdma_status &status)
{
	const ConstBytes handle = bytes_of(op.handle);
	WriteDelegation *it = find_trusted(handle);

	if (!it || it->is_busy() || !it->gather(changes, op.uid))
		return 0;
	if (it->knows_status) {
		status = it->status();
		return 1;
	}
	/* If that fails, or its status is still not known, a Tsetstat sets them again. */
	return get(caller, op, status);
}

int WriteDelegations::get(Caller &caller, const p9rdma_op &op,
			  p9rdma_status &status)
{
	const ConstBytes handle = bytes_of(op.handle);
	WriteDelegation *it = find_trusted(handle);

	if (!it)
		return 0;
	if (!it->knows_status || it->has_gathered() ||
	    (it->is_older && !it->status().version)) {
		PASS(write_back(caller, op.caller, handle, it->status_too));
		it = find_trusted(handle);
	} else {
		p9rdma_count(session.mount, p9rdma_stat_cache_hits, 1);
	}
	if (!it || !it->knows_status || it->has_gathered())
		return 0;
	status = it->status();
	return 1;
}

void WriteDelegations::begin_change(u64 inode)
{
	Bucket &bucket = buckets_[inode % buckets];

	bucket.changes++;
	for_each_in(bucket, [&](WriteDelegation &it) {
		it.knows_status &= bool((it.file.inode ^ inode) & inode_mask);
	});
}

void WriteDelegations::end_change(u64 inode)
{
	Bucket &bucket = buckets_[inode % buckets];

	bucket.changes--;
	bucket.changed = ++clock_;
}

bool WriteDelegations::is_unchanged(u64 inode, u64 start, u32 own) const
{
	const Bucket &bucket = buckets_[inode % buckets];

	return bucket.changes == own && bucket.changed <= start;
}

void WriteDelegations::write_back_before_tnotify(WriteDelegation &it)
{
	if (it.write_back(it.data | it.locks) && !it.holds_up_tnotify) {
		it.holds_up_tnotify = true;
		holding_up_++;
	}
	remove_if_done(it);
}

void WriteDelegations::recall(u64 inode)
{
	Bucket &bucket = buckets_[inode % buckets];

	bucket.recalled = ++clock_;
	for_each_in(bucket, [&](WriteDelegation &it) {
		if (it.file.inode != inode)
			return;
		it.is_held = false;
		write_back_before_tnotify(it);
	});
}

void WriteDelegations::recall_all()
{
	all_recalled_ = ++clock_;
	for_each([](WriteDelegation &it) { it.is_held = false; });
	for_each(
		[this](WriteDelegation &it) { write_back_before_tnotify(it); });
}

void WriteDelegations::end_lease()
{
	lease_end_ms = 0;
	for_each(
		[this](WriteDelegation &it) { write_back_before_tnotify(it); });
}

/* So that a program on the server soon sees it, and a crash of ours loses little. */
void WriteDelegations::observe(bool is_tick)
{
	for_each([=](WriteDelegation &it) {
		if (is_tick) {
			it.is_older = true;
			it.write_back(it.data | it.locks);
		}
		it.observe();
	});
}

bool WriteDelegations::take_room(u32 count, u32 more)
{
	const u32 needed = pages_for(count + more) - pages_for(count);

	if (pages_ + needed > most_gathered_pages)
		return false;
	pages_ += needed;
	return true;
}

void WriteDelegations::give_room(u32 count, u32 left)
{
	pages_ -= pages_for(count) - pages_for(left);
}

void WriteDelegations::note_written_back(WriteDelegation &it)
{
	p9rdma_file &file = it.file;

	if (take(it.holds_up_tnotify) && !--holding_up_)
		session.run_queue.wake(*session.observer);
	remove_if_done(it);
	fs.files.end_request(file);
}

} // namespace p9rdma
