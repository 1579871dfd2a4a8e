// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Feeds a connection its private data and then one message, which reaches
 * every parser and planner. The input is 4 bytes of settings, 12 of private
 * data, and the message.
 */
#include "traffic.hpp"

namespace
{

void reply_to(FakeNfsd &nfsd, const Request &request, u32 length, u8 offset)
{
	const Data result(length, 7);

	REQUIRE(request.bytes().size() <= 1 << 16);
	nfsd.mark(request.call, offset, length);
	nfsd.mark(request.call, 28, length);
	nfsd.reply(request.call,
		   Reply(counted(rpc_reply(), result), client::padded(result)));
	nfsd.settle();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	if (size < 16 || size > 16 + 4096)
		return 0;

	const u8 flags = input[0];
	const u32 sges = 1 + (flags >> 2 & 3);

	{
		FakeNfsd nfsd({ .limits = limits_of(5, 10, sges, sges, 1, sges,
						    (flags & 1) != 0, true),
				.private_data = { input + 4,
						  input + 4 + input[1] % 13 },
				.max_message = 1 << 16,
				.needs_aligned_writes = (flags & 2) != 0 });

		nfsd.device.memory[0] = client::rpc_call(0) + Data(1 << 16);
		nfsd.device.peer_base = 0;
		nfsd.device.deliver({ input + 16, input + size });
		nfsd.settle();
		for (const Request &request : nfsd.requests)
			reply_to(nfsd, request, input[2] * 33, input[3]);

		/* Only a chunk that names no memory may cost the connection. */
		REQUIRE(nfsd.closed == nfsd.device.errored);
		if (!nfsd.closed) {
			REQUIRE(nfsd.device.sent.size() ==
				1 - nfsd.counters[svcrdma_stat_messages_discarded]);
			nfsd.take_sent();
			REQUIRE(nfsd.device.receives().size() == 5);
		}
	}
	REQUIRE(!kernel.held);
	return 0;
}
