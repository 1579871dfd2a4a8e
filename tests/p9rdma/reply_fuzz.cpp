// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input is a server: its private data, its replies, and when it sends them.
 * The fakes abort on a hang, a leak, or pages left within the server's reach.
 */
#include <fuzzer/FuzzedDataProvider.h>

#include "file_server.hpp"

namespace
{

/* A reply that makes a fid, with what may follow that in version 3. */
Message with_prefetched(const Message &request, FuzzedDataProvider &input)
{
	const u8 choice = input.ConsumeIntegral<u8>();
	const u8 handle = choice & 1 ? 20 : input.ConsumeIntegral<u8>();
	Message reply(request.type() + 1, request.tag());

	if (request.type() == Twalk)
		reply.add(1, 2).append(Data(13 + 20)).add(20, 1);
	else
		reply.append(Data(13));

	const size_t size = reply.size();

	reply.add(choice >> 1, 1).append(Data(153));
	reply.add(handle, 2).append(Data(handle));
	if (choice & 0x80)
		reply.resize(size + input.ConsumeIntegral<u8>());
	return reply.set(0, 4, size);
}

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

	if (choice & 0x40 && mount.info.resumes &&
	    (request.type() == Twalk || request.type() == Tmkdir))
		return (void)device.deliver(with_prefetched(request, input));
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

/* As one task would, with numbers that the core could have chosen. */
void call_to_fold(FakeMount &mount, u8 choice, u32 fid)
{
	const u32 last = fid - 1 - (choice >> 7);
	const Message requests[] = {
		walk(0, last, fid, { "d" }),
		walk(0, last, fid),
		Message(Tmkdir, 0).add(last).text("d").add(0).add(0),
		getattr(last),
		Message(Txattrwalk, 0)
			.add(last)
			.add(fid)
			.text("system.posix_acl_access"),
		walk(0, fid - 2, fid, { "d" }),
	};

	mount.task_state = P9RDMA_TASK_LIVE;
	mount.has_acls = choice & 0x40;

	const Answer answer = mount.call(requests[choice % std::size(requests)],
					 nullptr, 200);

	if (choice & 0x20 && !answer.error)
		mount.call(clunk(fid));
}

/* The acceptance of version 3. */
Data folding_answer()
{
	Data answer = greeting('!', 34, 0, 3);

	answer.resize(answer.size() + 32, 1);
	return answer;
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

		const u8 terms = input.ConsumeIntegral<u8>();
		const bool folds = terms % 4 == 2;

		if (terms & 1)
			mount.private_data = input.ConsumeBytes<u8>(8);
		if (folds)
			mount.private_data = folding_answer();
		mount.server = [&] { act(mount, server, input); };
		if (mount.connect() > 0) {
			for (u32 fid = 3; input.remaining_bytes(); fid++)
				(folds && input.ConsumeBool() ?
					 call_to_fold :
					 call)(mount,
					       input.ConsumeIntegral<u8>(),
					       fid);
		}
	}
	REQUIRE(!kernel.held);
	return 0;
}
