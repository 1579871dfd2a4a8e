// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * What the Linux client never sends, against a real nfsd at $SERVER that
 * exports /srv/export from this machine.
 */
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>
#include <unistd.h>

#include "peer.hpp"

using namespace client;

namespace
{

enum Op : uint32_t {
	op_lookup = 15,
	op_putrootfh = 24,
	op_read = 25,
	op_readlink = 27,
	op_write = 38
};

constexpr uint32_t compound_procedure = 1;
constexpr char file_path[] = "/srv/export/file";

Data text(const std::string &string)
{
	return opaque({ string.begin(), string.end() });
}

/* NFSv4.0 operations on one file, as root, with the anonymous stateid. */
class Compound {
public:
	Compound(Peer &peer, const std::string &name, uint32_t operations)
		: peer_(peer)
	{
		/* Not those of an earlier run, which nfsd may have cached. */
		static uint32_t xid = getpid() << 12;

		message.xid = ++xid;
		add(words({ xid, 0, 2, 100003, 4, compound_procedure, 1, 20 }) +
		    Data(20) + words({ 0, 0 }) + text("") +
		    words({ 0, 4 + operations, op_putrootfh }));
		for (const char *step : { "srv", "export", name.c_str() })
			add(words({ op_lookup }) + text(step));
	}

	void add(const Data &data)
	{
		message.body = message.body + data;
		position_ += data.size();
	}

	/* With no segments, the data goes inline. */
	void add_write(uint32_t offset, const Data &data, uint32_t segments)
	{
		add(words({ op_write }) + Data(16) + words({ 0, offset, 0 }));
		if (!segments)
			return add(opaque(data));
		add(words({ static_cast<uint32_t>(data.size()) }));
		message.reads.push_back(
			{ position_, peer_.expose(data, segments) });
		position_ += padded(data).size();
	}

	void add_read(uint32_t offset, uint32_t count)
	{
		add(words({ op_read }) + Data(16) +
		    words({ 0, offset, count }));
	}

	void make_long(uint32_t segments)
	{
		message.procedure = rdma_nomsg;
		message.reads.push_back(
			{ 0, peer_.expose(message.body, segments) });
		message.body.clear();
	}

	/* Expects success; returns the results of the added operations. */
	Data run()
	{
		reply = peer_.call(message).value();
		if (reply.procedure == rdma_error)
			throw std::runtime_error("the server refused the call");

		Reader in(reply.procedure == rdma_msg ?
				  reply.body :
				  Peer::contents(reply.reply.value()));

		EXPECT_EQ(in.bytes(32),
			  words({ message.xid, 1, 0, 0, 0, 0, 0, 0 }));
		in.bytes(4 + 4 * 8);
		return in.rest();
	}

	Message message, reply;

private:
	Peer &peer_;
	uint32_t position_ = 0;
};

void store(const Data &data)
{
	std::ofstream(file_path) << std::string(data.begin(), data.end());
}

Data stored()
{
	Data data(std::filesystem::file_size(file_path));

	std::ifstream(file_path).read(reinterpret_cast<char *>(data.data()),
				      static_cast<long>(data.size()));
	return data;
}

bool is_served(Peer &peer)
{
	const auto reply = peer.call({ .xid = 77, .body = rpc_call(77) });

	return reply && reply->body == words({ 77, 1, 0, 0, 0, 0 });
}

} // namespace

TEST(Connect, offers_4_kib_each_way_and_grants_64_credits)
{
	Peer peer;

	EXPECT_EQ(part(peer.server_private_data, 0, 8), private_data(true));
	EXPECT_EQ(peer.call({ .body = rpc_call(1) }).value().credits, 64);
}

TEST(Connect, again_and_a_repeated_call_is_answered_from_the_reply_cache)
{
	Peer first, second;
	Compound call(first, "file", 1);

	store({});
	call.add_write(0, Data(8, 1), 0);
	call.run();
	store({});
	EXPECT_EQ(second.call(call.message).value().body, call.reply.body);
	EXPECT_TRUE(stored().empty());
}

TEST(Chunks, carry_the_kernels_largest_payload_in_100_segments)
{
	uint32_t size = 0;
	Peer peer;

	std::ifstream("/proc/fs/nfsd/max_block_size") >> size;
	ASSERT_GE(size, 1 << 20);

	const Data data = pattern(size, 1);
	Compound put(peer, "file", 1), get(peer, "file", 1);

	store({});
	put.add_write(0, data, 100);
	put.run();
	EXPECT_TRUE(stored() == data);

	get.add_read(0, size);
	get.message.writes = { peer.expose(Data(size), 100) };
	EXPECT_EQ(get.run(), words({ op_read, 0, 1, size }));
	EXPECT_TRUE(Peer::contents(get.reply.writes.at(0)) == data);
}

TEST(Chunks, several_writes_in_one_call_each_store_their_own_data)
{
	const Data a = pattern(5001, 1), b = pattern(70002, 2),
		   c = pattern(99, 3);

	for (const bool is_long : { false, true }) {
		Peer peer;
		Compound call(peer, "file", 3);

		store({});
		call.add_write(0, a, 4);
		call.add_write(a.size(), b, 16);
		call.add_write(a.size() + b.size(), c, 0);
		if (is_long)
			call.make_long(5);
		call.run();
		EXPECT_TRUE(stored() == a + b + c) << is_long;
	}
}

