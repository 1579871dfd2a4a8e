// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests for the contents of an open file or directory. */
#include <dirent.h>
#include <sys/uio.h>

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

bool may_be_set_id(int fd)
{
	struct statx status;

	return statx(fd, "", AT_EMPTY_PATH, STATX_MODE, &status) ||
	       status.stx_mode & (S_ISUID | S_ISGID);
}

/* Writes what is left of the job's data, or some of it. An append moves the offset. */
int write_more(int fd, Job &job)
{
	const iovec left = { job.data.data() + job.count,
			     job.data.size() - job.count };
	const auto offset = static_cast<off_t>(job.request.offset + job.count);
	const ssize_t length =
		job.request.type == tappend ?
			pwritev2(fd, &left, 1, -1, RWF_APPEND) :
			pwrite(fd, left.iov_base, left.iov_len, offset);

	PASS(errno_of(length));
	job.count += length;
	return 0;
}

/*
 * ext4's offsets are hashes of 63 bits, which a 32-bit program cannot take. Their
 * upper half is what ext4 itself would give it.
 */
class DirectoryOffsets {
public:
	/* With the file's lock for seeking. */
	explicit DirectoryOffsets(OpenFile &file)
	{
		const Description &directory = *file.description;

		if (!(directory.flags & Description::short_offsets))
			return;
		if (!file.has_hashed_offsets) {
			file.has_hashed_offsets =
				lseek(directory.fd.get(), 0, SEEK_END) == end;
			file.position.reset();
		}
		shift_ = *file.has_hashed_offsets ? 32 : 0;
	}

	u64 for_client(u64 offset) const
	{
		return offset >> shift_;
	}

	u64 from_client(u64 offset) const
	{
		return offset == for_client(end) ? end : offset << shift_;
	}

private:
	static constexpr off_t end = INT64_MAX;

	unsigned shift_ = 0;
};

} // namespace

int LocalFiles::read(Operation &op)
{
	const ssize_t length = pread(op.fid->file->description->fd.get(),
				     op.job.data.data(), op.job.data.size(),
				     static_cast<off_t>(op.request.offset));

	PASS(errno_of(length));
	op.job.count = length;
	return 0;
}

/*
 * Who writes decides only whether set-ID bits stay, and whether reserved blocks
 * may be used. Unless either arises, a write with no privilege does the same.
 */
int LocalFiles::write(Operation &op)
{
	const Locks::Opened &writer = op.fid->file->description;
	const int fd = writer->fd.get();
	const Versions::Change change(server_.versions, *op.node);
	Job &job = op.job;

	/* The file is append-only, so the data would not go where it says. */
	if (writer->flags & Description::by_openat &&
	    writer->flags & O_APPEND && op.request.type != tappend)
		return EPERM;
	if ((op.options.sync || writer->flags & Description::stable_writes) &&
	    !(writer->flags & O_DSYNC))
		op.changed_file = writer;
	if (op.user || !may_be_set_id(fd)) {
		const int error = write_more(fd, job);

		/* The rest of an append might not land after its start. */
		if (error ? error != ENOSPC :
			    job.count == job.data.size() ||
				    op.request.type == tappend)
			return error;
	}

	const int error = as_user(op, [&] { return write_more(fd, job); });

	return job.count ? 0 : error;
}

/*
 * An entry grows by a sixth at most on its way into the reply. So no more is read
 * than will fit, and a client that reads in order causes no seek: some file
 * systems lose their place in a directory that has changed.
 */
int LocalFiles::read_directory(Operation &op)
{
	OpenFile &file = *op.fid->file;
	const int fd = file.description->fd.get();
	const int flags = file.description->flags;
	const bool marks_end = flags & Description::by_openat;
	const u64 end =
		p9::DirectoryEntry::end(flags & Description::short_offsets);

	if (marks_end && op.request.offset == end)
		return 0;

	const std::lock_guard lock(file.seeking);
	alignas(dirent64) char entries[32768];
	Encoder out(op.job.data);
	const DirectoryOffsets offsets(file);
	const std::optional<u64> last = std::exchange(file.position, {});
	const bool goes_on = last &&
			     offsets.for_client(*last) == op.request.offset;
	u64 position = goes_on ? *last : offsets.from_client(op.request.offset);
	Bytes last_entry;
	ssize_t length;

	if (!goes_on)
		PASS(errno_of(
			lseek(fd, static_cast<off_t>(position), SEEK_SET)));
	while ((length = getdents64(fd, entries,
				    min(sizeof(entries),
					out.rest().size() / 7 * 6))) > 0) {
		for (ssize_t at = 0; at < length;) {
			const auto *entry =
				reinterpret_cast<dirent64 *>(entries + at);
			const u8 type = entry->d_type;
			Qid qid = { type == DT_DIR ? Qid::directory :
				    type == DT_LNK ? Qid::symlink :
						     Qid::file };

			PASS(tree_->qid_path(fd, op.fid->node->device,
					     entry->d_ino, qid.path));
			position = entry->d_off;
			last_entry = out.rest();
			out.put(p9::DirectoryEntry{
				qid,
				offsets.for_client(position),
				type,
				{ bytes_in(entry->d_name) } });
			at += entry->d_reclen;
		}
	}
	if (length < 0 && !out.length())
		return errno;
	if (marks_end && !length && out.length())
		Encoder(last_entry)
			.put(p9::Decoder(last_entry).next<Qid>(), end);
	file.position = position;
	op.job.count = out.length();
	return 0;
}

int LocalFiles::sync(Operation &op)
{
	const int fd = op.fid->file->description->fd.get();

	return errno_of(op.request.as<p9::Tfsync>().only_data.value ?
				fdatasync(fd) :
				fsync(fd));
}

} // namespace p9rdmad
