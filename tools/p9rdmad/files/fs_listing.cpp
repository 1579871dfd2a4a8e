// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Tlistdir: a directory's names and their entries, with no fid. */
#include <dirent.h>

#include "fs_call.hpp"

namespace p9rdmad
{

/* An entry comes only with a delegation, as it could be stale before it is used. */
int LocalFiles::FsCall::put_listed(const dirent64 &name, bool wants_entry,
				   Encoder &out)
{
	const std::string_view text = name.d_name;
	p9::Listed listed = { 0,
			      static_cast<u64>(name.d_off),
			      name.d_type,
			      { bytes_in(text) },
			      false };
	p9::Entry entry = {};
	Found found;

	PASS(files_.tree_->qid_path(op_.fd(), op_.node->device, name.d_ino,
				    listed.inode));
	since_ = files_.server_.delegations.changes();
	listed.has_entry = wants_entry && text != "." && text != ".." &&
			   !find(name.d_name, found) &&
			   !describe(found, entry.status, Offer::delegation) &&
			   entry.status.flags & p9::Status::is_delegated &&
			   entry.status.inode == listed.inode;
	out.put(listed);
	if (listed.has_entry)
		out.put(entry.status,
			p9::Opaque{ bytes_in(files_.handle_of(*found.node)) });
	return 0;
}

/* The room may be where the request is. */
int LocalFiles::FsCall::list()
{
	const bool wants_entries = request<p9::Tlistdir>().wants_entries;
	const size_t entry_size =
		wants_entries ? p9::SizeOf()(p9::Entry{}) + max_handle_size : 0;
	const Fd directory(
		::open(ProcPath(op_.fd()).get(), O_RDONLY | O_DIRECTORY));
	alignas(dirent64) char names[16384];
	Encoder out(op_.job.data);
	ssize_t length = 0;
	bool is_full = false;

	PASS(errno_of(directory.get()));
	if (op_.request.offset)
		PASS(errno_of(lseek(directory.get(),
				    static_cast<off_t>(op_.request.offset),
				    SEEK_SET)));
	while (!is_full && (length = getdents64(directory.get(), names,
						sizeof(names))) > 0) {
		for (ssize_t at = 0; at < length && !is_full;) {
			const auto &name =
				*reinterpret_cast<dirent64 *>(names + at);

			is_full = out.rest().size() <
				  p9::SizeOf()(p9::Listed{}) + name.d_reclen +
					  entry_size;
			if (!is_full)
				PASS(put_listed(name, wants_entries, out));
			at += name.d_reclen;
		}
	}
	PASS(errno_of(length));
	op_.job.count = out.length();
	op_.job.reply.put(p9::Rlistdir{ { op_.job.count }, !is_full });
	return 0;
}

} // namespace p9rdmad
