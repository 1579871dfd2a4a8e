// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What no RFC requires, and svcrdma's manual promises. */
#include "cases.hpp"

using namespace client;

CASE("Connect", offers_4_kib_each_way_and_grants_64_credits)
{
	Peer peer;

	expect_same(part(peer.server_private_data, 0, 8), private_data(true));
	EXPECT(peer.call({ .body = rpc_call(1) }).credits == 64);
}

/* Run again, it would find that the name is taken. */
CASE("Connect", again_and_a_repeated_call_is_answered_from_the_reply_cache)
{
	const Entry link;
	Peer first, second;
	Call call = symlink3(first, link.name, bytes_of("target"), 0);

	EXPECT(!call.run().word());
	expect_same(second.call(call.message).body, call.reply.body);
}

CASE("Chunks", carry_the_largest_payload_in_100_segments)
{
	const File file;
	Peer peer;
	Reader info = past_attributes(
		Call(peer, 3, nfs3::fsinfo).add(opaque(file.handle())).run());
	const uint32_t size = info.word();
	const Data data = pattern(size, 1);
	Compound put(peer, file.handle(), 1), get(peer, file.handle(), 1);

	EXPECT(size >= 1 << 20);
	put.add_write(0, data, 100);
	put.succeed();
	get.add_read(0, size);
	get.offer_write_chunk(size, 100);
	expect_same(get.succeed(), words({ nfs4::read, 0, 1, size }));
	expect_same(get.pushed(), data);
}

CASE("Chunks", in_any_order_and_among_inline_writes_each_store_their_data)
{
	const Data a = pattern(5001, 1), b = pattern(70002, 2),
		   c = pattern(99, 3);

	for (const bool is_long : { false, true }) {
		const File file;
		Peer peer;
		Compound call(peer, file.handle(), 3);

		call.add_write(0, a, 4);
		call.add_write(a.size(), b, 16);
		call.add_write(a.size() + b.size(), c, 0);
		if (is_long)
			call.make_long(5);
		std::swap(call.message.reads.front(),
			  call.message.reads.back());
		call.succeed();
		expect_same(file.contents(), a + b + c);
	}
}

CASE("Chunks", of_a_long_call_store_a_write_that_starts_beyond_its_first_page)
{
	const Data a = pattern(5001, 1), b = pattern(70002, 2);
	const File file;
	Peer peer;
	Compound call(peer, file.handle(), 2);

	call.add_write(0, a, 0);
	call.add_write(a.size(), b, 0);
	call.make_long(3);
	call.succeed();
	expect_same(file.contents(), a + b);
}

/* Some kernels' nfsd reads the data into the wrong page. */
CASE("Chunks", get_the_right_bytes_or_an_error_for_a_read_inside_a_page)
{
	constexpr uint32_t nfs4err_io = 5;

	for (const uint32_t length : { 10, 9002 }) {
		Peer peer;
		Compound call(peer, sample(), 2);

		call.add_read(1, 1001);
		call.add_read(10000, length);
		call.offer_write_chunk(4096).offer_write_chunk(12288);

		const uint32_t status = call.run().word();

		expect_same(call.pushed(0), sample_data(1001, 1));
		expect_same(call.pushed(1), status == nfs4err_io ?
						    Data() :
						    sample_data(length, 10000));
	}
}

CASE("Chunks", that_cannot_be_read_close_only_their_own_connection)
{
	Peer bystander, peer;
	Call call = write3(peer, export_handle(), Data(8192), 1);

	call.message.reads[0].segments[0].handle ^= 0x550000;
	peer.send(encode(call.message));
	EXPECT(!peer.receive());
	expect_served(bystander);
}

CASE("Limits", allow_8_read_chunks)
{
	const Data data = pattern(900, 1);
	const File file;
	Peer peer;

	for (const uint32_t count : { 8, 9 }) {
		Compound call(peer, file.handle(), count);

		for (uint32_t at = 0; at < count * 100; at += 100)
			call.add_write(at, part(data, at, 100), 1);
		EXPECT(is_err_chunk(call.exchange()) == (count == 9));
	}
	expect_same(file.contents(), part(data, 0, 800));
}

CASE("Limits", allow_8_write_chunks)
{
	Peer peer;
	Message call = { .writes = std::vector<Chunk>(8), .body = rpc_call(1) };

	EXPECT(peer.call(call).writes.size() == 8);
	call.writes.emplace_back();
	expect_refused(peer, encode(call));
}

CASE("Limits", allow_the_segments_that_fit_in_a_reply)
{
	Peer peer({ .private_data = private_data(false, 1) });
	Call fits(peer, 3, nfs3::null), too_many(peer, 3, nfs3::null);

	fits.offer_write_chunk(4096, 60).run();
	expect_refused(peer,
		       encode(too_many.offer_write_chunk(4096, 62).message));
}

CASE("Limits", allow_the_segments_that_fit_in_a_call)
{
	Peer peer;
	Call fits(peer, 3, nfs3::null), too_many(peer, 3, nfs3::null);

	fits.add(Data(1024)).make_long(169).run();
	peer.send(encode(too_many.add(Data(1024)).make_long(170).message));
	EXPECT(!peer.receive());
}

CASE("Limits", allow_no_chunk_beyond_the_largest_payload)
{
	Peer peer;
	Call call = write3(peer, export_handle(), Data(8), 1);

	call.message.reads[0].segments[0].length = 8 << 20;
	expect_refused(peer, encode(call.message));
}
