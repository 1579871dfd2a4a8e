// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The file system's requests for the contents of an open file. */
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "fs_call.hpp"

namespace p9rdmad
{
namespace
{

/* So that a killed caller, or a server that is stopping, does not wait long. */
constexpr u64 longest_copy = 64 << 20;

} // namespace

int LocalFiles::FsCall::descriptor() const
{
	return op_.fid->file->description->fd.get();
}

/* For a change that O_DSYNC itself may not commit. */
void LocalFiles::FsCall::note_data_change()
{
	const Locks::Opened &writer = op_.fid->file->description;

	if (op_.options.sync ||
	    writer->flags & (Description::stable_writes | O_DSYNC))
		op_.changed_file = writer;
}

/* A read also stops short of a bad block, so only one of nothing shows the end. */
int LocalFiles::FsCall::read(int fd)
{
	Job &job = op_.job;
	ssize_t length = 1;

	while (length > 0 && job.count < job.data.size()) {
		length = pread(
			fd, job.data.data() + job.count,
			job.data.size() - job.count,
			static_cast<off_t>(op_.request.offset + job.count));
		job.count += max<ssize_t>(length, 0);
	}
	if (!job.count)
		PASS(errno_of(length));
	job.reply.put(p9::Rpread{ { job.count }, !length });
	return 0;
}

int LocalFiles::FsCall::read_file()
{
	Locks::Opened opened;

	PASS(files_.reopen(*op_.node, O_RDONLY | O_CLOEXEC, opened));
	return read(opened->fd.get());
}

/* The kernel leaves the description's offset after what it has appended. */
int LocalFiles::FsCall::append()
{
	const auto &asked = request<p9::Tappend>();
	const std::shared_ptr<OpenFile> &file = op_.fid->file;
	FileServer &server = files_.server_;
	Job &job = op_.job;

	if (!file->description->writes())
		return EBADF;

	const std::lock_guard seeking(file->seeking);

	if (!file->turn)
		file->turn = server.append_turns.get(op_.node->id());

	const std::lock_guard appending(file->turn->mutex);

	if (!file->turn->is_open_to(file))
		return Job::try_later;
	file->turn->end();
	file->position = 0;
	PASS(files_.write(op_));

	const off_t end =
		lseek(descriptor(), 0, job.count ? SEEK_CUR : SEEK_END);

	PASS(errno_of(end));
	if (job.count && asked.offset + job.count < asked.total) {
		file->position = asked.offset + job.count;
		file->turn->keep_for(file, server.longest_append_pause);
	}
	job.reply.put(p9::Rappend{ { job.count }, static_cast<u64>(end) });
	return 0;
}

int LocalFiles::FsCall::allocate()
{
	const auto &asked = request<p9::Tfallocate>();
	const Versions::Change change(files_.server_.versions, *op_.node);

	note_data_change();
	return errno_of(fallocate(descriptor(), static_cast<int>(asked.mode),
				  static_cast<off_t>(asked.offset),
				  static_cast<off_t>(asked.length)));
}

int LocalFiles::FsCall::seek()
{
	const auto &asked = request<p9::Tlseek>();

	if (!S_ISREG(op_.node->type))
		return EINVAL;

	const std::lock_guard seeking(op_.fid->file->seeking);
	const off_t found = lseek(descriptor(),
				  static_cast<off_t>(asked.offset),
				  asked.for_hole ? SEEK_HOLE : SEEK_DATA);

	PASS(errno_of(found));
	op_.job.reply.put(p9::Rlseek{ static_cast<u64>(found) });
	return 0;
}

int LocalFiles::FsCall::copy()
{
	const auto &asked = request<p9::Tcopy>();
	const Fids::Held source = files_.fids_.find(asked.second_fid);

	if (!source || !source->file)
		return EBADF;

	const int from = source->file->description->fd.get();
	const Versions::Change change(files_.server_.versions, *op_.node);
	p9::Rcopy reply = { asked.length };

	note_data_change();
	if (asked.clones) {
		const file_clone_range range = { from, asked.source_offset,
						 asked.length, asked.offset };

		PASS(errno_of(ioctl(descriptor(), FICLONERANGE, &range)));
	} else {
		auto in = static_cast<off_t>(asked.source_offset),
		     out = static_cast<off_t>(asked.offset);
		const ssize_t length =
			copy_file_range(from, &in, descriptor(), &out,
					min(asked.length, longest_copy), 0);

		PASS(errno_of(length));
		reply.length = length;
	}
	op_.job.reply.put(reply);
	return 0;
}

} // namespace p9rdmad
