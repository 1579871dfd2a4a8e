// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input chooses the file system's calls, and what a server does to each of its
 * good replies. The entries abort on a result that is impossible, and the fakes on a
 * hang, a leak, or an overrun.
 */
#include <fcntl.h>
#include <fuzzer/FuzzedDataProvider.h>

#include "fs_entries.hpp"
#include "fs_server.hpp"

namespace
{

/* Its size and its tag stay right, as reply_fuzz.cpp has tried those. */
void garble(Message &reply, FuzzedDataProvider &input)
{
	static constexpr u64 extremes[] = { 0, 1, INT64_MAX, 1ULL << 63,
					    ~0ULL };
	const u8 choice = input.ConsumeIntegral<u8>();
	const size_t at = 7 + input.ConsumeIntegral<u8>() % (reply.size() - 6);
	const size_t width =
		std::min<size_t>(1 << (choice >> 2 & 3), reply.size() - at);

	if (choice % 4 == 0)
		reply.set(at, width, input.ConsumeIntegral<u64>());
	else if (choice % 4 == 1)
		reply.set(at, width, extremes[(choice >> 4) % 5]);
	else if (choice % 4 == 2)
		reply.resize(at);
	else
		reply.append(input.ConsumeBytes<u8>(choice >> 2));
	reply.append({});
}

void act(FsServer &server, Message &reply, FuzzedDataProvider &input)
{
	FakeMount &mount = server.mount;
	const int tag = reply.tag();

	/* Once the input has run out, all is well. */
	switch (input.ConsumeIntegral<u8>() % 16) {
	case 0 ... 3:
		break;
	case 4:
		reply = FsServer::error(reply,
					input.ConsumeIntegral<u16>() % 600);
		break;
	case 5:
		reply = input.ConsumeBool() ?
				Message(Rlater, tag) :
				Message(Rmissing, tag).add(input.ConsumeBool());
		break;
	case 6:
		reply.clear();
		mount.device.flush();
		break;
	case 7:
		if (!mount.is_reconnecting)
			mount.task_state = P9RDMA_TASK_KILLED;
		break;
	default:
		garble(reply, input);
	}
}

void append(FakeFs &fs, p9rdma_opening &file, u32 count)
{
	FakeIo io(P9RDMA_APPEND, 0, Data(count));

	io.may_be_gathered = true;
	REQUIRE(fs.run(file, io) <= static_cast<int>(count));
}

void use(FakeFs &fs, FsServer &server, FuzzedDataProvider &input, bool gathers)
{
	p9rdma_opening file;

	fs.mount.is_lease_used = true;
	if (fs.open(fs.root, "f",
		    O_RDWR | (gathers ? P9RDMA_OPEN_WANTS_DELEGATION : 0),
		    file) ||
	    !file.file)
		return;
	while (input.remaining_bytes()) {
		const u8 choice = input.ConsumeIntegral<u8>();

		fs.mount.task++;
		fs.mount.is_lease_used = true;
		fs.mount.task_state = P9RDMA_TASK_LIVE;
		server.blocks = choice & 0x80;
		if (gathers && choice & 0x40)
			append(fs, file, 1 + choice * 100);
		if (choice % 36 >= fs_entries.size()) {
			server.crash(choice & 0x40);
			continue;
		}

		const int error = fs_entries[choice % 36].call(fs, file);

		REQUIRE(error <= 0 && error > -512 && error != -ECHILD);
	}
	fs.close(file);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	FuzzedDataProvider input(data, size);

	{
		FakeMount mount;
		FsServer server(mount);
		FakeFs fs(mount);
		const u8 choice = input.ConsumeIntegral<u8>();

		mount.options.rq_depth = choice & 2 ? 4 : 2;
		mount.options.msize = 16384;
		mount.device.limits.region_pages = 4;
		server.is_async = choice & 1;
		server.gives_lease = choice & 8;
		if (!server.gives_lease)
			server.holds.clear();
		server.entries = Message(Data(21)).add(8, 1).text("name");
		/* The first four make the mount and open its file. */
		server.edit = [&](const Message &request, Message &reply) {
			if (request.type() == Tnotify && !server.gives_lease)
				reply = Message(Tnotify + 1, reply.tag())
						.add(1, 2)
						.add(1, 1)
						.add(1)
						.add(1, 8)
						.add(input.ConsumeIntegral<u8>(),
						     1)
						.add(8, 2)
						.add(77, 8);
			if (server.seen.size() > 4 || choice >= 0xe0)
				act(server, reply, input);
		};
		if (fs.attach() > 0) {
			if (choice & 2)
				fs.ask(p9rdma_fs_start_leasing, fs.root);
			if (server.gives_lease)
				mount.idle();
			use(fs, server, input, choice & 4);
		}
	}
	REQUIRE(!kernel.held);
	return 0;
}
