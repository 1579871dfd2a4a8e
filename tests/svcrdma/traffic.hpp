/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The three everyday RPCs. Each is true if the right bytes got through. */
#pragma once

#include "fake_nfsd.hpp"

inline Data rpc_reply(u32 xid = 1)
{
	return client::words({ xid, 1, 0, 0, 0, 0 });
}

inline Data counted(const Data &start, const Data &data)
{
	return start + client::words({ static_cast<u32>(data.size()) });
}

inline bool answers(FakeNfsd &nfsd, const Request &request)
{
	const auto reply = nfsd.answer(request, Reply(rpc_reply()));

	return reply && reply->body == rpc_reply();
}

inline bool getattr(FakeNfsd &nfsd)
{
	const auto request = nfsd.send({ .body = client::rpc_call(1) });

	return request && request->bytes() == client::rpc_call(1) &&
	       answers(nfsd, *request);
}

inline client::Message write_call(FakeNfsd &nfsd, const Data &data)
{
	return { .reads = { { 44, nfsd.device.expose(data) } },
		 .body = counted(client::rpc_call(1), data) };
}

inline bool write(FakeNfsd &nfsd, u32 size)
{
	const Data data = client::pattern(size, size);
	const auto request = nfsd.send(write_call(nfsd, data));

	if (request)
		REQUIRE(request->bytes() ==
			client::rpc_call(1) + client::opaque(data));
	return request && answers(nfsd, *request);
}

inline bool read(FakeNfsd &nfsd, u32 size)
{
	const Data data = client::pattern(size, size);
	const auto request =
		nfsd.send({ .writes = { nfsd.device.expose(Data(size)) },
			    .body = client::rpc_call(1) });

	if (!request)
		return false;
	nfsd.mark(request->call, 28, size);

	const auto reply =
		nfsd.answer(*request, Reply(counted(rpc_reply(), data),
					    client::padded(data)));

	/* A reply that arrives must never report data that did not. */
	if (reply)
		REQUIRE(nfsd.device.contents(reply->writes.at(0)) == data);
	return reply.has_value();
}

/* Whether a fake call of that name fails when memory is short. */
inline bool is_shortage(const std::string &call)
{
	return call == "alloc" || call == "pages" || call == "run" ||
	       call == "map" || call == "region";
}
