// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Which requests must fail because of a lock that was lost. */
#include "request.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 longest_name = 255;
constexpr u32 no_such_name = 2, bad_fid = 9; /* ENOENT and EBADF */

/* What it takes to look a file up, and to let go of it. */
bool is_harmless(const Request &request)
{
	switch (request.type) {
	case tattach:
	case tclunk:
	case tgetattr:
	case tstatfs:
	case twalk:
	case txattrwalk:
		return true;
	default:
		return request.type == tlock &&
		       request.on_kill == OnKill::finish;
	}
}

/* Whether it could remove, replace or truncate a file of which it has no fid. */
bool acts_by_name(u8 type)
{
	return type == tlcreate || type == trename || type == trenameat ||
	       type == tunlinkat;
}

/* An attribute's fid has no record. Any other lacks one for want of memory. */
bool may_be_lost(const RecoveryState &recovery, u32 fid, u8 type)
{
	const FidRecord *record = recovery.find(fid);

	if (!record)
		return fid != no_fid && !is_transfer(type);
	return recovery.lost_locks.has(record->bytes());
}

/*
 * Takes a directory's fid and a name off @fields. The walk goes on to a second name
 * so that it stops short at any file, and gives its qid without making a fid.
 */
Error check_name(Session &session, p9rdma_call &call, ConstBytes &fields)
{
	struct Walk {
		Header header;
		Le32 fid, new_fid;
		Le16 names, first_length;
	};
	const struct {
		Le16 length;
		u8 text;
	} second = { 1, 'x' };
	struct {
		Header header;
		Le16 count; /* or the error */
		u8 qid_type;
		Le32 qid_version;
		Le64 qid_path;
	} reply{};
	u8 message[sizeof(Walk) + longest_name + sizeof(second)];
	const Le32 fid = TRY(decode<Le32>(fields));
	const u16 length = TRY(decode<Le16>(fields)).get();
	const ConstBytes name = TRY(fields.take_front(length));
	const u32 size = sizeof(Walk) + length + sizeof(second);
	Bytes out(message);
	Progress progress;

	if (length > longest_name)
		return Error::lock_lost;
	CHECK(encode(out, Walk{ { size, twalk, 0 }, fid, no_fid, 2, length }));
	__builtin_memcpy(TRY(out.take_front(length)).data(), name.data(),
			 length);
	CHECK(encode(out, second));
	progress.is_own = true;
	CHECK(send_in_place_of(
		session, call, { message, size },
		{ reinterpret_cast<u8 *>(&reply), sizeof(reply) }, progress));

	const Lock lock(session);
	const u32 error = reply.count.get();
	/* Only a directory can lead to the second name, and so to the bad fid. */
	const bool is_other = reply.header.type == rlerror ?
				      error == no_such_name ||
					      error == bad_fid :
				      !session.recovery.lost_locks.may_have(
					      reply.qid_path.get());

	return is_other ? Error::none : Error::lock_lost;
}

} // namespace

[[RDMAXX_COLD, gnu::noinline]] Error
refuse_if_lost(const RecoveryState &recovery, Progress &progress)
{
	const Request &request = progress.request;
	const u64 instance = recovery.state.instance();

	if (progress.is_own || is_harmless(request))
		return Error::none;
	if (may_be_lost(recovery, request.fid, request.type) ||
	    may_be_lost(recovery, request.second_fid, request.type))
		return Error::lock_lost;
	if (!acts_by_name(request.type) || progress.names_checked == instance)
		return Error::none;
	progress.names_checked = instance;
	progress.next = Progress::check_names;
	return Error::link_failed;
}

[[RDMAXX_COLD, gnu::noinline]] Error check_names(Session &session,
						 p9rdma_call &call)
{
	ConstBytes fields(call.request, call.request_length);
	const u8 type = TRY(decode<Header>(fields)).type;

	if (type == trename)
		CHECK(decode<Le32>(fields).error());
	if (type == trenameat)
		CHECK(check_name(session, call, fields));
	return check_name(session, call, fields);
}

} // namespace p9rdma
