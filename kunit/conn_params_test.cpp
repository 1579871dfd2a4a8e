// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <svcrdma/engine/protocol/conn_params.hpp>

#include "test.hpp"

using namespace svcrdma;

namespace
{

#define FORMAT 0xf6, 0xab, 0x0e, 0x18

constexpr rdmaxx_device_limits roomy = {
	.queue_depth = 16384,
	.completions = 65536,
	.srq_depth = 0,
	.send_sges = 64,
	.read_sges = 30,
	.fast_read_sges = 0,
	.reads_in_flight = 16,
	.peer_reads = 16,
	.region_pages = 256,
	.vectors = 1,
	.local_cpus = 0,
	.node = RDMAXX_ANY_NODE,
	.driver = RDMAXX_DRIVER_OTHER,
	.read_needs_region = false,
	.can_invalidate = true,
	.mapping_merges = false,
	.mapping_bounces = false,
};
constexpr svcrdma_request plain = { nullptr, 1 << 20, 64,  4096, 0,
				    4,	     0,	      128, true, false };

svcrdma_request with_private_data(const u8 *data, u8 length)
{
	svcrdma_request request = plain;

	request.private_data = data;
	request.private_data_len = length;
	return request;
}

struct PeerCase {
	const char *name;
	u8 data[12];
	u8 length;
	u32 reply_inline;
	bool invalidate;
};

constexpr PeerCase peer_cases[] = {
	{ "none", {}, 0, 1024, false },
	{ "Linux", { FORMAT, 1, 1, 3, 3 }, 8, 4096, true },
	{ "a small Receive", { FORMAT, 1, 0xfe, 3, 1 }, 8, 2048, false },
	{ "a huge Receive", { FORMAT, 1, 0, 0, 255 }, 8, 4096, false },
	{ "at an odd offset", { 9, 9, 9, FORMAT, 1, 1, 3, 2 }, 12, 3072, true },
	{ "cut short", { FORMAT, 1, 1, 3, 3 }, 7, 1024, false },
	{ "version 2", { FORMAT, 2, 1, 3, 3 }, 8, 1024, false },
};

} // namespace

TEST(ConnParams, follow_the_private_data)
{
	for (const PeerCase &c : peer_cases) {
		const ConnParams params =
			negotiate(roomy, with_private_data(c.data, c.length))
				.value();

		ROW(c.name);
		EXPECT_EQ(params.info.reply_inline, c.reply_inline);
		EXPECT_EQ(params.invalidate, c.invalidate);
	}
}

TEST(ConnParams, invalidate_only_after_offering_to)
{
	const u8 want[] = { FORMAT, 1, 0, 3, 3 };
	rdmaxx_device_limits device = roomy;

	device.can_invalidate = false;

	const ConnParams params =
		negotiate(device, with_private_data(peer_cases[1].data, 8))
			.value();
	const wire::PrivateData ours = our_private_data(params);

	EXPECT_FALSE(params.invalidate);
	EXPECT_EQ(__builtin_memcmp(&ours, want, sizeof(want)), 0);
	EXPECT_EQ(our_private_data(negotiate(roomy, plain).value()).flags, 1);
}

TEST(ConnParams, stay_within_the_device)
{
	rdmaxx_device_limits device = roomy;
	ConnParams params = negotiate(device, plain).value();

	EXPECT_EQ(params.info.credits, 64);
	EXPECT_EQ(params.qp.recv_depth, 68);
	EXPECT_EQ(params.write_fragments, 32);
	EXPECT_EQ(params.read_fragments, 30);
	EXPECT_EQ(params.reads_in_flight, 16);

	device.queue_depth = 100;
	device.completions = 20;
	device.send_sges = 2;
	device.read_sges = 1;
	device.reads_in_flight = 255;
	device.region_pages = 7;
	device.read_needs_region = true;
	params = negotiate(device, plain).value();
	EXPECT_EQ(params.info.credits, 6);
	EXPECT_EQ(params.qp.send_depth, 10);
	EXPECT_EQ(params.write_fragments, 2);
	EXPECT_EQ(params.read_fragments, 7);
	EXPECT_EQ(params.reads_in_flight, 128);

	device.queue_depth = 4;
	params = negotiate(device, plain).value();
	EXPECT_EQ(params.info.credits, 2);
	EXPECT_EQ(params.info.callback_credits, 2);

	device.queue_depth = 3;
	EXPECT_EQ(negotiate(device, plain).error(), Error::device_too_small);
}

TEST(ConnParams, follow_the_tunables)
{
	svcrdma_request request = with_private_data(peer_cases[3].data, 8);

	request.credits = 1;
	request.callback_credits = 32;
	request.inline_size = 65536;

	const ConnParams params = negotiate(roomy, request).value();

	EXPECT_EQ(params.info.credits, 1);
	EXPECT_EQ(params.info.callback_credits, 32);
	EXPECT_EQ(params.info.reply_inline, 65536);
	EXPECT_EQ(our_private_data(params).receive_size, 63);
}

TEST(ConnParams, make_sense_of_limits_that_are_zero)
{
	rdmaxx_device_limits device = roomy;

	device.read_sges = 0;
	EXPECT_EQ(negotiate(device, plain).value().read_fragments, 32);

	device.read_needs_region = true;
	device.region_pages = 0;
	EXPECT_EQ(negotiate(device, plain).value().reads_in_flight, 0);

	device.send_sges = 0;
	EXPECT_EQ(negotiate(device, plain).error(), Error::device_too_small);
}
