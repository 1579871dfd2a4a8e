/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A received transport header, checked once and then trusted. */
#pragma once

#include "wire.hpp"

namespace svcrdma
{

/* Per list. Segments are limited only by the room in the header. */
constexpr u32 max_chunks = 8;

/* Memory on the client. offset + length does not wrap. */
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

	/* The next segment as the client gave it, even an empty one. */
	bool next(Segment &segment);
	/* The next 1 to @most bytes that are adjacent on the client. */
	Result<Segment> take(u32 most);

private:
	Chunk chunk_;
	Segment rest_{};
};

struct Header {
	enum Kind { call, callback_reply, discard };

	Kind kind;
	u32 xid;
	u32 version;
	u32 credits;
	/* The RPC message less its data chunks: one of these two is empty. */
	ConstBytes body;
	Chunk long_body;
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

/* A guess that costs no parsing. It is right for every valid header. */
inline bool announces_read_list(ConstBytes message)
{
	return decode<wire::Short>(message).value().read_list.get();
}

/*
 * After an error, which names what is wrong with the message, @header has the
 * xid and version that the RDMA_ERROR reply needs and nothing else of use.
 */
Error parse_header(ConstBytes message, Header &header);

/* Whether @message starts as the call that @header announced. */
Error check_call(const Header &header, ConstBytes message);

} // namespace svcrdma
