// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The file system's requests that find, make, move or remove a name. */
#include <sys/sysmacros.h>

#include <cstdio>

#include "fs_call.hpp"

namespace p9rdmad
{

/*
 * "." needs no permission, as a root that is squashed must be able to mount. If its status
 * @is_shown with no delegation, it may give Job::try_later.
 */
int LocalFiles::FsCall::find(const std::string &name, Found &found,
			     bool is_shown)
{
	found.node = op_.node;
	if (name == "." && S_ISDIR(op_.node->type))
		PASS(get_status(op_.fd(), "", found.status));
	else if (is_shown)
		PASS(files_.step_to_current(op_, name, found.node,
					    found.status));
	else
		PASS(files_.step(name, found.node, found.status));
	if (found.status.stx_nlink)
		files_.remember(found.node);
	return 0;
}

/* All threads have one umask, which is 0. */
mode_t LocalFiles::FsCall::masked(mode_t mode, mode_t umask) const
{
	mode &= ALLPERMS;
	umask &= mode & ACCESSPERMS;
	if (umask && fetch_xattr(op_.fd(), "system.posix_acl_default", {}) <= 0)
		mode &= ~umask;
	return mode;
}

/* It is found from the top of the export, which has none. */
int LocalFiles::FsCall::find_parent(Found &found)
{
	std::string name;

	if (!S_ISDIR(op_.node->type))
		return ENOTDIR;
	if (const int error = files_.locate(*op_.node, found.node, name))
		return error == EBUSY ? ENOENT : error;
	files_.remember(found.node);
	return get_status(found.node->fd.get(), "", found.status);
}

int LocalFiles::FsCall::look_up()
{
	const std::string name(text_in(request<p9::Tlookup>().name));
	Found found;

	PASS(name.empty() ? find_parent(found) : find(name, found, true));
	return put_entry(found, Offer::delegation);
}

/* It was made, even if somebody has already removed it. */
int LocalFiles::FsCall::make()
{
	const auto &asked = request<p9::Tmknodat>();
	const std::string name(text_in(asked.name)),
		target(text_in(asked.target));
	const mode_t type = asked.mode & S_IFMT ? asked.mode & S_IFMT : S_IFREG;
	const mode_t mode = S_ISLNK(type) ? 0 : masked(asked.mode, asked.umask);
	const int directory = op_.fd();
	Found made;

	PASS(files_.begin_change(op_, nullptr, { { *op_.node } }));
	if (S_ISLNK(type))
		PASS(errno_of(
			symlinkat(target.c_str(), directory, name.c_str())));
	else if (S_ISDIR(type))
		PASS(errno_of(mkdirat(directory, name.c_str(), mode)));
	else
		PASS(errno_of(mknodat(directory, name.c_str(), type | mode,
				      makedev(asked.major, asked.minor))));
	op_.note_change(op_.node);
	if (find(name, made) || made.node->type != type) {
		op_.job.reply.put(p9::Entry{});
		return 0;
	}
	/* What cannot be opened is committed by its entry. */
	if (S_ISDIR(type) || S_ISREG(type))
		op_.note_change(made.node, op_.node);
	return put_entry(made, Offer::delegation);
}

int LocalFiles::FsCall::link()
{
	PASS(files_.add_name(op_, second_node_, request<p9::Tlinkat>().name));
	return put_status(second_node_);
}

/* For @work that takes @name from its file. A node would keep that on the disk. */
int LocalFiles::FsCall::replace(const HeldNode &directory,
				const std::string &name,
				const std::function<int()> &work)
{
	Found old = { directory, {} };
	const bool exists = !files_.step(name, old.node, old.status);

	PASS(work());
	if (!exists)
		return 0;

	/* NFS gives a file that is held another name, so the first count matters. */
	const bool was_last = S_ISDIR(old.node->type) ||
			      old.status.stx_nlink == 1;

	if (was_last || (!get_status(old.node->fd.get(), "", old.status) &&
			 !old.status.stx_nlink))
		files_.tree_->nodes().note_removal(*old.node, { &files_ });
	return 0;
}

int LocalFiles::FsCall::rename()
{
	const auto &asked = request<p9::Trenameat2>();
	const std::string name(text_in(asked.name)),
		new_name(text_in(asked.new_name));
	const auto move = [&] {
		return errno_of(renameat2(op_.fd(), name.c_str(),
					  second_node_->fd.get(),
					  new_name.c_str(), asked.flags));
	};

	PASS(files_.begin_change(op_, nullptr,
				 { { *op_.node, name.c_str(), asked.known },
				   { *second_node_, new_name.c_str(),
				     asked.new_known,
				     !(asked.flags & asked.exchange) } }));
	op_.note_change(second_node_, op_.node);
	if (asked.flags & (asked.no_replace | asked.exchange) ||
	    (name == new_name && op_.node->is_same(*second_node_)))
		return move();
	return replace(second_node_, new_name, move);
}

int LocalFiles::FsCall::unlink()
{
	const auto &asked = request<p9::Tunlink>();
	const std::string name(text_in(asked.name));

	PASS(files_.begin_change(
		op_, nullptr,
		{ { *op_.node, name.c_str(), asked.known, true } }));
	return replace(op_.node, name,
		       [&] { return remove_name(op_, name, asked.flags); });
}

} // namespace p9rdmad
