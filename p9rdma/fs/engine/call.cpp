// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "call.hpp"

namespace p9rdma
{
namespace
{

/* These mean something to the kernel that a server must not be able to say. */
constexpr u32 leave_rcu_walk = 10, first_internal_errno = 512;
constexpr u32 permission_bits = 07777;

static_assert(P9RDMA_MAX_HANDLE == max_handle_size);
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	      "groups go on the wire as the kernel keeps them");

bool is_known_type(u32 mode)
{
	constexpr u32 types = 1 << 001 | 1 << 002 | 1 << 004 | 1 << 006 |
			      1 << 010 | 1 << 012 | 1 << 014;

	return types >> ((mode & type_bits) >> 12) & 1;
}

bool take_time(const p9::Timestamp &said, p9rdma_timestamp &time)
{
	time = { static_cast<s64>(said.seconds), said.nanoseconds };
	return said.nanoseconds < 1000000000;
}

p9::Time time_of(const p9rdma_timestamp &time)
{
	return { static_cast<u64>(time.seconds), time.nanoseconds };
}

} // namespace

bool take_status(const p9::Status &said, p9rdma_status &status)
{
	if (!is_known_type(said.mode) ||
	    said.mode & ~(type_bits | permission_bits) ||
	    said.size > last_offset || !take_time(said.atime, status.atime) ||
	    !take_time(said.mtime, status.mtime) ||
	    !take_time(said.ctime, status.ctime) ||
	    !take_time(said.btime, status.btime))
		return false;
	status.inode = said.inode;
	status.version = said.version;
	status.size = said.size;
	status.blocks = said.blocks;
	status.mode = said.mode;
	status.uid = said.uid;
	status.gid = said.gid;
	status.links = said.links;
	status.major = said.major;
	status.minor = said.minor;
	status.has_btime = said.flags & p9::Status::has_btime;
	status.delegation = said.flags & p9::Status::is_delegated ? said.flags :
								    0;
	return true;
}

bool take_entry(const p9::Entry &said, p9rdma_entry &entry)
{
	const ConstBytes handle = said.handle.bytes;

	if (handle.size() < sizeof(HandleStart) ||
	    handle.size() > max_handle_size)
		return false;
	entry.handle.length = handle.size();
	__builtin_memcpy(entry.handle.bytes, handle.data(), handle.size());
	return take_status(said.status, entry.status);
}

bool take_dirent(p9::String name, u64 inode, u64 next, u8 type,
		 p9rdma_dirent &dirent)
{
	constexpr u8 most_type = 15;
	const ConstBytes text = name.bytes;

	dirent = { { text.data(), static_cast<u32>(text.size()) },
		   inode,
		   next,
		   type };
	return next <= last_offset && type <= most_type && !text.empty() &&
	       text.size() <= P9RDMA_MAX_TARGET && !has_byte(text, '\0') &&
	       !has_byte(text, '/');
}

p9::Attributes attributes_of(const p9rdma_changes &changes)
{
	return { changes.valid,		changes.mode, changes.uid,
		 changes.gid,		changes.size, time_of(changes.atime),
		 time_of(changes.mtime) };
}

p9::User user_of(const p9rdma_op &op)
{
	if (op.nr_groups > p9::User::most_groups)
		return { op.uid, op.gid, p9::User::groups_omitted, {} };
	return { op.uid,
		 op.gid,
		 0,
		 { static_cast<u16>(op.nr_groups),
		   { reinterpret_cast<const u8 *>(op.groups),
		     op.nr_groups * sizeof(u32) } } };
}

p9::AboutAFile about(const p9rdma_op &op, const p9rdma_handle *handle)
{
	return { p9rdma_fs::root_fid, { bytes_of(handle) }, user_of(op) };
}

p9::AboutAFile about(const p9rdma_op &op)
{
	if (op.file && op.file->state == p9rdma_file::State::open)
		return { op.file->fid, {}, user_of(op) };
	return about(op, op.handle);
}

int errno_of(Session &session, const Request &request)
{
	if (request.error != Error::none)
		return to_errno(counted(session, request.error));

	const u32 code = request.reply<p9::Rlerror>().value().error;

	return code == leave_rcu_walk || code >= first_internal_errno ?
		       to_errno(counted(session, Error::impossible_reply)) :
		       -static_cast<int>(code);
}

int Call::make_room(size_t size)
{
	request.reply_room = room_;
	if (size <= sizeof(room_)) [[likely]]
		return 0;

	large_room_.reset(static_cast<u8 *>(rdmaxx_alloc(size)));
	if (!large_room_)
		return fail(Error::no_memory);
	request.reply_room = { large_room_.get(), size };
	return 0;
}

/* Or it could find that they have gone, or are closed to their users. */
int Call::open_changed_files()
{
	for (const ConstBytes handle : request.changed_files) {
		if (!handle.empty())
			fs_.files.open_those_of(inode_in(handle));
	}
	return fs_.files.finish_opening_all(caller, op_.caller);
}

/* A lock may overtake gathered writes, as whoever it lets in must recall them. */
int Call::send()
{
	const bool is_of_lock = request.summary.type == tlock ||
				request.summary.type == tgetlock;

	if (!is_of_lock)
		PASS(fs_.writes.write_back(caller, op_.caller,
					   bytes_of(op_.handle)));
	for (const ConstBytes handle : request.changed_files)
		PASS(fs_.writes.write_back(caller, op_.caller, handle));
	if (op_.file && request.summary.fid == op_.file->fid)
		PASS(need_fid(*op_.file));
	if (!request.changed_files[0].empty())
		PASS(open_changed_files());
	fs_.notifier.note_request();
	request.heir = &fs_.files;
	(void)caller.run(request);
	fs_.changes += request.summary.has(p9::modifies);
	return errno_of(fs_.session, request);
}

int Call::run()
{
	WriteDelegations &writes = fs_.writes;

	if (!request.summary.has(p9::modifies))
		return send();

	const bool is_by_fid = op_.file && request.changed_files[0].empty();
	const u64 inodes[] = { is_by_fid ? op_.file->inode :
					   inode_in(request.changed_files[0]),
			       inode_in(request.changed_files[1]) };
	const u64 start = writes.now();

	for (const u64 inode : inodes) {
		if (inode)
			writes.begin_change(inode);
	}

	const int error = send();

	was_only_change = writes.is_unchanged(inodes[0], start, 1);
	for (const u64 inode : inodes) {
		if (inode)
			writes.end_change(inode);
	}
	return error;
}

int Call::take(const p9::Status &said, p9rdma_status &status)
{
	fs_.is_async |= bool(said.flags & p9::Status::is_async);
	return take_status(said, status) ? 0 : reject();
}

int Call::take(const p9::Entry &said, p9rdma_entry &entry)
{
	fs_.is_async |= bool(said.status.flags & p9::Status::is_async);
	return take_entry(said, entry) ? 0 : reject();
}

} // namespace p9rdma
