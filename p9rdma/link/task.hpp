/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Work that goes on whenever it is woken, and has no thread of its own. Each
 * function needs the session's lock.
 */
#pragma once

#include <p9rdma/boundary.h>
#include <rdmaxx/list.hpp>

namespace p9rdma
{

using namespace rdmaxx;

class Lock;

struct Task : Immovable {
	Task *next = nullptr;
	/* Does all that it now can. It may drop the lock, and free the task. */
	void (*run)(Task &task, Lock &lock) = nullptr;
	p9rdma_caller *caller = nullptr; /* if set, nobody else runs it */
	bool is_woken = false;
	bool is_running = false; /* it will see is_woken before it stops */
};

/* The tasks with no caller. Whoever has the lock runs them before letting go. */
class RunQueue {
public:
	bool empty() const
	{
		return tasks_.empty();
	}

	void wake(Task &task)
	{
		const bool will_run = task.is_woken || task.is_running;

		task.is_woken = true;
		if (will_run)
			return;
		if (task.caller) [[likely]]
			p9rdma_wake(task.caller);
		else
			tasks_.push_back(&task);
	}

	[[gnu::noinline]] void run(Lock &lock)
	{
		while (Task *task = tasks_.pop_front()) {
			task->is_woken = false;
			task->run(*task, lock);
		}
	}

private:
	List<Task> tasks_;
};

} // namespace p9rdma
