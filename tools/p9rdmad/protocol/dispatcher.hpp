/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * One mount's version, tags and flushes. Turns Receives into jobs, and finished
 * jobs into replies. It never waits, and is for one thread at a time.
 */
#pragma once

#include "bounce_buffers.hpp"
#include "channel.hpp"
#include "job.hpp"
#include "stats.hpp"

namespace p9rdmad
{

class Dispatcher {
public:
	/* Posts the first Receives. Throws if there is no memory. */
	Dispatcher(Fabric &fabric, Stats &stats, bool extended);
	/* For a mount that resumes. @msize is what it has agreed, or 0. */
	void allow_resuming(u32 msize, bool folds = false);

	/* The client has said that it will not be back. */
	bool has_said_goodbye() const
	{
		return has_said_goodbye_;
	}

	/* Completions. These throw Violation for the client's faults. */
	void on_received(u16 index, u32 length);
	void on_sent(u16 index);
	void on_moved(u16 index);
	/* If not, those of the Send Queue can wait until something else comes. */
	bool awaits_send_queue() const;

	bool has_job() const
	{
		return !ready_.empty();
	}

	/* The caller's to work on, beside any other calls, until on_done(). */
	Job &take_job();
	void on_done(Job &job, u32 error);
	/* Whether a job that was taken has been flushed since the last time. */
	bool take_interruption();
	/* Makes the parked jobs ready, and the next to be parked if there is none. */
	void wake();

	/* From now on requests fail. 9pnet_rdma would hang on a bare close. */
	void stop();
	/* After stop(): fails even the requests whose jobs are not done. */
	void abort();
	bool is_idle() const;

	void trim()
	{
		bounce_buffers_.trim();
	}

private:
	struct Call : Job {
		enum State : u8 {
			unused,
			lacks_buffer,
			fetching,
			ready,
			running,
			asleep, /* its job is parked */
			flushing, /* a Tflush, until the call that it awaits ends */
			failed, /* still running, though answered by abort() */
		};

		State state = unused;
		u16 tag = 0;
		bool answered_early = false; /* so it sends the Rflush */
		Call *awaits = nullptr;
		BounceBuffer bounce;
	};

	/* dispatcher.cpp */
	u16 number(const Call &call) const;
	Call *active_call(u16 tag);
	void start(Call &call);
	void start_version(Call &call);
	void start_flush(Call &flush);
	void make_ready(Call &call);
	void park(Call &call);
	void withdraw(Call &call);
	void send(Call &call, u8 type, u32 length, u32 omitted = 0);
	void fail(Call &call, u32 error);
	void end_flushes_of(const Call &call);

	/* transfer.cpp */
	void start_transfer(Call &call);
	void assign_bounce_buffers();
	void release_bounce_buffer(Call &call);
	void finish_transfer(Call &call);

	Fabric &fabric_;
	Stats &stats_;
	const bool extended_;
	bool resumes_ = false;
	bool folds_ = false;
	bool has_said_goodbye_ = false;
	bool stopped_ = false;
	bool interrupted_ = false;
	bool woken_ = false; /* while no job was parked */
	u32 msize_ = 0; /* 0 until it is agreed */
	u32 fetches_ = 0;
	u32 replies_ = 0;
	u32 timed_replies_ = 0; /* that are on their way */
	BounceBuffers bounce_buffers_;
	Channel channel_;
	std::vector<Call *> active_;
	std::deque<Call *> lacking_;
	std::deque<Call *> ready_;
	std::vector<Call *> parked_;
	Call calls_[Fabric::calls];
};

} // namespace p9rdmad
