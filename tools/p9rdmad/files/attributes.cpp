// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests for the attributes of a file, or of its file system. */
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

p9::Time time_of(const statx_timestamp &time)
{
	return { static_cast<u64>(time.tv_sec), time.tv_nsec };
}

timespec time_to_set(const Attributes &set, u32 present, u32 given,
		     const p9::Time &time)
{
	if (!(set.valid & present))
		return { 0, UTIME_OMIT };
	if (!(set.valid & given))
		return { 0, UTIME_NOW };
	/* -1 is refused, where some large numbers have a meaning. */
	return { static_cast<time_t>(time.seconds),
		 time.nanoseconds < 1000000000 ?
			 static_cast<long>(time.nanoseconds) :
			 -1 };
}

/* Through @file, which may be null, if that is open for writing. */
int set_size(const Node &node, const OpenFile *file, u64 size)
{
	const auto length = static_cast<off_t>(size);

	if (file && file->description->writes())
		return errno_of(ftruncate(file->description->fd.get(), length));
	return errno_of(truncate(ProcPath(node.fd.get()).get(), length));
}

/* Through @file, if there is one, which saves a lookup. */
int set_mode(const Node &node, const OpenFile *file, mode_t mode)
{
	if (file)
		return errno_of(fchmod(file->description->fd.get(), mode));
	if (S_ISLNK(node.type))
		return EOPNOTSUPP;
	return errno_of(chmod(ProcPath(node.fd.get()).get(), mode));
}

/*
 * Before a write or a truncation a client asks to clear the set-ID bits, even for
 * a user who may not change the mode. Here the write itself clears them. The client
 * refuses such a user's own chmod(), unless that user is root.
 */
int set_mode_leniently(const Fid &fid, mode_t mode)
{
	const Node &node = *fid.node;
	constexpr mode_t set_id = S_ISUID | S_ISGID;
	const int fd = node.fd.get();
	const int error = set_mode(node, nullptr, mode);
	struct statx status;

	if (error != EPERM || !fid.uid || !S_ISREG(node.type) ||
	    get_status(fd, "", status))
		return error;

	const mode_t old = status.stx_mode & ALLPERMS;

	return old != mode && !((old ^ mode) & ~(old & set_id)) &&
			       may_access(fd, W_OK) ?
		       0 :
		       error;
}

int set_times(const Node &node, const OpenFile *file, const Attributes &set)
{
	const timespec times[] = {
		time_to_set(set, Attributes::has_atime, Attributes::atime_given,
			    set.atime),
		time_to_set(set, Attributes::has_mtime, Attributes::mtime_given,
			    set.mtime),
	};
	const int error = errno_of(
		file ? futimens(file->description->fd.get(), times) :
		       utimensat(AT_FDCWD, ProcPath(node.fd.get()).get(), times,
				 0));

	/* A truncation comes with this, and needs no owner. */
	if (set.valid & Attributes::has_size &&
	    times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_NOW)
		return 0;
	return error;
}

} // namespace

int LocalFiles::get_attributes(Operation &op)
{
	using p9::Rgetattr;

	struct statx status;
	Qid qid;

	PASS(get_status(op.fd(), "", status));
	PASS(tree_->qid_of(op.fd(), status, qid));
	op.job.reply.put(Rgetattr{
		.valid = Rgetattr::has_basic | Rgetattr::has_generation |
			 (status.stx_mask & STATX_BTIME ? Rgetattr::has_birth :
							  0),
		.qid = qid,
		.mode = status.stx_mode,
		.uid = status.stx_uid,
		.gid = status.stx_gid,
		.links = status.stx_nlink,
		.device = makedev(status.stx_rdev_major, status.stx_rdev_minor),
		.size = status.stx_size,
		.block_size = status.stx_blksize,
		.blocks = status.stx_blocks,
		.atime = time_of(status.stx_atime),
		.mtime = time_of(status.stx_mtime),
		.ctime = time_of(status.stx_ctime),
		.btime = time_of(status.stx_btime),
		.generation = generation_of(status),
		.data_version = 0,
	});
	return 0;
}

/* A truncation by name opens the file. */
int LocalFiles::set_attributes(Operation &op, const Attributes &set)
{
	if (set.valid & Attributes::has_size && !op.request.file.bytes.empty())
		PASS(await_writer(op, *op.node, Delegations::of_all));
	PASS(begin_change(op, op.node.get()));
	op.note_change(op.node);
	return apply_attributes(op, set);
}

/* A new owner clears set-ID bits, and a new size changes the times. */
int LocalFiles::apply_attributes(Operation &op, const Attributes &set)
{
	const u32 valid = set.valid;
	const mode_t mode = set.mode & ALLPERMS;
	const OpenFile *file =
		op.request.file.bytes.empty() ? op.fid->file.get() : nullptr;

	if (valid & (Attributes::has_uid | Attributes::has_gid) ||
	    valid == Attributes::has_ctime)
		PASS(errno_of(fchownat(
			op.fd(), "", valid & Attributes::has_uid ? set.uid : -1,
			valid & Attributes::has_gid ? set.gid : -1,
			AT_EMPTY_PATH)));
	if (valid & Attributes::has_mode)
		PASS(op.request.type == tsetattr ?
			     set_mode_leniently(*op.fid, mode) :
			     set_mode(*op.node, file, mode));
	if (valid & Attributes::has_size) {
		const Versions::Change change(server_.versions, *op.node);

		PASS(set_size(*op.node, file, set.size));
	}
	if (valid & (Attributes::has_atime | Attributes::has_mtime))
		PASS(set_times(*op.node, file, set));
	return 0;
}

/* The type tells programs such as tail that others can change the files. */
int LocalFiles::get_usage(Operation &op)
{
	struct statfs usage;

	PASS(errno_of(fstatfs(op.fd(), &usage)));

	const auto &[low, high] = usage.f_fsid.__val;

	op.job.reply.put(p9::Rstatfs{
		.magic = V9FS_MAGIC,
		.block_size = static_cast<u32>(usage.f_frsize),
		.blocks = usage.f_blocks,
		.free_blocks = usage.f_bfree,
		.available_blocks = usage.f_bavail,
		.files = usage.f_files,
		.free_files = usage.f_ffree,
		.id = static_cast<u32>(low) | static_cast<u64>(high) << 32,
		.longest_name = static_cast<u32>(usage.f_namelen),
	});
	return 0;
}

} // namespace p9rdmad
