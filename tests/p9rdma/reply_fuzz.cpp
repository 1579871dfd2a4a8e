// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input is a server: its private data, its replies, and when it sends them.
 * The fakes abort on a hang, a leak, or pages left within the server's reach.
 */
#include <fuzzer/FuzzedDataProvider.h>

#include "file_server.hpp"

namespace
{

void act(FakeMount &mount, FileServer &server, FuzzedDataProvider &input)
{
	NinePPeer &device = mount.device;
	const u8 choice = input.ConsumeIntegral<u8>();

	if (!input.remaining_bytes())
		return mount.raise(RDMAXX_CM_DISCONNECTED);
	if (choice & 1)
		mount.task_state = P9RDMA_TASK_KILLED;
	device.silent = (choice & 0xe) == 0xe;
	if (device.inbox.empty() || device.receives().empty() || choice & 0x10)
		return;
	if (choice & 0x20)
		std::swap(device.inbox.front(), device.inbox.back());

	const Message request = mount.take();
	const bool placed = request.type() & Placed;
	Message reply((request.type() & ~Placed) + 1, request.tag());

	if (choice & 0x40 && !placed)
		return server.answer(request);
	reply.append(input.ConsumeBytes<u8>(input.ConsumeIntegral<u8>()));
	if (choice & 0x80)
		reply.at(input.ConsumeIntegral<u8>() % reply.size()) =
			input.ConsumeIntegral<u8>();
	device.deliver(reply, placed && choice & 0x40 ?
				      std::optional(request.key()) :
				      std::nullopt);
}

void call(FakeMount &mount, u8 choice, u32 fid)
{
	const u32 size = choice & 0x8 ? 9000 : 100;
	const int type = choice & 0x10 ? Tread : Twrite;

	mount.task_state = P9RDMA_TASK_LIVE;
	mount.task++;
	mount.whole_writes = choice & 0x40;
	mount.private_pages = choice & 0x80;
	mount.cached_links = { { choice } };
	if (choice % 4 < 3) {
		const Message others[] = {
			choice & 0x4 ? Message(Tsetattr, 0)
					       .add(fid + 1)
					       .append(Data(56)) :
				       getattr(fid + 1),
			choice & 0x4 ? Message(Tlopen, 0).add(fid + 1).add(2) :
				       walk(0, 0, fid),
			clunk(fid)
		};

		mount.call(others[choice % 4], nullptr, 64);
		return;
	}

	Buffer buffer({ { 0, 50 }, { choice & 0x4 ? 50U : 0, size - 50 } });
	Buffer whole({ { 9, size } });
	const Answer answer = mount.call(transfer(type, 0, fid + 1, 0, size),
					 choice & 0x20 ? &whole : &buffer);

	REQUIRE(answer.data_length <= size);
	if (!answer.error && answer.reply.type() != Rlerror)
		REQUIRE(answer.reply.type() == type + 1 &&
			answer.reply.word() == answer.data_length);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	FuzzedDataProvider input(data, size);

	{
		FakeMount mount;
		FileServer server(mount);

		mount.options.rq_depth = input.ConsumeIntegralInRange(1, 3);
		mount.options.legacy_msize = 16384;
		mount.device.limits.queue_depth =
			input.ConsumeIntegralInRange(4, 12);
		mount.device.limits.region_pages = 4;
		if (input.ConsumeBool())
			mount.private_data = input.ConsumeBytes<u8>(8);
		mount.server = [&] { act(mount, server, input); };
		if (mount.connect() > 0) {
			for (u32 fid = 1; input.remaining_bytes(); fid++)
				call(mount, input.ConsumeIntegral<u8>(), fid);
		}
	}
	REQUIRE(!kernel.held);
	return 0;
}
