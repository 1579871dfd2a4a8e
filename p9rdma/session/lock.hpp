/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A session's lock, and what its holder does for the others. */
#pragma once

#include "session.hpp"

namespace p9rdma
{

class [[nodiscard]] Lock : Immovable {
public:
	/* Only a @caller can sleep. */
	explicit Lock(Session &session, p9rdma_caller *caller = nullptr)
		: session_(session), caller_(caller)
	{
		rdmaxx_mutex_lock(session_.req_lock);
	}

	~Lock()
	{
		if (!session_.run_queue.empty()) [[unlikely]]
			session_.run_queue.run(*this);
		release();
	}

	/* For @work that may wait for memory, or for a page fault. */
	template <typename Work> Error without(Work work)
	{
		release();

		const Error error = work();

		rdmaxx_mutex_lock(session_.req_lock);
		return error;
	}

	/* Before a post, so that a quick completion need not wake a worker. */
	void expect_completion()
	{
		if (!caller_ || is_poller_)
			return;
		p9rdma_add_poller(caller_);
		is_poller_ = true;
	}

	/* As p9rdma_sleep(), unless there are tasks to run instead. */
	void sleep(u32 timeout_ms)
	{
		if (!session_.run_queue.empty()) [[unlikely]]
			return session_.run_queue.run(*this);
		expect_completion();
		p9rdma_sleep(caller_, timeout_ms);
	}

private:
	void release()
	{
		if (take(is_poller_))
			p9rdma_remove_poller(caller_);
		rdmaxx_mutex_unlock(session_.req_lock);
	}

	Session &session_;
	p9rdma_caller *const caller_;
	bool is_poller_ = false;
};

} // namespace p9rdma
