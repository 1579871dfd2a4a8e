// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fid_table.hpp"

namespace p9rdma
{

void FidTable::add_xattr(Box<Entry> entry)
{
	xattrs_.push_front(move(entry));
}

bool FidTable::remove_xattr(u32 fid)
{
	for (Entry *at = xattrs_.front(); at; at = at->next) {
		if (at->fid == fid) {
			xattrs_.remove(at);
			return true;
		}
	}
	return false;
}

/*
 * A server need not keep a Tclunk behind an earlier request, and diod can crash if
 * a file is closed while it is in use.
 */
bool FidTable::defers(const Request &request) const
{
	return request.type == tclunk &&
	       connection_->abandoned_request_names(request.fid);
}

/* With no memory to track it, the fid is held until the unmount. */
[[RDMAXX_COLD, gnu::noinline]] void FidTable::hold(u32 fid, bool needs_clunk,
						   bool dotl)
{
	Box<Entry> entry = make_box<Entry>().value();

	p9rdma_hold_fid(mount_, fid);
	if (!entry)
		return;
	*entry = { .fid = fid, .needs_clunk = needs_clunk, .dotl = dotl };
	held_.push_back(move(entry));
}

/*
 * The core drops the fid of a Tclunk or Tremove in any case, and the new fid of
 * a request that failed. Where we cannot tell whether the server has it, a
 * Tclunk too many does no harm.
 */
void FidTable::finish(const Request &request, Outcome outcome)
{
	const u32 created = request.creates();
	const u32 destroyed = request.destroys();

	if (created != no_fid && outcome == Outcome::unknown)
		hold(created, true, request.dotl);
	if (destroyed == no_fid)
		return;
	if (outcome != Outcome::replied)
		hold(destroyed,
		     request.type != tclunk ||
			     !connection_->abandoned_clunk_of(destroyed),
		     request.dotl);
	else if (connection_->abandoned_request_names(destroyed))
		hold(destroyed, false, request.dotl);
}

void FidTable::note_connection_lost()
{
	for (Entry *at = held_.front(); at; at = at->next)
		at->needs_clunk = true;
}

void FidTable::review_held()
{
	BoxList<Entry> in_use;

	while (Box<Entry> entry = held_.pop_front()) {
		if (connection_->abandoned_request_names(entry->fid))
			in_use.push_front(move(entry));
		else if (entry->needs_clunk)
			clunks_.push_back(move(entry));
		else
			p9rdma_release_fid(mount_, entry->fid);
	}
	while (!in_use.empty())
		held_.push_front(in_use.pop_front());
}

/* It has no caller, so its fid stays held until it is answered. */
Error FidTable::write_clunk(RequestBuffers &buffers)
{
	Box<Entry> entry = clunks_.pop_front();
	Request &request = buffers.exchange.request;
	Bytes out = buffers.outgoing;

	request.type = tclunk;
	request.fid = entry->fid;
	request.reply_capacity = connection_->params().buffer_size;
	request.dotl = entry->dotl;
	request.resumes = connection_->params().resumes;
	buffers.exchange.length = sizeof(WordMessage);
	entry->needs_clunk = false;
	held_.push_back(move(entry));
	return encode(out, WordMessage{ {}, request.fid });
}

} // namespace p9rdma
