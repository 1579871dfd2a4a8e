// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a request does before it changes a file, and telling a client of events. */
#include <tools/p9rdmad/base/log.hpp>

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

using Change = Delegations::Change;

} // namespace

/*
 * For a request that has waited in vain, and has done nothing: 0 if it must wait on. One
 * that is sent again after Job::try_later would no longer be known to be uncertain.
 */
int LocalFiles::give_way(const Operation &op) const
{
	if (op.request.ends_fid())
		return 0;
	if (handle_keys_ && !op.job.may_be_done && op.request.type != trestore)
		return Job::try_later;
	return op.job.flushed ? EINTR : 0;
}

/* Until the file has all that was gathered for it. A holder's own writeback may need a Trestore. */
int LocalFiles::await_writer(const Operation &op, FileId id,
			     Delegations::Awaited awaited)
{
	if (op.request.type == trestore ||
	    op.request.openat_flags() & open_was_deferred)
		awaited = Delegations::of_this_server;
	while (!server_.delegations.await_writer(
		id, delegations_ ? &*delegations_ : nullptr, awaited,
		server_.patience))
		PASS(give_way(op));
	return 0;
}

int LocalFiles::await_writer(const Operation &op, const Node &node,
			     Delegations::Awaited awaited)
{
	return S_ISREG(node.type) &&
			       server_.delegations.may_have_writer(node.id()) ?
		       await_writer(op, node.id(), awaited) :
		       0;
}

/* As step(), for a status that is to be shown. No client knows where a name leads. */
int LocalFiles::step_to_current(const Operation &op, const std::string &name,
				HeldNode &node, struct statx &status)
{
	const u64 ended = server_.delegations.writers_ended();

	PASS(step(name, node, status));
	PASS(await_writer(op, *node, Delegations::of_all));
	return ended == server_.delegations.writers_ended() ?
		       0 :
		       get_status(node->fd.get(), "", status);
}

/* It may give Job::try_later, so nothing must have been done. */
int LocalFiles::begin_change(Operation &op, const Node *file,
			     std::initializer_list<ChangedName> names)
{
	std::vector<FileId> directories;

	/* It could change the time by which their writes are let in. */
	if (op.request.type != trestore &&
	    server_.delegations.awaits_earlier_writers())
		PASS(await_writer(op, FileId(), Delegations::of_all));
	for (const ChangedName &each : names)
		directories.push_back(each.directory.id());
	for (;;) {
		op.change.reset();

		Change &change = op.change.emplace(
			server_.delegations,
			delegations_ ? &*delegations_ : nullptr, directories);

		if (change.is_of_any())
			return 0;
		if (file)
			change.add(file->id(), Change::keeps_up);
		for (const ChangedName &each : names) {
			struct statx status;

			if (each.name && !get_status(each.directory.fd.get(),
						     each.name, status))
				change.add({ device_of(status),
					     status.stx_ino },
					   status.stx_ino != each.known ?
						   Change::unaware :
					   each.is_removed ? Change::drops :
							     Change::keeps_up);
		}

		const Change::Outcome outcome = change.recall(server_.patience);

		if (outcome == Change::may_go_on)
			return 0;
		if (outcome == Change::is_held_up || op.job.flushed)
			PASS(give_way(op));
	}
}

/* A file that is open for writing is delegated to no other, so writes need nothing. */
int LocalFiles::begin_open(Operation &op, const Node &node, int flags)
{
	if (op.request.openat_flags() & open_was_deferred)
		delegations_->end_own_writer(node.id());
	PASS(await_writer(op, node, Delegations::of_all));
	return (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC ?
		       begin_change(op, &node) :
		       0;
}

bool LocalFiles::may_delegate()
{
	std::unique_lock lock(attaching_);
	const std::shared_ptr<Tree> tree = tree_;

	lock.unlock();
	if (!tree || !tree->can_be_watched() || server_.users.must_be_known())
		return false;

	const int error = delegations_->enrol(tree->device(), [&](Fd &group) {
		return tree->watch(server_.services, group);
	});

	/* Without root, that is as the manual says. */
	if (error && !server_.only_uid && !has_logged_refusal_.exchange(true))
		log_limited(
			"'" + export_path_ +
			"' gets no delegations, which need fanotify and a --state-dir: " +
			std::generic_category().message(error));
	return !error;
}

int LocalFiles::notify(Job &job, const ExportOptions &options)
{
	using Mount = Delegations::Mount;

	const auto asked = job.request.as<p9::Tnotify>();
	const bool wants_lease = asked.flags & asked.wants_lease;
	const bool renews = wants_lease &&
			    (delegations_->is_enrolled() || may_delegate());
	const std::vector<u32> fids =
		lock_events_.take(p9::List<p9::Event>::most);
	const auto recalls = delegations_->notify(
		asked.answered,
		renews	    ? Mount::renews :
		wants_lease ? Mount::is_refused :
			      Mount::gives_up,
		!fids.empty() || asked.flags & asked.at_once ||
			wants_lease != renews,
		options);
	u8 room[p9::Rnotify::largest];
	Encoder events(room);

	if (!recalls)
		return Job::parked;
	for (const u32 fid : fids)
		events.put(p9::Event{ p9::Event::lock_may_be_free, fid });

	Encoder inodes(events.rest());

	for (const u64 inode : recalls->inodes)
		inodes.put(inode);
	job.reply.put(p9::Rnotify{
		{ static_cast<u16>(fids.size()), events.written() },
		recalls->last,
		static_cast<u8>(
			(renews ? p9::Rnotify::has_lease : 0) |
			(recalls->is_of_all ? p9::Rnotify::recalls_all : 0)),
		{ inodes.written() } });
	return 0;
}

void LocalFiles::set_waker(std::function<void()> waker)
{
	if (delegations_)
		delegations_->set_waker(waker);
	lock_events_.set_waker(std::move(waker));
}

void LocalFiles::end_lease()
{
	if (delegations_)
		delegations_->end_lease();
}

std::shared_ptr<const DelegationCounts> LocalFiles::delegation_counts()
{
	return delegations_ ? delegations_->counts() : nullptr;
}

} // namespace p9rdmad
