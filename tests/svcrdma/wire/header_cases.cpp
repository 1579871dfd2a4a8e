// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* RFC 8166: credits, the fixed fields, and errors. */
#include "cases.hpp"

using namespace client;

namespace
{

constexpr uint32_t rdma_msgp = 2, rdma_done = 3;

/* A header that is given word by word after its fixed fields, and a NULL call. */
Data with_lists(const Data &lists, uint32_t procedure = rdma_msg)
{
	return words({ 1, 1, 1, procedure }) + lists + rpc_call(1);
}

void expect_refused_alone(const Data &message)
{
	Peer peer;

	expect_refused(peer, message);
}

void expect_discarded_alone(const Data &message)
{
	Peer peer;

	expect_discarded(peer, message);
}

/* 4.2.1 lets a server ignore the second XID, but not reply with two. */
void expect_one_xid(Call &call)
{
	const Message &reply = call.exchange();

	if (!is_err_chunk(reply))
		expect_same(part(reply.body, 0, 4), words({ reply.xid }));
}

} // namespace

CASE("8166/3.3.1", grant_is_never_zero)
{
	Peer peer;

	EXPECT(peer.call({ .credits = 0, .body = rpc_call(1) }).credits);
	EXPECT(peer.call({ .credits = 0, .procedure = 9, .body = rpc_call(1) })
		       .credits);
}

/* The second burst needs the Receives that the first one used. */
CASE("8166/3.3.1", each_credit_has_a_receive)
{
	constexpr uint32_t wanted = 128;
	Peer peer({ .receives = wanted, .burst = wanted, .retries = false });
	uint32_t granted = 1;

	for (int round = 0; round < 3; round++) {
		std::vector<Data> calls(std::min(granted, wanted));

		for (Data &call : calls) {
			const uint32_t xid = fresh_xid();

			call = encode({ .xid = xid,
					.credits = wanted,
					.body = rpc_call(xid) });
		}
		peer.send_at_once(calls);
		for (size_t i = 0; i < calls.size(); i++)
			granted = peer.next().credits;
		if (granted < 8)
			throw Skip("too few credits to make a burst");
	}
}

CASE("8166/3.3.1", refusals_use_up_no_receive)
{
	Peer peer;
	const uint32_t granted = peer.call({ .body = rpc_call(1) }).credits;

	for (uint32_t i = 0; i < granted + 16; i++)
		EXPECT(is_err_chunk(
			peer.call({ .procedure = 9, .body = rpc_call(1) })));
	expect_served(peer);
}

CASE("8166/3.3.3", takes_1024_bytes_inline)
{
	const File file;
	Peer peer({ .private_data = {} });
	const size_t overhead =
		encode(write3(peer, file.handle(), {}, 0).message).size();
	const Data data = pattern(1024 - overhead, 2);

	EXPECT(!write3(peer, file.handle(), data, 0).run().word());
	expect_same(file.contents(), data);
}

CASE("8166/3.3.3", sends_at_most_1024_bytes_inline)
{
	Peer peer({ .private_data = {} });

	read3(peer, sample(), 1000).exchange();
	EXPECT(peer.last_length <= 1024);
}

CASE("8166/4.2.1", reply_has_the_calls_xid)
{
	Peer peer;

	for (const uint32_t xid : { 0U, 0x01020304U, ~0U }) {
		const Message reply =
			peer.call({ .xid = xid, .body = rpc_call(xid) });

		EXPECT(reply.xid == xid);
		expect_same(reply.body, words({ xid, 1, 0, 0, 0, 0 }));
	}
}

CASE("8166/4.2.2", reply_has_version_1)
{
	EXPECT(Peer().call({ .body = rpc_call(1) }).version == 1);
}

CASE("8166/4.2.4", rdma_error_is_discarded)
{
	expect_discarded_alone(words({ 1, 1, 1, rdma_error, err_vers, 1, 1 }));
}

CASE("8166/4.5", short_message_is_discarded)
{
	Peer peer;

	for (const size_t length : { 4, 16, 27 })
		expect_discarded(peer, part(encode(Message{}), 0, length));
}

