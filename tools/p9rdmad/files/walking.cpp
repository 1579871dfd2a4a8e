// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* From a name to its file, and back. */

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

/* Whether the client's own check of the mode keeps that user out, in any group. */
bool is_closed_to(u32 uid, const Node &directory)
{
	struct statx status;

	return uid && !get_status(directory.fd.get(), "", status) &&
	       status.stx_uid != uid &&
	       !(status.stx_mode & (S_IXGRP | S_IXOTH));
}

} // namespace

/* Changes @node from a directory to that entry of it. */
int LocalFiles::step(const std::string &name, HeldNode &node,
		     struct statx &status)
{
	return make_node(tree_->open_beneath(node->fd.get(), name.c_str(),
					     O_NOFOLLOW),
			 node, status);
}

int LocalFiles::step(const std::string &name, HeldNode &node, Qid &qid)
{
	struct statx status;

	PASS(step(name, node, status));
	return tree_->qid_of(node->fd.get(), status, qid);
}

/*
 * A process that inherits a descriptor or a working directory has no fid for it, and
 * its client walks there from the top. So a user may pass a closed directory, to a
 * file that the mount already has. Unless only that can have brought them there, they
 * get nothing but its attributes.
 */
int LocalFiles::step_to_known(const std::string &name, HeldNode &node, Qid &qid,
			      u32 &uid)
{
	HeldNode found = node;

	if (retry_as_root(EACCES, [&] { return step(name, found, qid); }) ||
	    !fids_.knows(*found))
		return EACCES;
	if (!is_closed_to(uid, *node))
		uid = no_access;
	node = found;
	return 0;
}

/* If any name but the first fails, the reply has the qids before it. */
int LocalFiles::walk(Operation &op)
{
	const auto &request = op.request.as<p9::Twalk>();
	Fid fid = { {}, op.uid, op.fid->node };
	p9::Decoder names(request.names.bytes);
	/* Not yet in the reply, which would overwrite the names. */
	u8 room[p9::request_table[twalk].reply_size];
	Encoder qids(room);
	u16 count = 0;

	for (; count < request.names.count; count++) {
		const std::string name(text_in(names.next<p9::Name>()));
		Qid qid;
		struct statx status;
		int error = fid.uid == no_access ?
				    EACCES :
				    step_to_current(op, name, fid.node, status);

		if (error == Job::try_later || error == EINTR)
			return error;
		if (!error)
			error = tree_->qid_of(fid.node->fd.get(), status, qid);
		if (error == EACCES)
			error = step_to_known(name, fid.node, qid, fid.uid);
		if (error && !count)
			return error;
		if (error)
			break;
		qids.put(qid);
	}

	const bool is_whole = count == request.names.count;

	op.job.reply.put(p9::Rwalk{ { count, qids.written() } });
	/* A copy's handle is that of the original, which the client has. */
	put_handle(op, is_whole && count ? &fid : nullptr);
	return is_whole ? set_fid(op, request.second_fid, std::move(fid)) : 0;
}

/* The kernel is asked what the file is called now. ENOENT if that name has gone. */
int LocalFiles::locate(const Node &node, Location &location)
{
	std::string root = "/", path, &name = location.name;
	struct statx status;

	if (!tree_->is_detached())
		PASS(path_of(tree_->root(), root));
	PASS(path_of(node.fd.get(), path));
	if (path == root)
		return EBUSY;
	if (!is_within(path, root))
		return ENOENT;
	path = "./" + path.substr(root.size());
	name = path.substr(path.rfind('/') + 1);
	path.resize(path.size() - name.size());
	location.directory = Fd(
		tree_->open_beneath(tree_->root(), path.c_str(), O_DIRECTORY));
	PASS(errno_of(location.directory.get()));
	PASS(get_status(location.directory.get(), name.c_str(), status));
	return device_of(status) == node.device &&
			       status.stx_ino == node.inode ?
		       0 :
		       ENOENT;
}

int LocalFiles::locate(const Node &node, HeldNode &directory, std::string &name)
{
	Location location;
	Qid qid;

	PASS(locate(node, location));
	name = std::move(location.name);
	return make_node(location.directory.release(), directory, qid);
}

/* For OpenFacts. Nothing if that is not known, as of a file found by its handle. */
std::optional<u64> LocalFiles::link_of(const Node &node)
{
	Location location;
	const int error = locate(node, location);
	const std::string &name = location.name;
	const int directory = location.directory.get();
	struct statx status;
	Qid qid;

	if (error == ENOENT && name.ends_with(" (deleted)"))
		return OpenFacts::no_link;
	if (error || name.empty() || get_status(directory, "", status) ||
	    tree_->qid_of(directory, status, qid))
		return {};
	return link_hash(qid.path, bytes_in(name));
}

} // namespace p9rdmad
