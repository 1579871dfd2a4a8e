// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that find, make, move or remove a name. */
#include "call.hpp"

using namespace p9rdma;

int p9rdma_fs_lookup(const p9rdma_op *op, p9rdma_text name, p9rdma_entry *entry)
{
	Call call(*op);
	p9::Rlookup reply;

	PASS(call.ask(p9::Tlookup{ about(*op), { bytes_of(name) } }, reply));
	PASS(call.take(reply.entry, *entry));
	return name.length || (entry->status.mode & type_bits) ==
				       directory_type ?
		       0 :
		       call.reject();
}

int p9rdma_fs_make(const p9rdma_op *op, p9rdma_text name,
		   const p9rdma_new_file *file, p9rdma_entry *entry)
{
	constexpr int no_such_file = -2; /* ENOENT */
	Call call(*op);
	p9::Rmknodat reply;

	PASS(call.ask(p9::Tmknodat{ about(*op),
				    { bytes_of(name) },
				    file->mode,
				    file->umask,
				    file->major,
				    file->minor,
				    { bytes_of(file->target) } },
		      reply));
	if (!reply.entry.status.mode && reply.entry.handle.bytes.empty())
		return no_such_file; /* another has removed it already */
	PASS(call.take(reply.entry, *entry));
	return (entry->status.mode ^ file->mode) & type_bits ? call.reject() :
							       0;
}

int p9rdma_fs_link(const p9rdma_op *op, const p9rdma_link *link,
		   p9rdma_status *status)
{
	Call call(*op);

	call.request.changed_files[0] = bytes_of(link->file);
	return call.ask_for_status(p9::Tlinkat{ about(*op, link->directory),
						{ bytes_of(link->name) },
						{ bytes_of(link->file) } },
				   *status);
}

int p9rdma_fs_unlink(const p9rdma_op *op, const p9rdma_link *link,
		     bool is_directory)
{
	Call call(*op);

	call.request.changed_files[0] = bytes_of(link->file);
	return call.ask(
		p9::Tunlink{ about(*op, link->directory),
			     { bytes_of(link->name) },
			     is_directory ? p9::Tunlinkat::directory_flag : 0,
			     inode_in(bytes_of(link->file)) });
}

int p9rdma_fs_rename(const p9rdma_op *op, const p9rdma_link *from,
		     const p9rdma_link *to, u32 flags)
{
	Call call(*op);

	call.request.changed_files[0] = bytes_of(from->file);
	call.request.changed_files[1] = bytes_of(to->file);
	return call.ask(p9::Trenameat2{ about(*op, from->directory),
					{ bytes_of(from->name) },
					{ bytes_of(to->directory) },
					{ bytes_of(to->name) },
					flags,
					inode_in(bytes_of(from->file)),
					inode_in(bytes_of(to->file)) });
}

int p9rdma_fs_readlink(const p9rdma_op *op, char **target)
{
	Call call(*op);
	p9::Rreadlinkat reply;

	PASS(call.ask(p9::Treadlinkat{ about(*op) }, reply,
		      p9::size_of(p9::Rreadlinkat{}) + P9RDMA_MAX_TARGET + 1));

	const ConstBytes text = reply.target.bytes;

	if (text.empty() || text.size() > P9RDMA_MAX_TARGET ||
	    has_byte(text, '\0'))
		return call.reject();
	*target = static_cast<char *>(rdmaxx_alloc(text.size() + 1));
	if (!*target)
		return call.fail(Error::no_memory);
	__builtin_memcpy(*target, text.data(), text.size());
	(*target)[text.size()] = '\0';
	return 0;
}

int p9rdma_fs_readdir(const p9rdma_op *op, u64 offset, p9rdma_data *entries,
		      u32 size)
{
	if (offset == p9::DirectoryEntry::end(op->file->has_short_offsets))
		return 0;

	Call call(*op);
	p9::Rreaddir reply;

	call.request.data = entries;
	PASS(call.ask(p9::Treaddir{ { op->file->fid, offset,
				      min(size, op->fs->most_data) } },
		      reply));
	return static_cast<int>(reply.count);
}

int p9rdma_fs_next_dirent(p9rdma_text *entries, p9rdma_dirent *dirent)
{
	p9::Decoder in(bytes_of(*entries));
	const auto entry = in.next<p9::DirectoryEntry>();

	if (in.error() != Error::none ||
	    !take_dirent(entry.name, entry.qid.path, entry.offset, entry.type,
			 *dirent))
		return to_errno(Error::impossible_reply);
	*entries = { in.rest().data(), static_cast<u32>(in.rest().size()) };
	return 0;
}
