/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A case is a function that throws if the server is wrong. Only main.cpp sees
 * GoogleTest, whose header takes longer to compile than any of these files.
 */
#pragma once

#include "nfs.hpp"

namespace client
{

/* Thrown by a case that cannot apply to this server. */
struct Skip : std::runtime_error {
	using std::runtime_error::runtime_error;
};

bool add_case(const char *group, const char *name, void (*body)(),
	      const char *file, int line);

/* @group is "RFC/SECTION", or a word for what no RFC requires. */
#define CASE(group, name)                                         \
	static void name();                                       \
	[[maybe_unused]] static const bool name##_added =         \
		add_case(group, #name, name, __FILE__, __LINE__); \
	static void name()

inline bool is_err_chunk(const Message &reply)
{
	return reply.procedure == rdma_error &&
	       reply.body == words({ err_chunk });
}

inline bool is_garbage_args(const Message &reply)
{
	return reply.procedure == rdma_msg &&
	       reply.body == words({ reply.xid, 1, 0, 0, 0, garbage_args });
}

/* ERR_CHUNK, on a connection that then goes on working. */
inline void expect_refused(Peer &peer, const Data &message)
{
	peer.send(message);
	EXPECT(is_err_chunk(peer.next()));
	expect_served(peer);
}

/* Replies can overtake each other, so an answer is given several chances. */
inline void expect_discarded(Peer &peer, const Data &message)
{
	expect_served(peer); /* for a second credit */
	peer.send(message);
	for (int i = 0; i < 3; i++)
		expect_served(peer);
}

} // namespace client
