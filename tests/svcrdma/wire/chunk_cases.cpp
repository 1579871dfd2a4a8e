// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* RFC 8166: Read, Write and Reply chunks. */
#include "cases.hpp"

using namespace client;

namespace
{

/* @offered, as it should come back with @used bytes in it. */
Data filled(Chunk offered, uint32_t used)
{
	for (Segment &segment : offered) {
		segment.length = std::min(segment.length, used);
		used -= segment.length;
	}
	return encode(offered);
}

/* Puts an empty segment first, last, and after the first that is not. */
void add_empty_segments(Chunk &chunk)
{
	const Segment empty = { chunk[0].handle, 0, chunk[0].offset };

	chunk.insert(chunk.begin() + 1, empty);
	chunk.insert(chunk.begin(), empty);
	chunk.push_back(empty);
}

/* A WRITE of 5001 bytes, and then an operation that must still be found. */
void expect_write_then_more(void (*change)(Peer &, Chunk &))
{
	const Data data = pattern(5001, 2);
	const File file;
	Peer peer;
	Compound call(peer, file.handle(), 2);

	call.add_write(0, data, 3);
	call.add(words({ nfs4::savefh }));
	change(peer, call.message.reads[0].segments);
	call.succeed();
	expect_same(file.contents(), data);
}

/* Of an NFSv3 READ that stops short of the end: all after the attributes. */
Data read_result(uint32_t count)
{
	return words({ count, 0 }) + opaque(sample_data(count));
}

} // namespace

CASE("8166/3.4.2", other_results_are_not_reduced)
{
	Peer peer;
	Call call = getattr3(peer, sample()).offer_write_chunk(4096);

	EXPECT(call.run().rest().size() == 88);
	EXPECT(call.pushed().empty());
}

CASE("8166/3.4.4.1", count_stays_in_the_stream)
{
	Peer peer;
	Call call = read3(peer, sample(), 5000).offer_write_chunk(5000);

	expect_same(past_attributes(call.run()).rest(),
		    words({ 5000, 0, 5000 }));
	expect_same(call.pushed(), sample_data(5000));
}

CASE("8166/3.4.4.4", padding_leaves_the_stream)
{
	Peer peer;
	Compound call(peer, sample(), 2);

	call.add_read(0, 5001);
	call.add(words({ nfs4::savefh })).offer_write_chunk(5004);
	expect_same(call.succeed(),
		    words({ nfs4::read, 0, 0, 5001, nfs4::savefh, 0 }));
}

CASE("8166/3.4.5", read_segments_join_in_list_order)
{
	const Data data = pattern(30000, 2);
	const File file;
	Peer peer;

	EXPECT(!write3(peer, file.handle(), data, 7).run().word());
	expect_same(file.contents(), data);
}

CASE("8166/3.4.5", read_segments_may_be_empty)
{
	expect_write_then_more(
		[](Peer &, Chunk &chunk) { add_empty_segments(chunk); });
}

CASE("8166/3.4.5", positions_count_earlier_chunks)
{
	const Data a = pattern(5001, 2), b = pattern(20002, 3);
	const File file;
	Peer peer;
	Compound call(peer, file.handle(), 2);

	call.add_write(0, a, 2);
	call.add_write(a.size(), b, 3);
	call.succeed();
	expect_same(file.contents(), a + b);
}

CASE("8166/3.4.5", unaligned_position_is_refused)
{
	const File file;
	Peer peer;
	Call call = write3(peer, file.handle(), Data(5000), 1);

	call.message.reads[0].position -= 2;
	expect_refused(peer, encode(call.message));
}

CASE("8166/3.4.5.2", read_chunk_may_omit_padding)
{
	expect_write_then_more([](Peer &, Chunk &) {});
}

CASE("8166/3.4.5.2", read_chunk_may_hold_padding)
{
	expect_write_then_more([](Peer &peer, Chunk &chunk) {
		chunk = peer.expose(padded(Peer::contents(chunk)), 3);
	});
	expect_write_then_more([](Peer &peer, Chunk &chunk) {
		chunk.push_back(peer.expose(Data(3))[0]);
	});
}

CASE("8166/3.4.6", write_segments_fill_in_order_and_all_return)
{
	Peer peer;
	Call call = read3(peer, sample(), 12000).offer_write_chunk(30000, 7);

	call.run();
	expect_same(call.pushed(), sample_data(12000));
	expect_same(encode(call.reply.writes[0]),
		    filled(call.message.writes[0], 12000));
}

CASE("8166/3.4.6", write_segments_may_be_empty)
{
	Peer peer;
	Call call = read3(peer, sample(), 12000).offer_write_chunk(12000, 3);

	add_empty_segments(call.message.writes[0]);
	call.run();
	expect_same(call.pushed(), sample_data(12000));
	expect_same(encode(call.reply.writes[0]),
		    encode(call.message.writes[0]));
}

