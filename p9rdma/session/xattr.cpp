// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The fid of an attribute that is being read. It has no handle, so it is asked for again. */
#include "request.hpp"

namespace p9rdma
{

Error RecoveryState::note_xattr(const Request &request, ConstBytes message,
				const Reply &reply)
{
	ConstBytes head = reply.head;
	const u64 size = TRY(decode<XattrReply>(head)).size.get();
	XattrRecord *record = size && message.size() <= XattrRecord::most ?
				      xattrs_.find_or_add(request.second_fid) :
				      nullptr;

	if (!record)
		return Error::none;
	record->size = size;
	record->length = message.size();
	__builtin_memcpy(record->request, message.data(), message.size());
	return Error::none;
}

/* Its reader has been told its size, and would take a part for the whole. */
[[gnu::noinline]] Error restore_xattr(Session &session, p9rdma_call &call,
				      u32 fid)
{
	XattrRecord record;
	XattrReply reply{};
	Progress progress;

	{
		const Lock lock(session);
		const XattrRecord *known = session.recovery.find_xattr(fid);

		if (!known)
			return Error::stale;
		record = *known;
	}
	CHECK(send_in_place_of(
		session, call, { record.request, record.length },
		{ reinterpret_cast<u8 *>(&reply), sizeof(reply) }, progress));
	return reply.header.type == reply_to(txattrwalk) &&
			       reply.size.get() == record.size ?
		       Error::none :
		       Error::stale;
}

} // namespace p9rdma
