/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The chunk lists of a transport header, checked once and then trusted. */
#pragma once

#include "wire.hpp"

namespace rdmaxx::rpcrdma
{

/* Per list. Segments are limited only by the room in the header. */
constexpr u32 max_chunks = 8;

/* Memory on the requester. offset + length does not wrap. */
struct Segment {
	u32 handle;
	u32 length;
	u64 offset;
};

/* Points into the received message, which must outlive it. */
struct Chunk {
	/* A Write or Reply chunk's own segments, or the whole Read list. */
	ConstBytes entries;
	u32 length; /* saturates */
	u32 position; /* picks a Read chunk's entries out of the list */
	bool is_read;
};

/* Goes through a chunk from its start to its end. */
class ChunkCursor {
public:
	explicit ChunkCursor(const Chunk &chunk) : chunk_(chunk)
	{
	}

	/* The next segment as the header has it, even an empty one. */
	bool next(Segment &segment);
	/* The next 1 to @most bytes that are adjacent in that memory. */
	Result<Segment> take(u32 most);

private:
	Chunk chunk_;
	Segment rest_{};
};

struct ChunkLists {
	Chunk long_body; /* the Position Zero Read chunk, if is_long() */
	SmallVector<Chunk, max_chunks> reads; /* by position, none zero */
	SmallVector<Chunk, max_chunks> writes;
	Chunk reply;
	bool has_reply;
	u32 segments; /* in all the chunks */
	/* Set if the segments share one handle, which a reply may invalidate. */
	bool has_sole_handle;
	u32 sole_handle;

	bool is_long() const
	{
		return long_body.is_read;
	}
};

/*
 * Parses the three lists at the front of @in, and returns what follows them.
 * Whether they suit the header's procedure and direction is for the caller to
 * judge. After truncated, discriminator, position, segment_wraps or
 * too_many_chunks, @lists has nothing of use.
 */
Result<ConstBytes> parse_chunk_lists(ConstBytes in, ChunkLists &lists);

} // namespace rdmaxx::rpcrdma
