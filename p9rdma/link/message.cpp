// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "message.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 max_errno = 4095;
constexpr u8 open_truncates = 0x10;

/* @rest follows the fid. A type that is not listed may change anything. */
Result<OnKill> on_kill_of(u8 type, ConstBytes rest)
{
	switch (type) {
	case tattach:
	case tauth:
	case tclunk:
	case tfsync:
	case tgetattr:
	case tgetlock:
	case tread:
	case treaddir:
	case treadlink:
	case tstat:
	case tstatfs:
	case twalk:
	case txattrwalk:
		return OnKill::abandon;
	case tlopen:
		return TRY(decode<Le32>(rest)).get() & open_truncate ?
			       OnKill::flush :
			       OnKill::abandon;
	case topen:
		return TRY(decode<u8>(rest)) & open_truncates ? OnKill::flush :
								OnKill::abandon;
	case tlock:
		return TRY(decode<u8>(rest)) == LockRequest::unlocked ?
			       OnKill::finish :
			       OnKill::flush;
	/* Any task may write back the page cache, and a failure discards it. */
	case twrite:
		return OnKill::finish;
	default:
		return OnKill::flush;
	}
}

Result<u32> second_fid_of(u8 type, ConstBytes rest)
{
	switch (type) {
	case trenameat: {
		const u16 name_length = TRY(decode<Le16>(rest)).get();

		CHECK(rest.take_front(name_length).error());
	}
		[[fallthrough]];
	case twalk:
	case txattrwalk:
	case tlink:
	case trename:
		return TRY(decode<Le32>(rest)).get();
	default:
		return no_fid;
	}
}

/* The core would take an error of 0 for success, and read on. */
Error check_error(u8 type, ConstBytes body, bool dotl)
{
	if (type != (dotl ? rlerror : rerror))
		return Error::reply_type;
	if (!dotl)
		return Error::none;
	if (body.size() != sizeof(Le32))
		return Error::reply_size;

	const u32 code = TRY(decode<Le32>(body)).get();

	return code && code <= max_errno ? Error::none : Error::reply_errno;
}

Error check_transfer(Reply &reply, ConstBytes body, const Request &request)
{
	const bool carries_data = request.type != twrite && !reply.placed;

	reply.count = TRY(decode<Le32>(body)).get();
	if (reply.count > max(request.count, request.earlier_count))
		return Error::reply_too_large;
	if (body.size() != (carries_data ? reply.count : 0))
		return Error::reply_size;
	if (request.has_data) {
		reply.head = TRY(reply.head.slice(0, sizeof(WordMessage)));
		reply.data = body;
	}
	return Error::none;
}

Error check_missing(Reply &reply, ConstBytes body, const Request &request)
{
	reply.count = TRY(decode<Le32>(body)).get();
	return reply.count != no_fid && request.names(reply.count) ?
		       Error::none :
		       Error::reply_type;
}

Error split_handle(Reply &reply, ConstBytes body)
{
	if (body.empty())
		return Error::reply_size;

	const size_t rest = body.size() - 1, length = body.data()[rest];

	if (length > min<size_t>(rest, max_handle_size))
		return Error::reply_size;
	reply.handle = TRY(body.slice(rest - length, length));
	reply.head = TRY(reply.head.slice(0, sizeof(Header) + rest - length));
	return Error::none;
}

} // namespace

bool Request::is_idempotent() const
{
	return type == tgetattr || type == tread || type == treaddir ||
	       type == tstatfs || type == treadlink || type == tgetlock ||
	       type == tversion || type == tsyncfs;
}

u32 Request::creates() const
{
	if (type == tattach)
		return fid;
	if ((type == twalk || type == txattrwalk) && second_fid != fid)
		return second_fid;
	return no_fid;
}

u32 Request::destroys() const
{
	return type == tclunk || type == tremove ? fid : no_fid;
}

Result<Request> describe_request(ConstBytes message)
{
	Request request;

	request.type = TRY(decode<Header>(message)).type;
	if (request.type == tversion || request.type == tflush)
		return request;
	request.fid = TRY(decode<Le32>(message)).get();
	request.second_fid = TRY(second_fid_of(request.type, message));
	request.on_kill = TRY(on_kill_of(request.type, message));
	if (is_transfer(request.type)) {
		CHECK(decode<Le64>(message).error());
		request.count = TRY(decode<Le32>(message)).get();
	}
	return request;
}

Result<size_t> open_flags_offset(ConstBytes message)
{
	const size_t size = message.size();

	if (TRY(decode<WordMessage>(message)).header.type == tlcreate) {
		const u16 name_length = TRY(decode<Le16>(message)).get();

		CHECK(message.take_front(name_length).error());
	}
	CHECK(decode<Le32>(message).error());
	return size - message.size() - sizeof(Le32);
}

Result<Opened> describe_opened(ConstBytes reply)
{
	struct Fields {
		Header header;
		u8 qid_type;
		Le32 qid_version;
		Le64 qid_path;
		Le32 io_size;
	};

	const u64 file = TRY(decode<Fields>(reply)).qid_path.get();

	return Opened{ file, decode<OpenFacts>(reply).value() };
}

Result<Header> check_frame(ConstBytes message)
{
	const size_t arrived = message.size();
	const Header header = TRY(decode<Header>(message));

	if (header.size.get() != arrived)
		return Error::reply_size;
	return header;
}

Result<Reply> check_reply(ConstBytes message, const Request &request)
{
	const u8 expected = reply_to(request.type);
	Reply reply;

	reply.head = message;
	reply.type = TRY(decode<Header>(message)).type;
	if (request.placed && request.type != twrite &&
	    reply.type == (expected | placed_bit)) {
		reply.type = expected;
		reply.placed = true;
	}
	if (reply.type != expected && request.resumes) [[unlikely]] {
		if (reply.type == rmissing)
			CHECK(check_missing(reply, message, request));
		if (reply.type == rmissing || reply.type == rlater)
			return reply;
	}
	if (reply.type != expected)
		CHECK(check_error(reply.type, message, request.dotl));
	else if (is_transfer(request.type))
		CHECK(check_transfer(reply, message, request));
	else if (request.resumes && gives_handle(request.type))
		CHECK(split_handle(reply, message));
	if (reply.head.size() > request.reply_capacity)
		return Error::reply_too_large;
	return reply;
}

} // namespace p9rdma
