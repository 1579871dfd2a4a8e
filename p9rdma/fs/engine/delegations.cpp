// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What is asked for a file that is delegated, and so need have no fid. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

static_assert(P9RDMA_DELEGATED == u32{ p9::Status::is_delegated } &&
	      P9RDMA_NO_XATTRS == u32{ p9::Status::has_no_xattrs } &&
	      P9RDMA_USER_READS == u32{ p9::Status::user_reads } &&
	      P9RDMA_USER_EXECUTES == u32{ p9::Status::user_executes } &&
	      P9RDMA_ALL_READ == u32{ p9::Status::all_read } &&
	      P9RDMA_ALL_EXECUTE == u32{ p9::Status::all_execute });

template <typename Reply, typename Message>
int fetch(const p9rdma_op &op, const Message &message, p9rdma_fetch &part)
{
	Call call(op);
	Reply reply;

	call.request.data = part.data;
	PASS(call.ask(message, reply));
	part.at_end = reply.at_end;
	return reply.count || reply.at_end ? static_cast<int>(reply.count) :
					     call.reject();
}

p9::TransferFields fields_for(const p9rdma_op &op, const p9rdma_fetch &part)
{
	return { p9rdma_fs::root_fid, part.offset,
		 min(part.size, op.fs->most_data) };
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

void p9rdma_fs_start_leasing(const p9rdma_op *op)
{
	Caller caller(op->fs->session, op->caller);

	op->fs->notifier.start_leasing(caller, op->caller);
}

p9rdma_file *p9rdma_fs_defer_open(const p9rdma_op *op, u64 inode, u32 flags)
{
	const Lock lock(op->fs->session);
	OpenFiles &files = op->fs->files;
	Box<p9rdma_file> file = files.make().value();

	if (!file || op->fs->writes.find(bytes_of(op->handle)) ||
	    op->fs->session.recovery.lost_locks.has(bytes_of(op->handle)) ||
	    files.defer(*file, { about(*op),
				 file->fid,
				 {},
				 {},
				 flags | open_was_deferred,
				 0,
				 0 }) != Error::none)
		return nullptr;
	file->inode = inode;
	file->has_short_offsets = flags & open_32_bit_offsets;
	return file.leak();
}

int p9rdma_fs_finish_open(const p9rdma_op *op)
{
	Caller caller(op->fs->session, op->caller);

	return op->fs->files.finish_opening(caller, op->caller, *op->file);
}

int p9rdma_fs_read_file(const p9rdma_op *op, p9rdma_fetch *part)
{
	return fetch<p9::Rreadfile>(*op,
				    p9::Treadfile{ { fields_for(*op, *part) },
						   { bytes_of(op->handle) },
						   user_of(*op) },
				    *part);
}

int p9rdma_fs_list(const p9rdma_op *op, p9rdma_fetch *part, bool wants_entries)
{
	return fetch<p9::Rlistdir>(*op,
				   p9::Tlistdir{ { fields_for(*op, *part) },
						 { bytes_of(op->handle) },
						 user_of(*op),
						 wants_entries },
				   *part);
}

int p9rdma_fs_next_listed(p9rdma_text *listed, p9rdma_dirent *dirent,
			  p9rdma_entry *entry)
{
	p9::Decoder in(bytes_of(*listed));
	const auto said = in.next<p9::Listed>();

	if ((said.has_entry && (!take_entry(in.next<p9::Entry>(), *entry) ||
				entry->status.inode != said.inode)) ||
	    in.error() != Error::none ||
	    said.name.bytes.size() > P9RDMA_MAX_NAME ||
	    !take_dirent(said.name, said.inode, said.offset, said.type,
			 *dirent))
		return to_errno(Error::impossible_reply);
	*listed = { in.rest().data(), static_cast<u32>(in.rest().size()) };
	return said.has_entry != 0;
}
