// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that make, move or remove a name. */
#include <sys/sysmacros.h>

#include <climits>

#include "local_files.hpp"
#include "user_thread.hpp"

namespace p9rdmad
{
namespace
{

constexpr u32 remove_directory = 0x200; /* in Tunlinkat's flags */

} // namespace

/*
 * A new file gets the group that the client gives. If the user is not in it, then
 * it must neither open the directory to them nor pass to those who run the file.
 */
int LocalFiles::with_group(Operation &op,
			   const std::function<int(mode_t)> &make)
{
	const Credentials *user = op.user;
	const u32 gid = op.options.map_group(op.request.gid);
	mode_t mode = op.request.mode & ALLPERMS;

	if (!user || gid == user->gid || gid == no_uid)
		return make(mode);
	if (user->uid && !std::ranges::count(user->groups, gid)) {
		if (!may_access(op.fd(), W_OK | X_OK))
			return errno;
		mode &= ~S_ISGID;
	}
	PASS(use_group(gid));

	const int error = make(mode);

	PASS(use_group(user->gid));
	return error;
}

int LocalFiles::make_name(Operation &op)
{
	const Request &request = op.request;
	const std::string name(request.name), target(request.other_name);
	HeldNode made = op.fid->node;
	Qid qid;

	PASS(with_group(op, [&](mode_t mode) {
		if (request.type == tmkdir)
			return errno_of(mkdirat(op.fd(), name.c_str(), mode));
		if (request.type == tsymlink)
			return errno_of(symlinkat(target.c_str(), op.fd(),
						  name.c_str()));
		return errno_of(mknodat(op.fd(), name.c_str(),
					mode | (request.mode & S_IFMT),
					makedev(request.major, request.minor)));
	}));
	/* It was made, even if somebody has already removed it. */
	if (step(name, made, qid) ||
	    !(S_ISDIR(made->type) || S_ISREG(made->type)))
		made = op.fid->node; /* its entry brings its inode along */
	op.note_change(made, op.fid->node);
	op.job.reply.put(qid);
	return 0;
}

int LocalFiles::link(Operation &op)
{
	const Fids::Held file = fids_.find(op.request.other_fid);

	if (!file)
		return EBADF;
	if (file->uid == no_access)
		return EACCES;
	op.note_change(file->node, op.fid->node);
	return errno_of(linkat(AT_FDCWD, ProcPath(file->node->fd.get()).get(),
			       op.fd(), std::string(op.request.name).c_str(),
			       AT_SYMLINK_FOLLOW));
}

int LocalFiles::move_name(Operation &op, const HeldNode &from,
			  const std::string &name)
{
	const Fids::Held to = fids_.find(op.request.other_fid);

	if (!to)
		return EBADF;
	if (to->uid == no_access)
		return EACCES;
	op.note_change(to->node, from);
	return errno_of(renameat(from->fd.get(), name.c_str(),
				 to->node->fd.get(),
				 std::string(op.request.other_name).c_str()));
}

int LocalFiles::rename_at(Operation &op)
{
	return move_name(op, op.fid->node, std::string(op.request.name));
}

int LocalFiles::unlink_at(Operation &op)
{
	op.note_change(op.fid->node);
	return errno_of(unlinkat(
		op.fd(), std::string(op.request.name).c_str(),
		op.request.flags & remove_directory ? AT_REMOVEDIR : 0));
}

/* Trename and Tremove give no name. */
int LocalFiles::rename(Operation &op)
{
	Location from;

	PASS(locate(*op.fid->node, from));
	return move_name(op, from.directory, from.name);
}

int LocalFiles::remove(Operation &op)
{
	Location from;

	PASS(locate(*op.fid->node, from));
	op.note_change(from.directory);
	return errno_of(
		unlinkat(from.directory->fd.get(), from.name.c_str(),
			 S_ISDIR(op.fid->node->type) ? AT_REMOVEDIR : 0));
}

int LocalFiles::read_link(Operation &op)
{
	char target[PATH_MAX];

	if (!S_ISLNK(op.fid->node->type))
		return EINVAL;

	const ssize_t length = readlinkat(op.fd(), "", target, sizeof(target));

	PASS(errno_of(length));
	op.job.reply.put(std::string_view(target, length));
	return 0;
}

} // namespace p9rdmad
