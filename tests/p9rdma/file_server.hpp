/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A well-behaved server of one file, for a FakeMount. */
#pragma once

#include "fake_mount.hpp"

inline Message getattr(u32 fid = 1)
{
	return Message(Tgetattr, 7).add(fid).add(0, 8);
}

inline Message clunk(u32 fid)
{
	return Message(Tclunk, 7).add(fid);
}

struct FileServer {
	explicit FileServer(FakeMount &mount) : mount(mount)
	{
		mount.server = [this] { answer_all(); };
	}

	void answer_all()
	{
		while (!paused && !mount.device.inbox.empty())
			answer(mount.take());
	}

	void answer(const Message &request)
	{
		const int type = request.type() & ~Placed;
		const bool placed = request.type() & Placed;
		Message reply(type + 1, request.tag());

		seen.push_back(request);
		if (type == Tread) {
			Data data(file.data(),
				  file.data() +
					  std::min<size_t>(request.count(),
							   file.size()));

			reply.add(data.size());
			if (placed)
				REQUIRE(mount.device.move(request, data,
							  false));
			placed ? reply.set(4, 1, (type + 1) | Placed) :
				 reply.append(data);
		} else if (type == Twrite) {
			file = placed ? Data(request.count()) :
					request.from(23);
			if (placed)
				REQUIRE(mount.device.move(request, file, true));
			reply.add(file.size());
		}
		mount.device.deliver(reply,
				     placed && invalidates ?
					     std::optional(request.key()) :
					     std::nullopt);
	}

	FakeMount &mount;
	Data file;
	std::vector<Message> seen;
	bool paused = false;
	bool invalidates = true;
};
