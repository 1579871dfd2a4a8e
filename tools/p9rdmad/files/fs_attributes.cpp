// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The file system's requests for permissions, and for attributes of both kinds. */
#include <sys/xattr.h>

#include "fs_call.hpp"

namespace p9rdmad
{

int LocalFiles::FsCall::set_attributes()
{
	const Attributes &set = request<p9::Tsetstat>().attributes;

	if (set.valid)
		PASS(files_.set_attributes(op_, set));
	return put_status(op_.node);
}

/* A client writes to a device, a FIFO or a socket without changing the export. */
int LocalFiles::FsCall::check_access()
{
	const u8 wanted = request<p9::Taccess>().wanted;
	const mode_t type = op_.node->type;

	static_assert(R_OK == S_IROTH && W_OK == S_IWOTH && X_OK == S_IXOTH);
	if (wanted & W_OK && op_.options.read_only &&
	    (S_ISREG(type) || S_ISDIR(type) || S_ISLNK(type)))
		return EROFS;
	return may_access(op_.fd(), wanted) ?
		       put_status(op_.node, Offer::delegation) :
		       errno;
}

/* The room may be where the request is. */
int LocalFiles::FsCall::get_xattr()
{
	const std::string name(text_in(request<p9::Tgetxattr>().name));
	Job &job = op_.job;

	/* It may shrink between the two calls. */
	for (int tries = 4; tries; tries--) {
		ssize_t size = fetch_xattr(op_.fd(), name, job.data);
		const bool is_too_large = size < 0 && errno == ERANGE;

		if (is_too_large)
			size = fetch_xattr(op_.fd(), name, {});
		PASS(errno_of(size));

		const bool fits = static_cast<size_t>(size) <= job.data.size();

		if (is_too_large && fits)
			continue;
		job.count = fits ? size : 0;
		job.reply.put(
			p9::Rgetxattr{ { job.count }, static_cast<u32>(size) });
		return 0;
	}
	return ERANGE;
}

int LocalFiles::FsCall::set_xattr()
{
	const auto &asked = request<p9::Tsetxattr>();
	const std::string name(text_in(asked.name));
	const ProcPath path(op_.fd());
	const Bytes value = op_.job.data;

	if (value.size() != asked.size)
		return EMSGSIZE;
	/* Root would take EPERM for a fault, and this for the limit that it is. */
	if (name.starts_with("trusted."))
		return EOPNOTSUPP;
	PASS(files_.begin_change(op_, op_.node.get()));
	op_.note_change(op_.node);
	op_.job.count = value.size();
	if (asked.flags & asked.remove)
		return errno_of(removexattr(path.get(), name.c_str()));
	return errno_of(setxattr(path.get(), name.c_str(), value.data(),
				 value.size(), static_cast<int>(asked.flags)));
}

} // namespace p9rdmad
