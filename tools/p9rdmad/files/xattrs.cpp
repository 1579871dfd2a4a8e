// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Extended attributes, ACLs among them. Each passes through a fid of its own. */
#include <linux/limits.h>
#include <sys/xattr.h>

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

/*
 * A client sets a new file's ACL to what it has already inherited here. If its
 * user is not in the file's group, that would clear the set-group-ID bit.
 */
bool has_that_acl(const ProcPath &path, const Xattr &xattr)
{
	if (xattr.name != "system.posix_acl_access" || xattr.value.empty() ||
	    xattr.flags)
		return false;

	std::vector<u8> present(xattr.value.size());

	return getxattr(path.get(), xattr.name->c_str(), present.data(),
			present.size()) == std::ssize(present) &&
	       present == xattr.value;
}

} // namespace

int LocalFiles::make_xattr(u64 size, std::shared_ptr<Xattr> &xattr)
{
	if (size > XATTR_SIZE_MAX)
		return E2BIG;
	xattr = std::make_shared<Xattr>();
	xattr->charge = Charge(xattr_bytes_, size + XATTR_NAME_MAX);
	if (!xattr->charge)
		return ENOMEM;
	xattr->value.resize(size);
	return 0;
}

/* With no name, it is the list of names. With no room, it gives only the size. */
ssize_t LocalFiles::fetch_xattr(int fd, const std::string &name, Bytes room)
{
	const ProcPath path(fd);

	if (name.empty())
		return listxattr(path.get(),
				 reinterpret_cast<char *>(room.data()),
				 room.size());
	return getxattr(path.get(), name.c_str(), room.data(), room.size());
}

int LocalFiles::walk_xattr(Operation &op)
{
	const std::string name(text_in(op.request.as<p9::Txattrwalk>().name));
	const auto fetch = [&](u8 *room, size_t size) {
		return fetch_xattr(op.fd(), name, { room, size });
	};
	std::shared_ptr<Xattr> xattr;
	ssize_t size = fetch(nullptr, 0);

	PASS(errno_of(size));
	/* Again with room for any, if it has grown meanwhile. */
	for (const ssize_t room : { size, ssize_t{ XATTR_SIZE_MAX } }) {
		PASS(make_xattr(room, xattr));
		size = room ? fetch(xattr->value.data(), room) : 0;
		if (size >= 0 || errno != ERANGE)
			break;
	}
	PASS(errno_of(size));
	xattr->value.resize(size);
	PASS(set_fid(op, op.request.second_fid,
		     { {}, op.uid, op.fid->node, nullptr, xattr }));
	op.job.reply.put(p9::Rxattrwalk{ static_cast<u64>(size) });
	return 0;
}

int LocalFiles::create_xattr(Operation &op)
{
	const auto &request = op.request.as<p9::Txattrcreate>();
	const std::string_view name = text_in(request.name);
	std::shared_ptr<Xattr> xattr;

	if (name.empty() || name.size() > XATTR_NAME_MAX)
		return ERANGE;
	PASS(make_xattr(request.size, xattr));
	xattr->name = name;
	xattr->flags = request.flags;
	return set_fid(op, request.fid,
		       { {}, op.uid, op.fid->node, nullptr, xattr });
}

/* A value is written in order, so that a part that is missing shows. */
int LocalFiles::move_xattr(Operation &op)
{
	Xattr &xattr = *op.fid->xattr;
	const std::lock_guard lock(xattr.mutex);
	const Bytes data = op.job.data;
	const u64 start = min<u64>(op.request.offset, xattr.value.size());
	const u64 length = min<u64>(data.size(), xattr.value.size() - start);

	if (xattr.name.has_value() != (op.request.type == twrite))
		return EBADF;
	if (!xattr.name) {
		std::copy_n(xattr.value.data() + start, length, data.data());
	} else if (op.request.offset != xattr.written || length < data.size()) {
		return EINVAL;
	} else {
		std::copy_n(data.data(), length, xattr.value.data() + start);
		xattr.written += length;
	}
	op.job.count = length;
	return 0;
}

int LocalFiles::store_xattr(Operation &op)
{
	Xattr &xattr = *op.fid->xattr;
	const std::lock_guard lock(xattr.mutex);
	const std::string &name = *xattr.name;
	const ProcPath path(op.fd());

	if (op.options.read_only)
		return EROFS;
	if (xattr.written != xattr.value.size())
		return EINVAL;
	if (has_that_acl(path, xattr))
		return 0;
	PASS(begin_change(op, op.node.get()));
	op.note_change(op.fid->node);
	if (!xattr.value.empty() || xattr.flags != XATTR_REPLACE)
		return errno_of(setxattr(path.get(), name.c_str(),
					 xattr.value.data(), xattr.value.size(),
					 static_cast<int>(xattr.flags)));

	const int error = errno_of(removexattr(path.get(), name.c_str()));

	if (error != EPERM || name != "security.capability" ||
	    !may_access(op.fd(), W_OK))
		return error;
	/*
	 * A client asks this before any write. An empty chown() does it for most
	 * files, and the write will for the rest. Only root may have meant it.
	 */
	return !fchownat(op.fd(), "", -1, -1, AT_EMPTY_PATH) || op.uid ? 0 :
									 error;
}

} // namespace p9rdmad
