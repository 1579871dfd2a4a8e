// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Bytes get through any layout of chunks, on any device. Seeded. */
#include <gtest/gtest.h>

#include <random>

#include "traffic.hpp"

using namespace client;

namespace
{

class Chunks : public testing::Test {
protected:
	u32 below(size_t bound)
	{
		return random_() % bound;
	}

	/* Often on or next to a page boundary, where the mistakes are. */
	u32 some_length()
	{
		return below(2) ? below(30000) :
				  (1 + below(4)) * 4096 + below(5) - 2;
	}

	Options some_options()
	{
		const u32 sges = 1 + below(40);

		return { .limits = limits_of(5 + below(200), 1000, sges,
					     1 + below(sges), 8, 1 + below(40),
					     below(2) == 0, true),
			 .needs_aligned_writes = below(2) == 0 };
	}

	Chunk scatter(FakeNfsd &nfsd, const Data &data)
	{
		std::vector<u32> lengths;
		u32 left = data.size();

		for (u32 cuts = below(12); cuts; cuts--) {
			lengths.push_back(below(4) ? below(left + 1) : 0);
			left -= lengths.back();
		}
		lengths.push_back(left);
		return nfsd.device.expose(data, lengths);
	}

	void random_call(FakeNfsd &nfsd, bool aligned);
	void random_reply(FakeNfsd &nfsd);

	// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): the seed is the point
	std::mt19937 random_{ 8166 };
};

void Chunks::random_call(FakeNfsd &nfsd, bool aligned)
{
	const bool is_long = below(2);
	Message message = { .body = rpc_call(1) };
	Data whole = message.body;

	for (u32 items = below(5); items; items--) {
		const Data data = pattern(some_length(), items);
		const Data after = pattern(4UL * below(is_long ? 2000 : 20), 9);

		message.body = counted(message.body, data) + after;
		message.reads.push_back({ static_cast<u32>(whole.size() + 4),
					  scatter(nfsd, data) });
		whole = whole + opaque(data) + after;
	}

	const std::vector<ReadChunk> items = message.reads;

	if (is_long) {
		message.procedure = rdma_nomsg;
		message.reads.push_back({ 0, scatter(nfsd, message.body) });
		message.body.clear();
	}
	std::shuffle(message.reads.begin(), message.reads.end(), random_);

	const auto request = nfsd.send(message);

	ASSERT_TRUE(request) << nfsd.refusal << nfsd.cause;
	ASSERT_TRUE(request->bytes() == whole);
	for (const ReadChunk &item : items) {
		const u32 head = request->message.head_len;

		ASSERT_TRUE(!aligned || item.position <= head);
	}
	/* Any of a Long Call's own bytes could be a WRITE. */
	ASSERT_TRUE(!aligned || !is_long || !request->message.page_len);
	ASSERT_TRUE(answers(nfsd, *request));
}

void Chunks::random_reply(FakeNfsd &nfsd)
{
	Message call = { .body = rpc_call(1) };
	Data whole = rpc_reply(), reduced = whole;
	std::vector<std::pair<u32, Data>> results;

	for (u32 items = below(4); items; items--) {
		const Data data = pattern(some_length(), items);
		const Data after = pattern(4UL * below(600), 9);
		const bool in_line = !below(4);

		call.writes.push_back(
			in_line ? Chunk() :
				  scatter(nfsd, Data(data.size() + below(99))));
		results.emplace_back(whole.size() + 4, data);
		whole = whole + opaque(data) + after;
		reduced = (in_line ? reduced + opaque(data) :
				     counted(reduced, data)) +
			  after;
	}
	call.reply = scatter(nfsd, Data(reduced.size()));

	const Request request = nfsd.send(call).value();
	const u32 head = below(std::min<size_t>(whole.size(), 2000));
	const u32 tail = below(std::min<size_t>(whole.size() - head, 2000));

	for (const auto &[offset, data] : results)
		nfsd.mark(request.call, offset, data.size());

	const Message reply =
		nfsd.answer(request,
			    Reply(part(whole, 0, head),
				  part(whole, head, whole.size() - head - tail),
				  part(whole, whole.size() - tail, tail),
				  below(4096)))
			.value();

	ASSERT_EQ(reply.writes.size(), call.writes.size()) << nfsd.refusal;
	for (size_t i = 0; i < results.size(); i++) {
		ASSERT_EQ(reply.writes[i].size(), call.writes[i].size());
		ASSERT_TRUE(call.writes[i].empty() ||
			    nfsd.device.contents(reply.writes[i]) ==
				    results[i].second);
	}
	ASSERT_EQ(reply.procedure, reply.body.empty() ? rdma_nomsg : rdma_msg);
	ASSERT_TRUE(reply.body + nfsd.device.contents(*reply.reply) == reduced);
}

} // namespace

TEST_F(Chunks, any_call_is_put_back_together)
{
	for (int round = 0; round < 100; round++) {
		const Options options = some_options();
		FakeNfsd nfsd(options);

		SCOPED_TRACE(round);
		for (int call = 0; call < 8; call++)
			ASSERT_NO_FATAL_FAILURE(random_call(
				nfsd, options.needs_aligned_writes));
	}
}

TEST_F(Chunks, a_long_call_is_copied_into_one_piece_only_for_nfs4)
{
	FakeNfsd nfsd({ .needs_aligned_writes = true });

	for (const u32 version : { 3, 4 }) {
		const Data call =
			words({ 1, 0, 2, 100003, version, 1, 0, 0, 0, 0 }) +
			pattern(20000, version);
		const auto request = nfsd.send(
			{ .procedure = rdma_nomsg,
			  .reads = { { 0, nfsd.device.expose(call) } } });

		EXPECT_TRUE(request->bytes() == call);
		EXPECT_EQ(request->message.head_len,
			  version == 4 ? call.size() : 4096);
		EXPECT_TRUE(answers(nfsd, *request));
	}
}

