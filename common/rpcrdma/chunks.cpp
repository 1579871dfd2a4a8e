// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "chunks.hpp"

namespace rdmaxx::rpcrdma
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
	ListParser(ConstBytes in, ChunkLists &lists) : in_(in), lists_(lists)
	{
	}

	/* Returns what follows the three lists. */
	Result<ConstBytes> parse()
	{
		CHECK(read_list());
		CHECK(write_list());
		lists_.has_reply = TRY(marker());
		if (lists_.has_reply)
			lists_.reply = TRY(write_chunk());
		lists_.has_sole_handle = handles_ == 1;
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
		lists_.segments++;
		chunk.length = saturating_add(chunk.length, segment.length);
		if (segment.length &&
		    (!handles_ || segment.handle != lists_.sole_handle)) {
			lists_.sole_handle = segment.handle;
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
			lists_.long_body.is_read = true;
			return &lists_.long_body;
		}
		for (Chunk &chunk : lists_.reads.span()) {
			if (chunk.position == position)
				return &chunk;
			if (chunk.position < position)
				continue;

			const Chunk displaced = chunk;

			chunk = fresh;
			fresh = displaced;
			place = place ? place : &chunk;
		}
		if (!lists_.reads.push(fresh))
			return Error::too_many_chunks;
		return place ? place : lists_.reads.span().end() - 1;
	}

	Error read_list()
	{
		const ConstBytes start = in_;

		while (TRY(marker())) {
			const u32 position = TRY(decode<Be32>(in_)).get();

			CHECK(segment(*TRY(read_chunk_at(position))));
		}

		const size_t length = start.size() - in_.size() - wire::unit;

		lists_.long_body.entries = TRY(start.slice(0, length));
		for (Chunk &chunk : lists_.reads.span())
			chunk.entries = lists_.long_body.entries;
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
			if (!lists_.writes.push(TRY(write_chunk())))
				return Error::too_many_chunks;
		}
		return Error::none;
	}

	ConstBytes in_;
	ChunkLists &lists_;
	u32 handles_ = 0; /* more than 1 if they differ */
};

} // namespace

Result<ConstBytes> parse_chunk_lists(ConstBytes in, ChunkLists &lists)
{
	lists.long_body = {};
	lists.reply = {};
	lists.segments = 0;
	lists.reads.clear();
	lists.writes.clear();
	return ListParser(in, lists).parse();
}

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

} // namespace rdmaxx::rpcrdma