TEST(Chunks, a_long_call_may_hold_its_data)
{
	const Data data = pattern(100001, 1);
	Peer peer;
	Compound call(peer, "file", 1);

	store({});
	call.add_write(0, data, 0);
	call.make_long(16);
	call.run();
	EXPECT_TRUE(stored() == data);
}

TEST(Chunks, results_go_to_their_chunks_and_the_rest_to_the_reply_chunk)
{
	const Data data = pattern(50000, 1);
	Peer peer;
	Compound call(peer, "file", 3);

	store(data);
	/* nfsd misplaces a READ's data unless the last left off at a page's end. */
	call.add_read(1, 8173);
	call.add_read(10000, 8174);
	call.add_read(20003, 20003);
	call.message.writes = { peer.expose(Data(8173), 7),
				{},
				peer.expose(Data(30000), 7) };
	call.message.reply = peer.expose(Data(9000), 7);
	EXPECT_TRUE(call.run() ==
		    words({ op_read, 0, 0, 8173, op_read, 0, 0 }) +
			    opaque(part(data, 10000, 8174)) +
			    words({ op_read, 0, 0, 20003 }));
	EXPECT_TRUE(Peer::contents(call.reply.writes.at(0)) ==
		    part(data, 1, 8173));
	EXPECT_TRUE(call.reply.writes.at(1).empty());
	EXPECT_TRUE(Peer::contents(call.reply.writes.at(2)) ==
		    part(data, 20003, 20003));
}

TEST(Chunks, a_symlink_may_come_back_in_a_write_chunk)
{
	const std::string target = "some/target/name1";
	Peer peer;
	Compound call(peer, "link", 1);

	std::filesystem::create_symlink(target, "/srv/export/link");
	call.add(words({ op_readlink }));
	call.message.writes = { peer.expose(Data(4096)) };
	EXPECT_EQ(call.run(), words({ op_readlink, 0, 17 }));
	EXPECT_EQ(Peer::contents(call.reply.writes.at(0)),
		  Data(target.begin(), target.end()));
}

TEST(Malformed, a_wrong_version_gets_err_vers)
{
	Peer peer;
	const Message reply =
		peer.call({ .xid = 5, .version = 2, .body = rpc_call(5) })
			.value();

	EXPECT_EQ(reply.xid, 5);
	EXPECT_EQ(reply.version, 2);
	EXPECT_EQ(reply.procedure, rdma_error);
	EXPECT_EQ(reply.body, words({ 1, 1, 1 }));
	EXPECT_TRUE(is_served(peer));
}

TEST(Malformed, headers_get_err_chunk_and_keep_their_credits)
{
	const Data call = rpc_call(1);
	const Data messages[] = {
		encode({ .procedure = 2, .body = call }),
		encode(Message{ .procedure = rdma_nomsg }),
		encode({ .body = rpc_call(2) }),
		encode({ .reads = { { 42, { { 1, 8, 0 } } } }, .body = call }),
		encode({ .reads = { { 400, { { 1, 8, 0 } } } }, .body = call }),
		encode({ .reads = { { 40, { { 1, ~0U, 0 } } } },
			 .body = call }),
		encode({ .writes = std::vector<Chunk>(9), .body = call }),
		words({ 1, 1, 1, 0, 0, 1, 0x10000001, 0, 0, 0, 0, 0, 0 }) +
			call,
	};
	Peer peer;

	for (int round = 0; round < 10; round++) {
		for (const Data &message : messages) {
			peer.send(message);

			const Message reply = peer.receive().value();

			ASSERT_EQ(reply.procedure, rdma_error);
			ASSERT_EQ(reply.body, words({ 2 }));
		}
	}
	EXPECT_TRUE(is_served(peer));
}

TEST(Malformed, noise_gets_no_answer)
{
	Peer peer;

	peer.send(Data(27));
	peer.send(words({ 1, 1, 1, 3, 0, 0, 0 }));
	peer.send(words({ 1, 1, 1, 4, 2, 0, 0 }));
	EXPECT_TRUE(is_served(peer));
	EXPECT_TRUE(is_served(peer));
}

TEST(Malformed, a_read_with_nowhere_to_go_gets_err_chunk)
{
	store(Data(100000));
	for (const uint32_t room : { 0, 99999 }) {
		Peer peer;
		Compound call(peer, "file", 1);

		call.add_read(0, 100000);
		if (room)
			call.message.writes = { peer.expose(Data(room)) };
		EXPECT_EQ(peer.call(call.message).value().body, words({ 2 }));
		EXPECT_TRUE(is_served(peer));
	}
}

TEST(Malformed, a_bad_handle_closes_only_its_own_connection)
{
	Peer bystander, peer;
	Chunk chunk = peer.expose(Data(8192));

	chunk[0].handle ^= 0x5500;
	EXPECT_FALSE(
		peer.call({ .reads = { { 40, chunk } }, .body = rpc_call(1) }));
	EXPECT_TRUE(is_served(bystander));
}
