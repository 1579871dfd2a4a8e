// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "replies.hpp"

namespace p9rdma
{
namespace
{

template <typename Message> Result<Message> fields_of(ConstBytes message)
{
	return p9::decode_message<Message>(message);
}

Error note_walk(RecoveryState &recovery, ConstBytes message, const Reply &reply)
{
	const auto request = TRY(fields_of<p9::Twalk>(message));
	const u16 steps = TRY(fields_of<p9::Rwalk>(reply.head)).qids.count;

	recovery.note_walk(request, steps, reply.handle);
	return Error::none;
}

template <typename Open>
Error note_open(RecoveryState &recovery, ConstBytes message, const Reply &reply)
{
	const Open request = TRY(fields_of<Open>(message));

	recovery.note_open(request.fid, request.flags,
			   TRY(describe_opened(reply.head)), reply.handle);
	return Error::none;
}

Error note_openat(RecoveryState &recovery, ConstBytes message,
		  const Reply &reply)
{
	const auto request = TRY(fields_of<p9::Topenat>(message));
	const auto answer = TRY(fields_of<p9::Ropenat>(reply.head));
	Opened opened = { answer.entry.status.inode };

	if (answer.flags & p9::Ropenat::stable_writes)
		opened.facts.flags = OpenFacts::stable_writes;
	if (answer.flags & p9::Ropenat::opened)
		recovery.note_open(request.second_fid, request.flags, opened,
				   reply.handle);
	return Error::none;
}

Error note_lock(RecoveryState &recovery, ConstBytes message, const Reply &reply)
{
	if (TRY(fields_of<p9::Rlock>(reply.head)).status == p9::Rlock::granted)
		recovery.note_lock(TRY(fields_of<p9::Tlock>(message)));
	return Error::none;
}

Error note_xattr(RecoveryState &recovery, ConstBytes message,
		 const Reply &reply)
{
	const u64 size = TRY(fields_of<p9::Rxattrwalk>(reply.head)).size;

	recovery.note_xattr(TRY(fields_of<p9::Txattrwalk>(message)), size);
	return Error::none;
}

} // namespace

[[gnu::flatten, gnu::noinline]] Error
note_reply(RecoveryState &recovery, const p9::Summary &summary,
	   ConstBytes message, const Reply &reply, const Sent &sent)
{
	switch (summary.type) {
	case twriteback:
		return summary.count ? recovery.note_write(summary.fid, sent) :
				       Error::none;
	case twrite:
	case tappend:
	case tcopy:
	case tfallocate:
		return recovery.note_write(summary.fid, sent);
	case tfsync:
		return recovery.note_sync(summary.fid, sent);
	case twalk:
		return note_walk(recovery, message, reply);
	case tlopen:
		return note_open<p9::Tlopen>(recovery, message, reply);
	case tlcreate:
		return note_open<p9::Tlcreate>(recovery, message, reply);
	case topenat:
		return note_openat(recovery, message, reply);
	case tlock:
		return note_lock(recovery, message, reply);
	case txattrwalk:
		return note_xattr(recovery, message, reply);
	case txattrcreate:
		recovery.forget(summary.fid);
		break;
	case tattach:
		recovery.note_attach(summary.fid, reply.handle, sent);
		break;
	case tversion:
		recovery.state.note_version(
			TRY(fields_of<p9::Rversion>(reply.head)).msize);
		break;
	default:
		break;
	}
	return Error::none;
}

} // namespace p9rdma
