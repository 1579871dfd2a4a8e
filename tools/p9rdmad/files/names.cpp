// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that look up, make, move or remove a name. */
#include <sys/sysmacros.h>

#include <climits>

#include "local_files.hpp"
#include "user_thread.hpp"

namespace p9rdmad
{
namespace
{

constexpr u32 remove_directory = 0x200; /* in Tunlinkat's flags */

int path_of(int fd, std::string &path)
{
	char text[PATH_MAX];
	const ssize_t length = readlink(ProcPath(fd).get(), text, sizeof(text));

	PASS(errno_of(length));
	path.assign(text, length);
	return 0;
}

} // namespace

/* If any name but the first fails, the reply has the qids before it. */
int LocalFiles::walk(Operation &op)
{
	const Request &request = op.request;
	HeldNode node = op.fid->node;
	std::array<Qid, Request::max_names> qids;
	u64 count = 0;

	for (; count < request.count; count++) {
		const std::string name(request.names.at(count));
		const int error =
			make_node(tree_->open_beneath(node->fd.get(),
						      name.c_str(), O_NOFOLLOW),
				  node, qids.at(count));

		if (error && !count)
			return error;
		if (error)
			break;
	}

	Fid fid = { {}, op.uid, node };
	const bool is_whole = count == request.count;

	op.job.reply.put(static_cast<u16>(count));
	for (u64 i = 0; i < count; i++)
		op.job.reply.put(qids.at(i));
	/* A copy's handle is that of the original, which the client has. */
	put_handle(op, is_whole && count ? &fid : nullptr);
	return is_whole ? set_fid(op, request.other_fid, std::move(fid)) : 0;
}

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
	struct statx status;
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
	if (!get_status(op.fd(), name.c_str(), status))
		PASS(tree_->qid_of(status, qid));
	op.job.reply.put(qid);
	return 0;
}

int LocalFiles::link(Operation &op)
{
	const Fids::Held file = fids_.find(op.request.other_fid);

	if (!file)
		return EBADF;
	return errno_of(linkat(AT_FDCWD, ProcPath(file->node->fd.get()).get(),
			       op.fd(), std::string(op.request.name).c_str(),
			       AT_SYMLINK_FOLLOW));
}

int LocalFiles::rename_at(Operation &op)
{
	const Fids::Held to = fids_.find(op.request.other_fid);

	if (!to)
		return EBADF;
	return errno_of(renameat(op.fd(), std::string(op.request.name).c_str(),
				 to->node->fd.get(),
				 std::string(op.request.other_name).c_str()));
}

int LocalFiles::unlink_at(Operation &op)
{
	return errno_of(unlinkat(
		op.fd(), std::string(op.request.name).c_str(),
		op.request.flags & remove_directory ? AT_REMOVEDIR : 0));
}

/* Trename and Tremove give no name, so the kernel is asked what it is now. */
int LocalFiles::locate(const Node &node, Fd &directory, std::string &name)
{
	std::string root, path;
	struct statx status;

	PASS(path_of(tree_->root(), root));
	PASS(path_of(node.fd.get(), path));
	if (path == root)
		return EBUSY;
	if (!is_within(path, root))
		return ENOENT;
	path = "./" + path.substr(root.size());
	name = path.substr(path.rfind('/') + 1);
	path.resize(path.size() - name.size());
	directory = Fd(
		tree_->open_beneath(tree_->root(), path.c_str(), O_DIRECTORY));
	PASS(errno_of(directory.get()));
	PASS(get_status(directory.get(), name.c_str(), status));
	return device_of(status) == node.device &&
			       status.stx_ino == node.inode ?
		       0 :
		       ENOENT;
}

int LocalFiles::rename(Operation &op)
{
	const Fids::Held to = fids_.find(op.request.other_fid);
	std::string name;
	Fd from;

	if (!to)
		return EBADF;
	PASS(locate(*op.fid->node, from, name));
	return errno_of(renameat(from.get(), name.c_str(), to->node->fd.get(),
				 std::string(op.request.other_name).c_str()));
}

int LocalFiles::remove(Operation &op)
{
	std::string name;
	Fd from;

	PASS(locate(*op.fid->node, from, name));
	return errno_of(
		unlinkat(from.get(), name.c_str(),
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
