// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * One call of the 9P core, in its caller's task. The core's own wait cannot be
 * ended once the task is dying, so all the waiting is done here.
 */
#include <p9rdma/session/caller.hpp>

#include "client.hpp"

namespace p9rdma
{
namespace
{

Error run(Client &client, p9rdma_call &call)
{
	const Bytes message(call.request, call.request_length);
	const p9::Summary summary = TRY(p9::summarize(message));
	const bool opens = summary.type == tlopen || summary.type == tlcreate;

	if (summary.type == tlock || summary.type == tgetlock) [[unlikely]]
		return send_as_owner(client, call, summary);
	if (opens)
		CHECK(adjust_open_flags(client, message, summary.type));
	for (;;) {
		const u32 before = call.data_length;

		CHECK(send_and_wait(client, call, message, summary));
		if (opens)
			return check_opened_name(client, call, summary.fid);
		if (summary.type != twrite || !call.whole_write ||
		    call.data_length == before ||
		    call.data_length == summary.count)
			return Error::none;
	}
}

[[gnu::flatten, gnu::noinline]] Error send_as(Caller &caller, Client &client,
					      p9rdma_call &call,
					      ConstBytes message,
					      const p9::Summary &summary)
{
	Request request(client.session);
	Folding folding;

	request.message = message;
	request.summary = summary;
	request.reply_room = { call.reply, call.reply_capacity };
	request.data = call.data;
	request.data_length = call.data_length;
	request.dotl = call.dotl;
	CHECK(client.fids.begin(request));
	client.folder.begin(request, folding, call.has_acls);

	const Error error = caller.run(request);

	client.fids.finish(request);
	client.folder.finish(request);
	call.reply_length = request.reply_length;
	call.data_length = request.data_length;
	return error;
}

} // namespace

[[gnu::flatten, gnu::noinline]] Error send_and_wait(Client &client,
						    p9rdma_call &call,
						    ConstBytes message,
						    const p9::Summary &summary)
{
	Caller caller(client.session, call.caller);

	if (client.folder.answer(call, summary))
		return Error::none;
	return send_as(caller, client, call, message, summary);
}

} // namespace p9rdma

using namespace p9rdma;

p9rdma_v9fs *p9rdma_v9fs_create(p9_trans_rdma *session, bool caches_writes)
{
	return make_box<Client>(session, caches_writes).value().leak();
}

void p9rdma_v9fs_destroy(p9rdma_v9fs *client)
{
	destroy(client);
}

/* Only p9rdmad resumes, and only with its own files. It writes with no privilege. */
bool p9rdma_server_removes_privs(const p9rdma_v9fs *client)
{
	return client->session.resumes;
}

[[gnu::flatten]] int p9rdma_request(p9rdma_v9fs *client, p9rdma_call *call)
{
	return to_errno(counted(client->session, run(*client, *call)));
}
