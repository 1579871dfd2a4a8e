// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that make, move or remove a name. */
#include <sys/sysmacros.h>

#include <climits>

#include "local_files.hpp"
#include "user_thread.hpp"

namespace p9rdmad
{

/*
 * A new file gets the group that the client gives. If the user is not in it, then
 * it must neither open the directory to them nor pass to those who run the file.
 */
int LocalFiles::with_group(Operation &op, u32 group, mode_t mode,
			   const std::function<int(mode_t)> &make)
{
	const Credentials *user = op.user;
	const u32 gid = op.options.map_group(group);

	mode &= ALLPERMS;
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

/*
 * The replies to these three are alike. It was made, even if somebody has already
 * removed it. What cannot be opened is committed by its entry.
 */
int LocalFiles::finish_making(Operation &op, const std::string &name,
			      bool can_be_opened)
{
	const HeldNode &directory = op.fid->node;
	HeldNode made = directory;
	struct statx status;
	Qid qid;

	if (op.options.sync && can_be_opened) {
		if (step(name, made, qid) ||
		    !(S_ISDIR(made->type) || S_ISREG(made->type)))
			made = directory;
	} else if (!get_status(op.fd(), name.c_str(), status)) {
		tree_->qid_of(op.fd(), status, qid);
	}
	op.note_change(made, directory);
	op.job.reply.put(qid);
	return 0;
}

int LocalFiles::make_directory(Operation &op)
{
	const auto &request = op.request.as<p9::Tmkdir>();
	const std::string name(text_in(request.name));

	PASS(begin_change(op, nullptr, { { *op.node } }));
	PASS(with_group(op, request.gid, request.mode, [&](mode_t mode) {
		return errno_of(mkdirat(op.fd(), name.c_str(), mode));
	}));
	return finish_making(op, name, true);
}

int LocalFiles::make_symlink(Operation &op)
{
	const auto &request = op.request.as<p9::Tsymlink>();
	const std::string name(text_in(request.name)),
		target(text_in(request.target));

	PASS(begin_change(op, nullptr, { { *op.node } }));
	PASS(with_group(op, request.gid, 0, [&](mode_t) {
		return errno_of(
			symlinkat(target.c_str(), op.fd(), name.c_str()));
	}));
	return finish_making(op, name, false);
}

int LocalFiles::make_special(Operation &op)
{
	const auto &request = op.request.as<p9::Tmknod>();
	const std::string name(text_in(request.name));

	PASS(begin_change(op, nullptr, { { *op.node } }));
	PASS(with_group(op, request.gid, request.mode, [&](mode_t mode) {
		return errno_of(mknodat(op.fd(), name.c_str(),
					mode | (request.mode & S_IFMT),
					makedev(request.major, request.minor)));
	}));
	return finish_making(op, name,
			     !(request.mode & S_IFMT) || S_ISREG(request.mode));
}

/* as_user() has vouched only for the first fid. */
int LocalFiles::find_second(const Operation &op, HeldNode &node)
{
	const Fids::Held fid = fids_.find(op.request.second_fid);

	if (!fid)
		return EBADF;
	node = fid->node;
	return fid->uid == no_access ? EACCES : 0;
}

int LocalFiles::add_name(Operation &op, const HeldNode &file, p9::Name name)
{
	PASS(begin_change(op, file.get(), { { *op.node } }));
	op.note_change(file, op.node);
	return errno_of(linkat(AT_FDCWD, ProcPath(file->fd.get()).get(),
			       op.fd(), std::string(text_in(name)).c_str(),
			       AT_SYMLINK_FOLLOW));
}

int LocalFiles::link(Operation &op)
{
	HeldNode file;

	PASS(find_second(op, file));
	return add_name(op, file, op.request.as<p9::Tlink>().name);
}

int LocalFiles::move_name(Operation &op, const HeldNode &from,
			  const std::string &name, p9::Name new_name)
{
	const std::string text(text_in(new_name));
	HeldNode to;

	PASS(find_second(op, to));
	PASS(begin_change(op, nullptr,
			  { { *from, name.c_str() }, { *to, text.c_str() } }));
	op.note_change(to, from);
	return errno_of(renameat(from->fd.get(), name.c_str(), to->fd.get(),
				 text.c_str()));
}

int LocalFiles::rename_at(Operation &op)
{
	const auto &request = op.request.as<p9::Trenameat>();

	return move_name(op, op.fid->node, std::string(text_in(request.name)),
			 request.new_name);
}

int LocalFiles::remove_name(Operation &op, const std::string &name, u32 flags)
{
	op.note_change(op.node);
	return errno_of(unlinkat(
		op.fd(), name.c_str(),
		flags & p9::Tunlinkat::directory_flag ? AT_REMOVEDIR : 0));
}

int LocalFiles::unlink_at(Operation &op)
{
	const auto &request = op.request.as<p9::Tunlinkat>();
	const std::string name(text_in(request.name));

	PASS(begin_change(op, nullptr, { { *op.node, name.c_str() } }));
	return remove_name(op, name, request.flags);
}

/* Trename and Tremove give no name. */
int LocalFiles::rename(Operation &op)
{
	HeldNode directory;
	std::string name;

	PASS(locate(*op.fid->node, directory, name));
	return move_name(op, directory, name,
			 op.request.as<p9::Trename>().new_name);
}

int LocalFiles::remove(Operation &op)
{
	HeldNode directory;
	std::string name;

	PASS(locate(*op.fid->node, directory, name));
	PASS(begin_change(op, nullptr, { { *directory, name.c_str() } }));
	op.note_change(directory);
	return errno_of(
		unlinkat(directory->fd.get(), name.c_str(),
			 S_ISDIR(op.fid->node->type) ? AT_REMOVEDIR : 0));
}

int LocalFiles::read_link(Operation &op)
{
	char target[PATH_MAX];

	if (!S_ISLNK(op.node->type))
		return EINVAL;

	const ssize_t length = readlinkat(op.fd(), "", target, sizeof(target));

	PASS(errno_of(length));
	op.job.reply.put(p9::Rreadlink{
		{ bytes_in(std::string_view(target, length)) } });
	return 0;
}

} // namespace p9rdmad