CASE("8166/3.4.6.2", padding_is_not_written)
{
	Peer peer;
	Call call = read3(peer, sample(), 5001).offer_write_chunk(5004);

	call.run();
	EXPECT(call.pushed().size() == 5001);
	expect_same(Peer::contents(call.message.writes[0]),
		    sample_data(5001) + Data(3, 0xee));
}

CASE("8166/3.4.6.2", padding_needs_no_room)
{
	Peer peer;
	Call call = read3(peer, sample(), 5001).offer_write_chunk(5001);

	call.run();
	expect_same(call.pushed(), sample_data(5001));
}

CASE("8166/3.5.3", long_call_may_hold_data)
{
	const Data data = pattern(30001, 2);
	const File file;
	Peer peer;

	EXPECT(!write3(peer, file.handle(), data, 0).make_long(5).run().word());
	expect_same(file.contents(), data);
}

CASE("8166/3.5.3", any_call_may_be_long)
{
	Peer peer;

	EXPECT(!getattr3(peer, sample()).make_long().run().word());
}

CASE("8166/3.5.3", long_reply_uses_the_reply_chunk_with_padding)
{
	Peer peer;
	Call call = read3(peer, sample(), 20001).offer_reply_chunk(30000, 5);

	expect_same(past_attributes(call.run()).rest(), read_result(20001));
}

CASE("8166/4.2.4", long_reply_is_a_bare_nomsg)
{
	Peer peer;
	Call call = read3(peer, sample(), 8000).offer_reply_chunk(9000);

	EXPECT(call.exchange().procedure == rdma_nomsg);
	EXPECT(call.reply.body.empty());
	expect_same(part(Peer::contents(call.reply.reply.value()), 0, 8),
		    words({ call.message.xid, 1 }));
}

/* decode() throws if it is not. */
CASE("8166/4.3.1", reply_has_no_read_list)
{
	const File file;
	Peer peer;

	EXPECT(!write3(peer, file.handle(), Data(5000), 2).run().word());
}

CASE("8166/4.3.2", even_a_small_result_is_pushed)
{
	Peer peer;
	Call call = read3(peer, sample(), 8).offer_write_chunk(8);

	expect_same(past_attributes(call.run()).rest(), words({ 8, 0, 8 }));
	expect_same(call.pushed(), sample_data(8));
}

CASE("8166/4.3.2.2", unused_write_chunk_returns_empty_segments)
{
	Peer peer;
	Call call = read3(peer, export_handle(), 5000);

	EXPECT(call.offer_write_chunk(5000, 3).run().word());
	expect_same(encode(call.reply.writes.at(0)),
		    filled(call.message.writes[0], 0));
}

CASE("8166/4.3.2.3", empty_write_chunk_keeps_its_result_inline)
{
	Peer peer;
	Call call = read3(peer, sample(), 301);

	call.message.writes.emplace_back();
	expect_same(past_attributes(call.run()).rest(), read_result(301));
	EXPECT(call.reply.writes.size() == 1 && call.reply.writes[0].empty());
}

CASE("8166/4.3.3", reply_chunk_returns_with_its_lengths)
{
	Peer peer;
	Call call = read3(peer, sample(), 8000).offer_reply_chunk(20000, 5);

	expect_same(past_attributes(call.run()).rest(), read_result(8000));

	const Chunk returned = call.reply.reply.value();

	expect_same(encode(returned), filled(*call.message.reply,
					     Peer::contents(returned).size()));
}

/* A reply that would fit inline may use the chunk or not. */
CASE("8166/4.3.3", reply_chunk_returns_even_if_unneeded)
{
	Peer peer;
	Call call = Call(peer, 3, nfs3::null).offer_reply_chunk(2000, 2);

	EXPECT(call.run().rest().empty() && call.reply.reply);
	expect_same(encode(*call.reply.reply),
		    filled(*call.message.reply,
			   call.reply.procedure == rdma_nomsg ? 24 : 0));
}

CASE("8166/6.1", reduced_nfs3_handle_is_refused)
{
	Peer peer;
	Call call = Call(peer, 3, nfs3::getattr).add_opaque(sample(), 1);

	EXPECT(is_err_chunk(call.exchange()) || is_garbage_args(call.reply));
}

CASE("8166/6.1", reduced_nfs4_name_is_refused)
{
	const File file;
	Peer peer;
	Compound call(peer, export_handle(), 1);

	call.add(words({ nfs4::lookup })).add_opaque(bytes_of(file.name), 1);
	EXPECT(is_err_chunk(call.exchange()) || is_garbage_args(call.reply));
}

/* The first call leaves bytes in the server's buffers for the second to find. */
CASE("8166/8.1", gap_before_a_chunk_stores_nothing)
{
	const File earlier, file;
	Peer peer;
	Call call = start_write3(peer, file.handle(), 8000);

	write3(peer, earlier.handle(), pattern(8000, 2), 1).run();
	call.add_chunk(Data(7000), 1).message.reads[0].position += 1000;
	peer.send(encode(call.message));
	peer.receive();
	EXPECT(file.contents().empty());
}
