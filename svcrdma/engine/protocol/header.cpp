// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "header.hpp"

namespace svcrdma
{
namespace
{

Error parse_lists(ConstBytes in, u32 procedure, Header &header)
{
	const ConstBytes rest = TRY(parse_chunk_lists(in, header));

	if (header.is_long() != (procedure == wire::rdma_nomsg))
		return Error::long_call;
	header.body = header.is_long() ? ConstBytes() : rest;
	return Error::none;
}

bool is_callback_reply(const Header &header)
{
	ConstBytes body = header.body;
	const wire::RpcStart start = decode<wire::RpcStart>(body).value();

	return start.direction.get() == wire::rpc_reply;
}

/* RFC 8167 5.3: we offer no chunks in a callback, so none can come back. */
Header::Kind judge_callback_reply(const Header &header)
{
	ConstBytes body = header.body;

	if (header.reads.size() || header.writes.size() || header.has_reply ||
	    decode<Be32>(body).value().get() != header.xid)
		return Header::discard;
	return Header::callback_reply;
}

} // namespace

/* RFC 8166 4.5 and 4.6 say what is discarded and what is answered. */
Error parse_header(ConstBytes message, Header &header)
{
	header.kind = Header::discard;
	if (message.size() < sizeof(wire::Short))
		return Error::none;

	const wire::Fixed fixed = TRY(decode<wire::Fixed>(message));
	const u32 procedure = fixed.procedure.get();

	header.xid = fixed.xid.get();
	header.version = fixed.version.get();
	header.credits = fixed.credits.get();
	if (procedure == wire::rdma_error)
		return Error::none;
	if (header.version != wire::version)
		return Error::version;
	if (procedure == wire::rdma_done)
		return Error::none;
	if (procedure != wire::rdma_msg && procedure != wire::rdma_nomsg)
		return Error::procedure;

	CHECK(parse_lists(message, procedure, header));
	if (is_callback_reply(header)) {
		header.kind = judge_callback_reply(header);
		return Error::none;
	}
	header.kind = Header::call;
	return header.is_long() ? Error::none : check_call(header, header.body);
}

Error check_call(const Header &header, ConstBytes message)
{
	const wire::RpcStart start = TRY(decode<wire::RpcStart>(message));

	if (start.xid.get() != header.xid)
		return Error::xid_mismatch;
	if (start.direction.get() != wire::rpc_call)
		return Error::direction;
	return Error::none;
}

} // namespace svcrdma
