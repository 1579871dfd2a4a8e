/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What follows a request and its reply in version 3 of our extension. */
#pragma once

#include <rdmaxx/9p/messages.hpp>

namespace p9rdma::p9
{

/* The requests that are folded into another. It follows that one's Sequence. */
struct Folded {
	static constexpr u8 wants_attributes = 1, wants_acls = 2;

	u8 flags = 0;
	/* What to clone the request's fid and its second from, if they are new. */
	u32 source = no_fid, second_source = no_fid;
	u32 made = no_fid; /* for a walk to the name that the request makes */
	List<u32> clunks{};
	RDMAXX_9P_FIELDS(flags, source, second_source, made, clunks)
};

/* The fields of an Rgetattr, which only pass through. */
struct AttributeBytes {
	u8 bytes[SizeOf()(Rgetattr{})];
};

/* Of the fid that a request has walked to, or made. The reply's size omits it. */
struct Prefetched {
	static constexpr u8 no_acls = 1;

	u8 flags;
	AttributeBytes attributes;
	Opaque handle; /* of one that was made */
	RDMAXX_9P_FIELDS(flags, attributes, handle)
};

constexpr char access_acl[] = "system.posix_acl_access";
constexpr char default_acl[] = "system.posix_acl_default";

/* The name in a Tlcreate, a Tmkdir or a Tmknod. Empty for any other @message. */
inline Name name_made_by(ConstBytes message)
{
	Decoder in(message);
	const u8 type = in.next<Header>().type;

	if (type != tlcreate && type != tmkdir && type != tmknod)
		return {};
	in.next<u32>();
	return in.next<Name>();
}

} // namespace p9rdma::p9
