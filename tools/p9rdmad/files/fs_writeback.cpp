// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Granting a write delegation, and taking what its holder has gathered. */
#include <tools/p9rdmad/base/log.hpp>

#include "fs_call.hpp"

namespace p9rdmad
{

using p9::Ropenat;
using p9::Twriteback;

/* Its holder accepts writes and times that we must then not have to refuse. */
WriteLease LocalFiles::FsCall::lease_for_writes(const Fid &fid)
{
	const Locks::Opened &description = fid.file->description;
	Delegations::Mount &mount = *files_.delegations_;
	std::optional<Delegations::Facts> facts;

	if (!(request<p9::Topenat>().flags & open_wants_delegation) ||
	    !mount.is_enrolled() || !description->writes() ||
	    description->flags & (O_APPEND | O_DSYNC) ||
	    !files_.tree_->has_room(files_.server_.least_room) ||
	    !mount.may_grant(fid.node->id(), facts) || !mount.enrol_as_writer())
		return {};
	return WriteLease(description);
}

/* Returns the flags for Ropenat. It runs as the user. */
u8 LocalFiles::FsCall::delegate_writes(const Fid &fid, const p9::Status &status,
				       WriteLease lease)
{
	const u32 uid = op_.user ? op_.user->uid : geteuid();

	if (!lease || !(status.flags & p9::Status::is_delegated))
		return 0;
	fid.file->writer = files_.delegations_->grant_writes(
		fid.node->id(), status.inode, std::move(lease));
	if (!fid.file->writer)
		return 0;
	return Ropenat::write_delegated |
	       (uid == status.uid || !uid ? Ropenat::as_owner : 0) |
	       (uid ? 0 : Ropenat::as_root);
}

/*
 * With no delegation, the file must be as its client last saw it. @lease then keeps
 * others from having it open, and so from holding a lock.
 */
int LocalFiles::FsCall::check_writeback(std::optional<WriteLease> &lease)
{
	using Mount = Delegations::Mount;

	const OpenFile &file = *op_.fid->file;
	const Mount::Standing standing =
		files_.delegations_->standing_of(file.writer.get());
	const p9::Timestamp &expected = request<Twriteback>().ctime;
	struct statx status;

	if (standing == Mount::holds ||
	    (standing == Mount::held_before_restart && op_.job.may_be_done))
		return 0;
	if (standing == Mount::has_none && file.writer &&
	    file.writer->is_held())
		return Job::try_later; /* its revocation is under way */
	if (standing == Mount::held_before_restart ||
	    lease.emplace(file.description)) {
		PASS(get_status(op_.fd(), "", status));
		if (static_cast<u64>(status.stx_ctime.tv_sec) ==
			    expected.seconds &&
		    status.stx_ctime.tv_nsec == expected.nanoseconds)
			return 0;
	}
	log_limited(files_.client_ + ": refused its late writes to inode " +
		    std::to_string(op_.node->inode) +
		    ", which another has opened or changed");
	return ESTALE;
}

int LocalFiles::FsCall::write_back()
{
	const auto &asked = request<Twriteback>();
	const OpenFile &file = *op_.fid->file;
	std::optional<WriteLease> lease;
	Job &job = op_.job;

	if (!file.description->writes())
		return EBADF;
	if (asked.attributes.valid & Attributes::has_size)
		return EINVAL;
	PASS(check_writeback(lease));
	if (file.writer)
		file.writer->note_use();
	if (!job.data.empty())
		PASS(files_.write(op_));

	const bool is_last = asked.offset + job.count == asked.end;

	if (is_last && asked.attributes.valid) {
		note_data_change();
		PASS(files_.apply_attributes(op_, asked.attributes));
	}
	job.reply.put(job.count);
	PASS(put_status(op_.node));
	if (is_last && asked.flags & Twriteback::clunks)
		files_.fids_.remove(asked.fid);
	else if (file.writer &&
		 !files_.tree_->has_room(files_.server_.least_room))
		file.writer->recall();
	return 0;
}

} // namespace p9rdmad
