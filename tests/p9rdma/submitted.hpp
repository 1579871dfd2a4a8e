/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A request that is submitted to a FakeMount's session, with no caller. */
#pragma once

#include <p9rdma/session/request.hpp>

#include "fake_mount.hpp"

struct Submitted {
	Submitted(FakeMount &mount, Message bytes, Buffer *buffer = nullptr)
		: mount(mount),
		  message(std::move(bytes)), data{ buffer,
						   message.type() == Twrite },
		  request(*mount.trans)
	{
		request.message = { message.data(), message.size() };
		request.summary =
			p9rdma::p9::summarize(request.message).value();
		request.reply_room = reply;
		request.data = buffer ? &data : nullptr;
	}

	void submit()
	{
		const p9rdma::Lock lock(*mount.trans);

		submit_locked();
	}

	void submit_locked()
	{
		request.submit(
			[](void *context) {
				auto &self = *static_cast<Submitted *>(context);

				REQUIRE(self.mount.locked && !self.is_done);
				self.is_done = true;
				self.then();
			},
			this);
	}

	void cancel()
	{
		const p9rdma::Lock lock(*mount.trans);

		request.cancel();
	}

	FakeMount &mount;
	const Message message;
	p9rdma_data data;
	u8 reply[256]{};
	p9rdma::Request request;
	std::function<void()> then = [] {};
	bool is_done = false;
};
