// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Who asks about which files, and what the replies say of a file. */
#include "fs_call.hpp"

namespace p9rdmad
{
namespace
{

Caller caller_in(const p9::User &user)
{
	Caller caller = { { user.uid, user.gid, {} },
			  (user.flags & user.groups_omitted) != 0 };

	caller.groups.reserve(user.groups.count);
	for (p9::Decoder in(user.groups.bytes); !in.rest().empty();)
		caller.groups.push_back(in.next<u32>());
	return caller;
}

p9::Timestamp time_of(const statx_timestamp &time)
{
	return { static_cast<u64>(time.tv_sec), time.tv_nsec };
}

} // namespace

int LocalFiles::FsCall::serve()
{
	const Request &asked = op_.request;
	const Fid &fid = *op_.fid;

	if (!files_.signers_)
		return EOPNOTSUPP;
	if (fid.xattr || (asked.fid_use == p9::FidUse::open && !fid.file))
		return EBADF;
	if (fid.uid == no_access)
		return EACCES;
	if (asked.user) {
		caller_ = caller_in(*asked.user);
		op_.caller = &caller_;
		op_.uid = caller_.uid;
		PASS(files_.admit(op_.uid, op_.options));
	}
	second_node_ = fid.node;
	PASS(files_.find_node(asked.file, op_.node));
	PASS(files_.find_node(asked.second_file, second_node_));
	if (!asked.file.bytes.empty() &&
	    !(asked.openat_flags() & open_was_deferred))
		PASS(files_.await_writer(op_, *op_.node,
					 Delegations::of_others));
	return files_.run(op_, [this] { return dispatch(); });
}

int LocalFiles::FsCall::dispatch()
{
	switch (op_.request.type) {
	/* clang-format off */
	case tlookup:		return look_up();
	case topenat:		return open();
	case tmknodat:		return make();
	case tlinkat:		return link();
	case trenameat2:	return rename();
	case tunlink:		return unlink();
	case treadlinkat:	return read_link(op_);
	case tstatx:		return put_status(op_.node);
	case tsetstat:		return set_attributes();
	case taccess:		return check_access();
	case tfstatfs:		return get_usage(op_);
	case tgetxattr:		return get_xattr();
	case tsetxattr:		return set_xattr();
	case tpread:		return read(descriptor());
	case treadfile:		return read_file();
	case tlistdir:		return list();
	case twriteback:	return write_back();
	case tappend:		return append();
	case tfallocate:	return allocate();
	case tlseek:		return seek();
	case tcopy:		return copy();
	default:		return EOPNOTSUPP;
		/* clang-format on */
	}
}

int LocalFiles::FsCall::describe(const Found &file, p9::Status &status,
				 Offer offer)
{
	const struct statx &found = file.status;
	const bool has_btime = found.stx_mask & STATX_BTIME;

	status = {
		.inode = 0,
		.version = files_.server_.versions.of(found),
		.size = found.stx_size,
		.blocks = found.stx_blocks,
		.mode = found.stx_mode,
		.uid = found.stx_uid,
		.gid = found.stx_gid,
		.links = found.stx_nlink,
		.major = found.stx_rdev_major,
		.minor = found.stx_rdev_minor,
		.atime = time_of(found.stx_atime),
		.mtime = time_of(found.stx_mtime),
		.ctime = time_of(found.stx_ctime),
		.btime = has_btime ? time_of(found.stx_btime) : p9::Timestamp{},
		.flags = static_cast<u8>(
			(has_btime ? p9::Status::has_btime : 0) |
			(op_.options.sync ? 0 : p9::Status::is_async)),
	};
	PASS(files_.tree_->qid_path(file.node->fd.get(), device_of(found),
				    found.stx_ino, status.inode));
	status.flags |= delegate(file, status.inode, offer);
	return 0;
}

/* These three overwrite the request's strings. */
void LocalFiles::FsCall::put_entry(const Node &node, const p9::Status &status)
{
	op_.job.reply.put(status,
			  p9::Opaque{ bytes_in(files_.handle_of(node)) });
}

int LocalFiles::FsCall::put_entry(const Found &file, Offer offer)
{
	p9::Status status;

	PASS(describe(file, status, offer));
	put_entry(*file.node, status);
	return 0;
}

int LocalFiles::FsCall::put_status(const HeldNode &node, Offer offer)
{
	Found file = { node, {} };
	p9::Status status;

	PASS(get_status(node->fd.get(), "", file.status));
	PASS(describe(file, status, offer));
	op_.job.reply.put(status);
	return 0;
}

} // namespace p9rdmad
