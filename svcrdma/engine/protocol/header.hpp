/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a server makes of a transport header: checked once, and then trusted. */
#pragma once

#include <common/rpcrdma/chunks.hpp>
#include <svcrdma/engine/namespace.hpp>

namespace svcrdma
{

struct Header : ChunkLists {
	enum Kind { call, callback_reply, discard };

	Kind kind;
	u32 xid;
	u32 version;
	u32 credits;
	/* The RPC message less its data chunks. Empty if it is in long_body. */
	ConstBytes body;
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
