/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One mount, from its acceptance to its end, in whichever threads are free. */
#pragma once

#include <tools/p9rdmad/session/session_table.hpp>

#include "queue_pair.hpp"
#include "threads.hpp"

namespace p9rdmad
{

/* What a client's request to connect said. */
struct ConnectRequest {
	Address peer;
	bool extended;
	u8 reads_it_answers;
	u8 reads_it_issues;
	std::optional<ResumeOffer> offer; /* if it would resume */
};

/* Gives the reason only to a client that can understand it. */
void reject(rdma_cm_id *id, const ConnectRequest &request,
	    PrivateData::Refusal reason);

/* What all connections have in common. */
struct Serving {
	SessionContext &context;
	SessionTable *sessions; /* null if no mount can resume */
	u32 legacy_msize;
	Limit bounce_bytes;
	Limit jobs{ 4, 1024 }; /* those that are running */
};

class Connection {
public:
	enum Order : u8 {
		set_up = 1 << 0,
		rest = 1 << 1, /* give back memory, or probe the client */
		stop = 1 << 2, /* fail new requests, and end after the others */
		abort = 1 << 3, /* then fail those too */
		end = 1 << 4,
		watch = 1 << 5, /* poll, in case an interrupt was lost */
		wake = 1 << 6, /* the mount has events */
	};

	/* It does nothing until it is ordered to set up. @session is null unless it resumes. */
	Connection(CmId id, const ConnectRequest &request, Serving &serving,
		   Threads &threads, u32 key, std::shared_ptr<Session> session);

	/* The handler of its key. For any number of threads at once. */
	void run(bool readable);

	/* These are for any thread, and do not wait. */
	void order(Order order);
	void on_cm_event(rdma_cm_event_type type);
	static constexpr std::chrono::seconds tick_interval{ 5 };
	void tick();

	bool is_closed() const
	{
		return closed_;
	}

	/* It has let go of its files too. */
	bool is_finished() const
	{
		return finished_;
	}

	bool resumes() const
	{
		return resumes_;
	}

	const std::string &device_path() const
	{
		return device_path_;
	}

	const Counts &counts() const
	{
		return stats_.counts;
	}

	/* For rdmaxx-stat. Empty once it has finished. */
	std::string describe() const;

private:
	template <typename Step> void advance(Step step);
	void accept();
	bool obey(u8 orders);
	bool watch_interrupts();
	bool settle();
	void close();
	Job *take_job();
	int serve(Job &job);

	CmId id_;
	const u64 number_;
	const std::string device_name_, device_path_;
	const ConnectRequest request_;
	Serving &serving_;
	Threads &threads_;
	const u32 key_;
	const bool resumes_;
	const std::shared_ptr<const DelegationCounts> delegation_counts_;
	std::atomic<u8> orders_ = 0;
	std::atomic<const char *> cm_failure_ = nullptr;
	std::atomic<u32> quiet_ticks_ = 0;
	std::atomic<bool> closed_ = false, finished_ = false;

	std::mutex mutex_;
	MountLimit jobs_;
	u32 running_ = 0;
	bool accepted_ = false, heard_ = false, stopping_ = false;
	bool mount_has_ended_ = false,
	     has_said_goodbye_ = false; /* even if it resumes */
	bool called_help_ = false, finishing_ = false;
	Stats stats_;
	std::optional<QueuePair> queues_;
	std::optional<Dispatcher> dispatcher_;
	std::shared_ptr<Session> session_;
};

} // namespace p9rdmad
