// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "message.hpp"

namespace p9rdma
{
namespace
{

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

	return code && code <= most_errno ? Error::none : Error::reply_errno;
}

Error check_transfer(Reply &reply, ConstBytes body, const Tmessage &request)
{
	const bool carries_data = !is_write(request.type) && !reply.placed;
	ConstBytes fields =
		TRY(body.take_front(request.reply_size - sizeof(Header)));

	reply.count = TRY(decode<Le32>(fields)).get();
	if (reply.count > max(request.count, request.earlier_count))
		return Error::reply_too_large;
	if (body.size() != (carries_data ? reply.count : 0))
		return Error::reply_size;
	if (request.has_data) {
		reply.head = TRY(reply.head.slice(0, request.reply_size));
		reply.data = body;
	}
	return Error::none;
}

Error check_missing(Reply &reply, ConstBytes body, const Tmessage &request)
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

Result<Opened> describe_opened(ConstBytes reply)
{
	p9::Decoder in(reply);

	in.next<Header>();

	const u64 file = in.next<p9::Rlopen>().qid.path;

	CHECK(in.error());
	return Opened{ file, in.next<OpenFacts>() };
}

ConstBytes take_trailer(ConstBytes &message)
{
	ConstBytes rest = message;
	const u32 size = p9::Decoder(message).next<Le32>().get();

	if (size >= message.size() || size < sizeof(Header))
		return {};
	message = rest.take_front(size).value();
	return rest;
}

Error check_trailer(ConstBytes trailer, const Tmessage &request, Reply &reply)
{
	p9::Decoder in(trailer);

	in.take(sizeof(p9::Prefetched::flags) + sizeof(p9::AttributeBytes));
	if (!request.prefetches || reply.type != reply_to(request.type) ||
	    in.next<p9::Opaque>().bytes.size() > max_handle_size ||
	    in.error() != Error::none || !in.rest().empty())
		return Error::reply_size;
	reply.prefetched = trailer;
	return Error::none;
}

Result<Header> check_frame(ConstBytes message)
{
	const size_t arrived = message.size();
	const Header header = TRY(decode<Header>(message));

	if (header.size.get() != arrived)
		return Error::reply_size;
	return header;
}

Result<Reply> check_reply(ConstBytes message, const Tmessage &request)
{
	const u8 expected = reply_to(request.type);
	Reply reply;

	reply.head = message;
	reply.type = TRY(decode<Header>(message)).type;
	if (request.placed && !is_write(request.type) &&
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
	else if (request.resumes && request.has(p9::gives_handle))
		CHECK(split_handle(reply, message));
	if (reply.head.size() > request.reply_capacity)
		return Error::reply_too_large;
	return reply;
}

} // namespace p9rdma
