// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "header.hpp"

namespace svcrdma
{
namespace
{

Segment to_host(const wire::Segment &segment)
{
	return { segment.handle.get(), segment.length.get(),
		 segment.offset.get() };
}

class ListParser {
public:
	ListParser(ConstBytes in, Header &header) : in_(in), header_(header)
	{
	}

	/* Returns what follows the three lists. */
	Result<ConstBytes> parse()
	{
		CHECK(read_list());
		CHECK(write_list());
		header_.has_reply = TRY(marker());
		if (header_.has_reply)
			header_.reply = TRY(write_chunk());
		header_.has_sole_handle = handles_ == 1;
		return in_;
	}

private:
	Result<bool> marker()
	{
		const u32 value = TRY(decode<Be32>(in_)).get();

		if (value > wire::present)
			return Error::discriminator;
		return value == wire::present;
	}

	/* Adds the next segment to @chunk. */
	Error segment(Chunk &chunk)
	{
		const Segment segment =
			to_host(TRY(decode<wire::Segment>(in_)));

		if (sum_overflows<u64>(segment.offset, segment.length))
			return Error::segment_wraps;
		header_.segments++;
		chunk.length = saturating_add(chunk.length, segment.length);
		if (segment.length &&
		    (!handles_ || segment.handle != header_.sole_handle)) {
			header_.sole_handle = segment.handle;
			handles_++;
		}
		return Error::none;
	}

	/* RFC 8166 3.4.5 puts no order on the chunks, so they are sorted here. */
	Result<Chunk *> read_chunk_at(u32 position)
	{
		Chunk fresh = { {}, 0, position, true };
		Chunk *place = nullptr;

		if (position % wire::unit)
			return Error::position;
		if (!position) {
			header_.long_body.is_read = true;
			return &header_.long_body;
		}
		for (Chunk &chunk : header_.reads.span()) {
			if (chunk.position == position)
				return &chunk;
			if (chunk.position < position)
				continue;

			const Chunk displaced = chunk;

			chunk = fresh;
			fresh = displaced;
			place = place ? place : &chunk;
		}
		if (!header_.reads.push(fresh))
			return Error::too_many_chunks;
		return place ? place : header_.reads.span().end() - 1;
	}

	Error read_list()
	{
		const ConstBytes start = in_;

		while (TRY(marker())) {
			const u32 position = TRY(decode<Be32>(in_)).get();

			CHECK(segment(*TRY(read_chunk_at(position))));
		}

		const size_t length = start.size() - in_.size() - wire::unit;

		header_.long_body.entries = TRY(start.slice(0, length));
		for (Chunk &chunk : header_.reads.span())
			chunk.entries = header_.long_body.entries;
		return Error::none;
	}

	Result<Chunk> write_chunk()
	{
		u32 count = TRY(decode<Be32>(in_)).get();
		const ConstBytes start = in_;
		Chunk chunk{};

		while (count--)
			CHECK(segment(chunk));
		chunk.entries = TRY(start.slice(0, start.size() - in_.size()));
		return chunk;
	}

	Error write_list()
	{
		while (TRY(marker())) {
			if (!header_.writes.push(TRY(write_chunk())))
				return Error::too_many_chunks;
		}
		return Error::none;
	}

	ConstBytes in_;
	Header &header_;
	u32 handles_ = 0; /* more than 1 if they differ */
};

Error parse_lists(ConstBytes in, u32 procedure, Header &header)
{
	header.long_body = {};
	header.reply = {};
	header.segments = 0;
	header.reads.clear();
	header.writes.clear();

	const ConstBytes rest = TRY(ListParser(in, header).parse());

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

bool ChunkCursor::next(Segment &segment)
{
	while (!chunk_.entries.empty()) {
		u32 position = 0;

		if (chunk_.is_read)
			position = decode<wire::ReadPrefix>(chunk_.entries)
					   .value()
					   .position.get();

		auto entry = decode<wire::Segment>(chunk_.entries);

		if (entry.error() != Error::none)
			break;
		segment = to_host(entry.value());
		if (position == chunk_.position)
			return true;
	}
	return false;
}

Result<Segment> ChunkCursor::take(u32 most)
{
	while (!rest_.length) {
		if (!next(rest_))
			return broken();
	}

	const Segment piece = { rest_.handle, min(most, rest_.length),
				rest_.offset };

	rest_.length -= piece.length;
	rest_.offset += piece.length;
	return piece;
}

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
