// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Opening and closing, and the requests for an open file that move no data. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

static_assert(P9RDMA_OPEN_EXECUTE == u32{ open_execute } &&
	      P9RDMA_OPEN_CREATE == u32{ open_create } &&
	      P9RDMA_OPEN_EXCLUSIVE == u32{ open_exclusive } &&
	      P9RDMA_OPEN_APPEND == u32{ open_append } &&
	      P9RDMA_OPEN_DATA_SYNC == u32{ open_data_sync } &&
	      P9RDMA_OPEN_DIRECTORY == u32{ open_directory } &&
	      P9RDMA_OPEN_SYNC == u32{ open_sync } &&
	      P9RDMA_OPEN_TEMPORARY == u32{ open_temporary } &&
	      P9RDMA_OPEN_WANTS_DELEGATION == u32{ open_wants_delegation } &&
	      P9RDMA_OPEN_32_BIT == u32{ open_32_bit_offsets });

/* The VFS checks nothing of a file that is said to have been created. */
bool is_possible(const p9rdma_opening &asked, u8 flags)
{
	const u32 type = asked.entry.status.mode & type_bits;
	const bool is_open = flags & p9::Ropenat::opened;

	if (flags & p9::Ropenat::created)
		return is_open && type == regular_type &&
		       asked.flags & (open_create | open_temporary);
	return !(asked.flags & open_temporary) &&
	       (!is_open || can_be_open(asked.entry.status.mode));
}

/* Returns whether the server has @file open. */
int open_as(Call &call, const p9rdma_op &op, p9rdma_opening &opening,
	    p9rdma_file &file)
{
	const u64 start = op.fs->writes.now();
	p9::Ropenat reply;

	PASS(call.ask(p9::Topenat{ about(op),
				   file.fid,
				   { bytes_of(opening.name) },
				   { bytes_of(opening.expected) },
				   opening.flags,
				   opening.mode,
				   opening.umask },
		      reply));
	PASS(call.take(reply.entry, opening.entry));
	if (!is_possible(opening, reply.flags))
		return call.reject();
	if (op.fs->session.recovery.lost_locks.has(reply.entry.handle.bytes))
		return call.fail(Error::lock_lost);
	file.inode = opening.entry.status.inode;
	file.has_short_offsets = opening.flags & open_32_bit_offsets;
	opening.was_created = reply.flags & p9::Ropenat::created;
	opening.has_stable_writes = reply.flags & p9::Ropenat::stable_writes;
	if (!(reply.flags & p9::Ropenat::opened))
		return false;
	if (reply.flags & p9::Ropenat::write_delegated &&
	    opening.flags & open_wants_delegation && op.fs->session.observer)
		op.fs->writes.add(file, opening.entry, op.uid, reply.flags,
				  start);
	opening.is_write_delegated = file.write_delegation;
	return true;
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

int p9rdma_fs_open(const p9rdma_op *op, p9rdma_opening *opening)
{
	Call call(*op);
	OpenFiles &files = op->fs->files;
	Box<p9rdma_file> file = files.make().value();

	opening->file = nullptr;
	if (!file)
		return call.fail(Error::no_memory);

	const int is_open = open_as(call, *op, *opening, *file);

	if (is_open > 0)
		opening->file = file.leak();
	else if (call.request.outcome == Outcome::unknown ||
		 call.request.reply<p9::Ropenat>().value().flags &
			 p9::Ropenat::opened)
		files.close(move(file));
	return min(is_open, 0);
}

void p9rdma_fs_close(const p9rdma_op *op, bool waits)
{
	Caller caller(op->fs->session, op->caller);
	p9rdma_file *file = op->file;
	bool is_closed = false;

	waits &= file->state != p9rdma_file::State::deferred;
	if (waits) {
		file->closer = op->caller;
		file->is_closed = &is_closed;
	}
	op->fs->writes.give_up(*file);
	op->fs->files.close(Box<p9rdma_file>(file));
	if (waits && !caller.wait_for_server(p9::request_table[tclunk],
					     [&] { return is_closed; })) {
		file->closer = nullptr;
		file->is_closed = nullptr;
		op->fs->session.kill_timeout.note_expiry(tclunk);
	}
}

int p9rdma_fs_write_back(const p9rdma_op *op)
{
	Caller caller(op->fs->session, op->caller);

	PASS(op->fs->writes.write_back(caller, op->caller,
				       bytes_of(op->handle)));
	return op->file->write_error;
}

int p9rdma_fs_flush(const p9rdma_op *op, bool is_last)
{
	Caller caller(op->fs->session, op->caller);
	const bool clunks = is_last && op->file->write_delegation;

	PASS(op->fs->writes.write_back(
		caller, op->caller, bytes_of(op->handle),
		WriteDelegation::data | (clunks ? WriteDelegation::clunk : 0)));
	PASS(op->file->write_error);

	const FidRecord *record = op->fs->session.recovery.find(op->file->fid);

	return record && record->unreported.sync ? to_errno(Error::data_lost) :
						   0;
}

int p9rdma_fs_fsync(const p9rdma_op *op, bool only_data)
{
	Call call(*op);

	return call.ask(p9::Tfsync{ op->file->fid, { only_data } }) ?:
		       op->file->write_error;
}

int p9rdma_fs_fallocate(const p9rdma_op *op, u32 mode, u64 offset, u64 length)
{
	return Call(*op).ask(p9::Tfallocate{ op->file->fid, user_of(*op), mode,
					     offset, length });
}

int p9rdma_fs_seek(const p9rdma_op *op, bool for_hole, u64 *offset)
{
	Call call(*op);
	p9::Rlseek reply;

	PASS(call.ask(p9::Tlseek{ op->file->fid, *offset, for_hole }, reply));
	if (reply.offset < *offset || reply.offset > last_offset)
		return call.reject();
	*offset = reply.offset;
	return 0;
}

int p9rdma_fs_copy(const p9rdma_op *op, p9rdma_copy *copy)
{
	Call call(*op);
	p9::Rcopy reply;

	PASS(call.need_fid(*copy->source));
	if (WriteDelegation *it = copy->source->write_delegation;
	    it && it->write_back(it->data))
		PASS(it->await(call.caller, op->caller));
	PASS(copy->source->write_error ?: op->file->write_error);
	PASS(call.ask(p9::Tcopy{ op->file->fid, copy->source->fid, user_of(*op),
				 copy->offset, copy->source_offset,
				 copy->length, copy->clones },
		      reply));
	if (copy->clones)
		return 0;
	if (reply.length > copy->length)
		return call.reject();
	copy->length = reply.length;
	return 0;
}