TEST_F(Chunks, any_reply_reaches_the_client)
{
	for (int round = 0; round < 100; round++) {
		FakeNfsd nfsd(some_options());

		SCOPED_TRACE(round);
		for (int call = 0; call < 8; call++)
			ASSERT_NO_FATAL_FAILURE(random_reply(nfsd));
	}
}

TEST_F(Chunks, the_largest_payload_fits_through_the_smallest_device)
{
	FakeNfsd nfsd({ .limits = limits_of(5, 10, 1, 1, 1, 1, true, false) });

	EXPECT_TRUE(write(nfsd, 4 << 20));
	EXPECT_TRUE(read(nfsd, 4 << 20));
}

TEST_F(Chunks, segments_may_fill_the_header)
{
	FakeNfsd nfsd;
	const Data whole = rpc_call(1) + pattern(169UL * 100 - 40, 1);
	const auto request = nfsd.send(
		{ .procedure = rdma_nomsg,
		  .reads = { { 0, nfsd.device.expose(
					  whole,
					  std::vector<u32>(169, 100)) } } });

	ASSERT_TRUE(request);
	EXPECT_EQ(request->bytes(), whole);

	const Data data = pattern(25000, 2);
	const Chunk chunk =
		nfsd.device.expose(Data(25000), std::vector<u32>(250, 100));
	const auto reply = nfsd.answer(
		nfsd.send({ .reply = chunk, .body = rpc_call(1) }).value(),
		Reply({}, data));

	EXPECT_EQ(nfsd.device.contents(*reply.value().reply), data);
}

TEST_F(Chunks, a_result_marked_at_its_count_is_found)
{
	FakeNfsd nfsd;
	const Data queues = pattern(13, 1);
	const auto request =
		nfsd.send({ .writes = { nfsd.device.expose(Data(99)) },
			    .body = rpc_call(1) });

	nfsd.mark(request->call, 24, queues.size());

	const auto reply =
		nfsd.answer(*request, Reply(rpc_reply() + opaque(queues)));

	EXPECT_EQ(nfsd.device.contents(reply->writes.at(0)), queues);
	EXPECT_EQ(reply->body, counted(rpc_reply(), queues));
}

TEST_F(Chunks, a_result_that_nfsd_withdrew_leaves_its_chunk_unused)
{
	FakeNfsd nfsd;
	const Data error = rpc_reply() + words({ 10066, 0, 0, 0 });
	const auto request =
		nfsd.send({ .writes = { nfsd.device.expose(Data(99)) },
			    .body = rpc_call(1) });

	nfsd.mark(request->call, 28, 8);

	const auto reply = nfsd.answer(*request, Reply(error));

	EXPECT_EQ(reply->writes.at(0).at(0).length, 0);
	EXPECT_EQ(reply->body, error);
}

TEST(Results, that_follow_no_count_stay_inline)
{
	for (const u32 length : { 0, 8 }) {
		FakeNfsd nfsd;
		const Data body = rpc_reply();
		const auto request =
			nfsd.send({ .writes = { nfsd.device.expose(Data(64)) },
				    .body = rpc_call(1) });

		nfsd.mark(request->call, 0, length);

		const auto reply = nfsd.answer(*request, Reply(body));

		ASSERT_TRUE(reply);
		EXPECT_TRUE(nfsd.device.contents(reply->writes.at(0)).empty());
		EXPECT_EQ(reply->body, body);
	}
}

TEST(Results, of_many_reads_are_all_collected_at_once)
{
	FakeNfsd nfsd;
	const Data data = pattern(4096, 1);

	for (int i = 0; i < 40; i++)
		nfsd.device.deliver(
			encode({ .writes = { nfsd.device.expose(Data(4096)) },
				 .body = rpc_call(1) }));
	nfsd.settle();
	ASSERT_EQ(nfsd.requests.size(), 40);
	for (const Request &request : std::exchange(nfsd.requests, {})) {
		nfsd.mark(request.call, 28, data.size());
		nfsd.reply(request.call,
			   Reply(counted(rpc_reply(), data), data));
	}
	nfsd.settle();
	nfsd.tick();
	EXPECT_EQ(nfsd.device.sent.size(), 40);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_held_bytes], 0);
}

TEST(Results, stay_in_a_reply_that_is_signed_or_sealed)
{
	const Data data = pattern(100, 1);

	for (const u32 flavor : { 390003, 390004, 390005 }) {
		FakeNfsd nfsd;
		const auto request =
			nfsd.send({ .writes = { nfsd.device.expose(Data(100)) },
				    .body = rpc_call(1) });

		EXPECT_EQ(nfsd.mark(request->call, 28, 100, flavor), 0);

		const auto reply = nfsd.answer(
			*request, Reply(rpc_reply() + opaque(data)));

		EXPECT_EQ(nfsd.device.contents(reply->writes.at(0)),
			  flavor == 390003 ? data : Data());
	}
}

TEST(Results, that_nfsd_has_misplaced_fail_their_operation)
{
	FakeNfsd nfsd;
	const auto request = nfsd.send({ .body = rpc_call(1) });
	const svcrdma_result result = { 28, 100, 1, true };

	EXPECT_EQ(svcrdma_mark_result(nfsd.engine, request->call, &result),
		  -EIO);
	EXPECT_EQ(nfsd.refusal,
		  "nfsd would return the wrong bytes for this READ");
	EXPECT_TRUE(answers(nfsd, *request));
}
