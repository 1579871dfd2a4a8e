// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* RFC 8797: the private data that is exchanged on connecting. */
#include "cases.hpp"

using namespace client;

namespace
{

enum Field { version = 4, flags, send_size, receive_size };

Data changed(Data data, Field field, uint8_t value)
{
	data.at(field) = value;
	return data;
}

uint32_t servers_size(const Peer &peer, Field field)
{
	return (peer.server_private_data.at(field) + 1) * 1024;
}

/* A server that invalidates the handle cannot use it a second time. */
void expect_no_invalidation(Peer &peer)
{
	const Chunk chunk = peer.lend(Data(100));

	for (int i = 0; i < 2; i++) {
		Call call = read3(peer, sample(), 100);

		call.message.writes = { chunk };
		call.run();
	}
}

/* Just over @size does not come inline, and a little under it does. */
void expect_reply_threshold(Peer &peer, uint32_t size)
{
	size = std::min(size, servers_size(peer, send_size));

	Call over = read3(peer, sample(), size - 100);

	over.message.reply = peer.lend(Data(8192));
	over.run();
	EXPECT(peer.last_length <= size);
	past_attributes(read3(peer, sample(), size - 200).run());
}

void expect_defaults(const Data &private_data)
{
	Peer peer({ .private_data = private_data });

	expect_no_invalidation(peer);
	expect_reply_threshold(peer, 1024);
}

} // namespace

CASE("8797/4", settings_may_change_on_reconnecting)
{
	for (const uint8_t kib : { 4, 1, 3 }) {
		Peer peer({ .private_data = private_data(false, kib) });

		expect_reply_threshold(peer, kib * 1024);
	}
}

CASE("8797/4", reserved_bits_are_sent_as_zero)
{
	const Peer peer;

	expect_same(part(peer.server_private_data, 0, flags),
		    part(private_data(false), 0, flags));
	EXPECT(!(peer.server_private_data.at(flags) & 0xfe));
}

CASE("8797/4", reserved_bits_are_ignored)
{
	Peer peer(
		{ .private_data = changed(private_data(false), flags, 0xfe) });

	expect_no_invalidation(peer);
	expect_reply_threshold(peer, 4096);
}

/* Each call's handle is lent before the calls that must leave it alone. */
CASE("8797/4.1", invalidates_only_the_calls_own_handle)
{
	Peer peer({ .private_data = private_data(true) });
	const Chunk chunks[] = { peer.lend(Data(100)), peer.lend(Data(100)),
				 peer.lend(Data(100)) };

	for (const int i : { 1, 0, 2 }) {
		Call call = read3(peer, sample(), 100);

		call.message.writes = { chunks[i] };
		call.run();
		expect_same(call.pushed(), sample_data(100));
		expect_served(peer);
	}
}

CASE("8797/4.1", no_invalidation_unless_both_set_r)
{
	Peer unwilling, willing({ .private_data = private_data(true) });

	expect_no_invalidation(unwilling);
	if (!(willing.server_private_data.at(flags) & 1))
		expect_no_invalidation(willing);
}

CASE("8797/4.2", reply_fits_the_clients_receive_size)
{
	Peer peer({ .private_data = private_data(false, 2) });

	expect_reply_threshold(peer, 2048);
	read3(peer, sample(), 2000).exchange();
	EXPECT(peer.last_length <= 2048);
}

CASE("8797/4.2", takes_a_call_of_its_own_receive_size)
{
	const File file;
	Peer peer({ .private_data =
			    changed(private_data(false), send_size, 63) });
	const uint32_t size =
		std::min(servers_size(peer, receive_size), 65536U);
	const size_t overhead =
		encode(write3(peer, file.handle(), {}, 0).message).size();
	const Data data = pattern(size - overhead, 2);

	EXPECT(!write3(peer, file.handle(), data, 0).run().word());
	expect_same(file.contents(), data);
}

CASE("8797/5.1", no_private_data_means_the_defaults)
{
	expect_defaults({});
}

CASE("8797/5.2", identifier_is_found_at_any_offset)
{
	Peer peer({ .private_data = Data(3, 0xf6) + private_data(false, 2) });

	expect_reply_threshold(peer, 2048);
}

CASE("8797/5.2", other_identifier_means_the_defaults)
{
	Data data = private_data(true);

	data[3]++;
	expect_defaults(data);
}

CASE("8797/5.2", other_version_means_the_defaults)
{
	expect_defaults(changed(private_data(true), version, 2));
}

/* InfiniBand pads private data to 56 bytes, so it is cut off there. */
CASE("8797/5.2", cut_off_data_means_the_defaults)
{
	expect_defaults(Data(49) + part(private_data(true), 0, 7));
}
