// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What common/rpcrdma/ owes a client, and svcrdma's suites never ask of it. */
#include <common/rpcrdma/private_data.hpp>

#include "words.hpp"

using namespace rdmaxx;
using namespace rdmaxx::rpcrdma;

TEST(ChunkLists, those_of_a_long_reply_parse_though_a_server_refuses_them)
{
	const auto parsed =
		parse(WORDS(NOMSG, END, END, 1, 1, SEGMENT(9, 512)));
	ConstBytes in = parsed->bytes.span();
	const auto lists = make_box<ChunkLists>().value();

	EXPECT_EQ(parsed->error, Error::long_call);
	ASSERT_EQ(decode<wire::Fixed>(in).error(), Error::none);
	ASSERT_EQ(parse_chunk_lists(in, *lists).error(), Error::none);
	EXPECT_FALSE(lists->is_long());
	EXPECT_TRUE(lists->has_reply);
	EXPECT_EQ(lists->reply.length, 512);
}

TEST(PrivateData, keeps_the_two_sizes_apart)
{
	constexpr u8 bytes[] = { 0xf6, 0xab, 0x0e, 0x18, 1, 1, 0, 255 };
	const PrivateData peer = decode_private_data(bytes);
	const wire::PrivateData again = encode_private_data(peer);

	EXPECT_EQ(peer.send_size, 1024);
	EXPECT_EQ(peer.receive_size, 256 * 1024);
	EXPECT_TRUE(peer.remote_invalidation);
	EXPECT_EQ(__builtin_memcmp(&again, bytes, sizeof(bytes)), 0);
}
