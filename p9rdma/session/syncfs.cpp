// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The Tsyncfs that a mount sends by itself. If it fails, there will be another. */
#include "request.hpp"

namespace p9rdma
{
namespace
{

struct Syncfs {
	explicit Syncfs(Session *of)
		: session(*of), request(*of),
		  writes(of->recovery.unsynced.writes())
	{
	}

	Session &session;
	Request request;
	const u64 writes; /* by the time that it was sent */
	u8 message[p9::size_of(p9::Tsyncfs{})]{};
	u8 reply[p9::size_of(p9::Rlerror{})]{};
};

void on_synced(void *context)
{
	const Box<Syncfs> sync(static_cast<Syncfs *>(context));

	sync->session.is_syncing = false;
	if (sync->request.reply<p9::Rsyncfs>().error() == Error::none)
		sync->session.recovery.unsynced.note_all_synced(sync->writes);
}

} // namespace

[[gnu::noinline]] void start_syncfs(Session &session)
{
	if (session.is_syncing)
		return;

	Box<Syncfs> sync = make_box<Syncfs>(&session).value();

	if (!sync ||
	    sync->request.compose(sync->message, p9::Tsyncfs{}) != Error::none)
		return;

	Request &request = sync->request;

	request.reply_room = sync->reply;
	request.origin = Origin::own;
	session.is_syncing = true;
	request.submit(on_synced, sync.leak());
}

} // namespace p9rdma
