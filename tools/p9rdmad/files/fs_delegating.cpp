// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Whether a file can be delegated, and what its holder may then answer by itself. */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "fs_call.hpp"

namespace p9rdmad
{
namespace
{

using Facts = Delegations::Facts;
using p9::Status;

/* A client is not shown a label. */
Facts facts_in(std::string_view names)
{
	Facts facts = {};

	for (size_t end; (end = names.find('\0')) != names.npos;
	     names.remove_prefix(end + 1)) {
		const std::string_view name = names.substr(0, end);

		facts.has_xattrs |= name != "security.selinux";
		facts.has_acl |= name == "system.posix_acl_access";
	}
	return facts;
}

/* One name there has many spellings. */
bool ignores_case(const Fd &directory)
{
	int flags = 0;

	return ioctl(directory.get(), FS_IOC_GETFLAGS, &flags) ?
		       errno != ENOTTY && errno != EOPNOTSUPP :
		       flags & FS_CASEFOLD_FL;
}

} // namespace

/* The kernel refuses a lease while any program can write. Ours ends as this returns. */
std::optional<Facts> LocalFiles::FsCall::examine(const Found &file, Offer offer)
{
	const Node &node = *file.node;
	const bool is_open = file.fd >= 0 && offer == Offer::to_sole_writer;
	const Fd opened = is_open || S_ISLNK(node.type) ?
				  Fd() :
				  files_.open_to_read(node.fd.get());
	const int fd = is_open ? file.fd : opened.get();
	char names[1024];

	if (!S_ISLNK(node.type) &&
	    (fd < 0 || (S_ISDIR(node.type) && ignores_case(opened))))
		return {};

	const ssize_t length = fd >= 0 ?
				       flistxattr(fd, names, sizeof(names)) :
				       listxattr(ProcPath(node.fd.get()).get(),
						 names, sizeof(names));
	Facts facts = length < 0 ?
			      Facts{ true, true, false } :
			      facts_in({ names, static_cast<size_t>(length) });

	facts.has_writer = is_open || (S_ISREG(node.type) &&
				       fcntl(fd, F_SETLEASE, F_RDLCK));
	return facts;
}

/*
 * Only those that hold until the file changes, and so none that rests on groups from
 * the user database. A file system may forbid executing, whatever the mode says.
 */
u8 LocalFiles::FsCall::permissions(const Found &file, const Facts &facts) const
{
	constexpr struct {
		int wanted;
		u8 for_user, for_all;
	} kinds[] = {
		{ R_OK, Status::user_reads, Status::all_read },
		{ X_OK, Status::user_executes, Status::all_execute },
	};
	const mode_t mode = file.status.stx_mode;
	const bool is_lasting =
		!(op_.options.manage_gids || caller_.lacks_groups) ||
		(op_.user && op_.user->uid == file.status.stx_uid);
	u8 flags = 0;

	for (const auto &kind : kinds) {
		const mode_t bits = kind.wanted * 0111;
		const bool executes = kind.wanted == X_OK && S_ISREG(mode);
		const bool is_for_all = (mode & bits) == bits && !facts.has_acl;

		if (is_for_all && !executes)
			flags |= kind.for_all;
		else if ((is_lasting || is_for_all) &&
			 (mode & bits || !executes) &&
			 may_access(file.node->fd.get(), kind.wanted))
			flags |= kind.for_user;
	}
	return flags;
}

/* Returns the flags for its status. It runs as the user. */
u8 LocalFiles::FsCall::delegate(const Found &file, u64 inode, Offer offer)
{
	Delegations::Mount &mount = *files_.delegations_;
	const Node &node = *file.node;
	std::optional<Facts> facts;

	if (offer == Offer::none || !mount.is_enrolled() ||
	    !(S_ISREG(node.type) || S_ISDIR(node.type) || S_ISLNK(node.type)) ||
	    !file.status.stx_nlink ||
	    file.status.stx_attributes & STATX_ATTR_ENCRYPTED)
		return 0;

	const std::optional<u64> handle = files_.tree_->watched_as(node);

	if (!handle || !mount.may_grant(node.id(), facts))
		return 0;
	if (!facts || offer == Offer::to_sole_writer)
		facts = examine(file, offer);
	if (!facts) {
		mount.refuse_for_now(node.id());
		return 0;
	}
	if (!mount.grant({ node.id(), *handle, inode }, *facts, since_,
			 offer == Offer::to_sole_writer))
		return 0;
	return Status::is_delegated |
	       (facts->has_xattrs ? 0 : Status::has_no_xattrs) |
	       permissions(file, *facts);
}

} // namespace p9rdmad