CASE("8166/4.5", error_has_the_calls_xid_and_version)
{
	Peer peer;

	for (const uint32_t version : { 1, 7 }) {
		const Message reply = peer.call({ .xid = 0xabcdef,
						  .version = version,
						  .procedure = 9,
						  .body = rpc_call(0xabcdef) });

		expect_same(
			words({ reply.xid, reply.version, reply.procedure }),
			words({ 0xabcdef, version, rdma_error }));
	}
}

CASE("8166/4.5", garbled_rdma_error_is_discarded)
{
	expect_discarded_alone(words({ 1, 1, 1, rdma_error, 99, 0, 0 }));
}

CASE("8166/4.5.1", other_version_gets_err_vers)
{
	Peer peer;

	for (const uint32_t version : { 0U, ~0U }) {
		const Message reply =
			peer.call({ .version = version, .body = rpc_call(1) });
		Reader in(reply.body);

		EXPECT(reply.procedure == rdma_error);
		expect_same(in.bytes(8), words({ err_vers, 1 }));
		EXPECT(in.word() >= 1 && in.rest().empty());
	}
	expect_served(peer);
}

CASE("8166/4.5.2", unknown_procedure_is_refused)
{
	expect_refused_alone(with_lists(words({ 0, 0, 0 }), 5));
}

CASE("8166/4.5.2", nomsg_without_chunks_is_refused)
{
	expect_refused_alone(encode(Message{ .procedure = rdma_nomsg }));
}

CASE("8166/4.5.2", differing_xids_are_refused)
{
	Peer peer;
	Call call(peer, 3, nfs3::null);

	call.message.xid++;
	expect_one_xid(call);
}

CASE("8166/4.5.2", differing_xids_in_a_long_call_are_refused)
{
	Peer peer;
	Call call(peer, 3, nfs3::null);

	call.make_long().message.xid++;
	expect_one_xid(call);
}

CASE("8166/4.5.2", unfinished_list_is_refused)
{
	Peer peer;

	expect_refused(peer, words({ 1, 1, 1, rdma_msg, 1, 40, 0 }));
	expect_refused(peer, words({ 1, 1, 1, rdma_msg, 0, 1, 1, 0 }));
	expect_refused(peer, words({ 1, 1, 1, rdma_msg, 0, 0, 1 }));
}

CASE("8166/4.5.2", bad_list_marker_is_refused)
{
	Peer peer;
	const Segment room = peer.expose(Data(1024))[0];

	expect_refused(peer, with_lists(words({ 0, 0, 2, 1 }) + encode(room)));
}

/* Multiplied by a segment's size in 32 bits, it would seem to be 1. */
CASE("8166/4.5.2", huge_segment_count_is_refused)
{
	expect_refused_alone(
		with_lists(words({ 0, 1, 0x10000001, 0, 0, 0, 0, 0, 0 })));
}

CASE("8166/4.5.2", short_read_chunk_gets_garbage_args)
{
	const File file;
	Peer peer;
	Call call = start_write3(peer, file.handle(), 8192);

	EXPECT(is_garbage_args(call.add_chunk(Data(5000), 1).exchange()));
	EXPECT(file.contents().empty());
}

CASE("8166/4.5.3", small_reply_chunk_gets_err_chunk)
{
	Peer peer;
	Call call = read3(peer, sample(), 20000);

	expect_refused(peer, encode(call.offer_reply_chunk(20000).message));
}

CASE("8166/4.5.3", missing_reply_chunk_gets_err_chunk)
{
	Peer peer;

	expect_refused(peer, encode(read3(peer, sample(), 20000).message));
}

CASE("8166/4.5.4", lost_reply_closes_the_connection)
{
	Peer bystander, peer;
	Call call = read3(peer, sample(), 8192).offer_write_chunk(8192);

	call.message.writes[0][0].handle ^= 0x550000;
	peer.send(encode(call.message));
	EXPECT(!peer.receive());
	expect_served(bystander);
}

CASE("8166/4.6.1", rdma_msgp_is_refused)
{
	expect_refused_alone(with_lists(words({ 4, 4, 0, 0, 0 }), rdma_msgp));
}

CASE("8166/4.6.2", rdma_done_is_discarded)
{
	expect_discarded_alone(words({ 1, 1, 1, rdma_done, 0, 0, 0 }));
}
