// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests for a file's attributes, extended or not. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

using p9::Attributes;

static_assert(P9RDMA_SET_MODE == u32{ Attributes::has_mode } &&
	      P9RDMA_SET_UID == u32{ Attributes::has_uid } &&
	      P9RDMA_SET_GID == u32{ Attributes::has_gid } &&
	      P9RDMA_SET_SIZE == u32{ Attributes::has_size } &&
	      P9RDMA_SET_ATIME == u32{ Attributes::has_atime } &&
	      P9RDMA_SET_MTIME == u32{ Attributes::has_mtime } &&
	      P9RDMA_SET_CTIME == u32{ Attributes::has_ctime } &&
	      P9RDMA_GIVEN_ATIME == u32{ Attributes::atime_given } &&
	      P9RDMA_GIVEN_MTIME == u32{ Attributes::mtime_given });

constexpr int out_of_range = -34; /* ERANGE */
/* Most values are this small, and then need no RDMA. */
constexpr u32 first_xattr_count = 4096;

[[gnu::noinline]] int fetch_xattr(const p9rdma_op &op, p9rdma_text name,
				  p9rdma_data *value, u32 count,
				  p9::Rgetxattr &reply)
{
	Call call(op);
	const p9::AboutAFile file = about(op);

	call.request.data = value;
	PASS(call.ask(p9::Tgetxattr{ { { file.fid, 0, count } },
				     file.file,
				     file.user,
				     { bytes_of(name) } },
		      reply));
	return reply.size > P9RDMA_MAX_XATTR ||
			       (reply.count && reply.count != reply.size) ?
		       call.reject() :
		       0;
}

[[gnu::noinline]] int gather_changes(const p9rdma_op &op,
				     const p9rdma_changes &changes,
				     p9rdma_status &status)
{
	Caller caller(op.fs->session, op.caller);

	return op.fs->writes.set(caller, op, changes, status);
}

[[gnu::noinline]] int send_changes(const p9rdma_op &op,
				   const p9rdma_changes &changes,
				   p9rdma_status &status)
{
	Call call(op);

	call.request.changed_files[0] = bytes_of(op.handle);
	PASS(call.ask_for_status(
		p9::Tsetstat{ about(op), attributes_of(changes) }, status));
	if (WriteDelegation *it = op.fs->writes.find(bytes_of(op.handle))) {
		it->is_owner &= it->is_root ||
				!(changes.valid & P9RDMA_SET_UID);
		if (call.was_only_change)
			it->learn(status);
	}
	return 0;
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

int p9rdma_fs_getattr(const p9rdma_op *op, p9rdma_status *status)
{
	Call call(*op);

	if (const int is_done = op->fs->writes.get(call.caller, *op, *status))
		return min(is_done, 0);
	return call.ask_for_status(p9::Tstatx{ about(*op) }, *status);
}

int p9rdma_fs_find(const p9rdma_op *op, p9rdma_status *status)
{
	constexpr int stale = -116; /* ESTALE */

	return op->handle->length < sizeof(HandleStart) ?
		       stale :
		       p9rdma_fs_getattr(op, status);
}

int p9rdma_fs_setattr(const p9rdma_op *op, const p9rdma_changes *changes,
		      p9rdma_status *status)
{
	const int is_done = gather_changes(*op, *changes, *status);

	return is_done ? min(is_done, 0) : send_changes(*op, *changes, *status);
}

int p9rdma_fs_access(const p9rdma_op *op, u32 wanted, p9rdma_status *status)
{
	Call call(*op);

	return call.ask_for_status(
		p9::Taccess{ about(*op), static_cast<u8>(wanted) }, *status);
}

/* It takes more tries only if the value grows, or memory is too short to place it. */
int p9rdma_fs_getxattr(const p9rdma_op *op, p9rdma_text name,
		       p9rdma_data *value, u32 size)
{
	u32 count = min(size, first_xattr_count);

	for (int tries = 0; tries < 8; tries++) {
		p9::Rgetxattr reply;

		PASS(fetch_xattr(*op, name, value, count, reply));
		if (!size || reply.count == reply.size)
			return static_cast<int>(reply.size);
		if (reply.size > size)
			return out_of_range;
		count = reply.size;
	}
	return to_errno(Error::no_memory);
}

int p9rdma_fs_setxattr(const p9rdma_op *op, p9rdma_text name,
		       p9rdma_data *value, u32 size, u32 flags)
{
	Call call(*op);
	const p9::AboutAFile file = about(*op);
	p9::Rsetxattr reply;

	call.request.data = value;
	call.request.changed_files[0] = bytes_of(op->handle);

	const int error =
		call.ask(p9::Tsetxattr{ { { file.fid, 0, size } },
					file.file,
					file.user,
					{ bytes_of(name) },
					size,
					value ? flags : p9::Tsetxattr::remove },
			 reply);

	/* Only a part was sent, for want of memory to place it all. */
	if (error == -RDMAXX_EMSGSIZE)
		return to_errno(Error::no_memory);
	return error || reply.count == size ? error : call.reject();
}
