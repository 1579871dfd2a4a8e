/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* All that ends with the link to the server. */
#pragma once

#include <common/client/endpoint.hpp>
#include <common/client/watchdog.hpp>
#include <rdmaxx/fixed_pool.hpp>

#include "conn_params.hpp"
#include "credits.hpp"
#include "sender.hpp"
#include "tags.hpp"

namespace p9rdma
{

/*
 * Each function needs the session's lock, unless it says otherwise. An Error means
 * that the connection must end, unless is_shortage(); the session sees to that.
 */
class Connection : Immovable {
public:
	Connection(p9rdma_mount *mount, rdmaxx_cm *cm, RunQueue *run_queue)
		: endpoint(cm), mount_(mount), run_queue_(*run_queue)
	{
	}

	~Connection();

	bool is_up() const
	{
		return endpoint.is_up();
	}

	const ConnParams &params() const
	{
		return params_;
	}

	u32 requests() const
	{
		return credits_.requests();
	}

	u32 most_requests() const
	{
		return credits_.most_requests();
	}

	/* connection.cpp, in order of use */

	/* Without the lock. */
	Error create_queues(const p9rdma_options &options);
	Error establish(const p9rdma_options &options,
			const rdmaxx_cm_event &event);
	/* Nothing more is posted, and the owners and heirs of buffers are woken. */
	void fail(Error cause);
	/* Has stop() tell the server that it need keep nothing for us. */
	void arrange_goodbye(bool can_be_heard)
	{
		says_goodbye_ = can_be_heard && params_.resumes;
	}

	/* Without the lock. The device touches none of our memory afterwards. */
	void stop();
	/* Lets go of the requests whose pages were open to the server. */
	void unmap();
	/* Without the lock. Gives the device back everything. */
	void release();

	/* send.cpp */

	/* Makes sure that any request that has a credit now has buffers and a Receive. */
	Error reserve();
	/* For one request, with a Receive. Null if there is no credit. */
	Result<RequestBuffers *> admit(Task &owner);
	/* Gives @buffers a memory region, unless it has one. */
	Error prepare_placement(RequestBuffers &buffers);
	/* Gives the request in @buffers its tag, and queues it. */
	Error send_request(RequestBuffers &buffers);
	/* Arranges a Tflush for it, if one is of any use. */
	void request_flush(RequestBuffers &buffers);
	bool has_flushes() const
	{
		return !flushes_.empty();
	}

	/* Sends those that there are credits for. */
	Error send_flushes();
	/* Each second while requests are out. */
	Error check_link();

	void note_idle()
	{
		watchdog_.note_alive();
	}

	/* completions.cpp */

	/* Handles all that have come. Sets @status if the device reports one. */
	Error poll(u32 &status);
	/* Each tick, after poll(). Counts a loss; the next poll() makes up for it. */
	rdmaxx_interrupt check_interrupt();
	/* Takes the next step that @buffers is ready for, which may be to free it. */
	Error advance(RequestBuffers &buffers);
	/* Whether a request that has lost its owner may still use @fid. */
	bool abandoned_request_names(u32 fid) const;
	bool abandoned_clunk_of(u32 fid) const;
	void find_depth(rdmaxx_depth &depth, u64 now_us) const;

	Endpoint endpoint;
	/* Of buffers. It lasts until they and the session are done with it. */
	u32 owners = 0;

private:
	void say_goodbye();
	Error reserve_buffers();
	Error reserve_receive();
	Error send_flush(RequestBuffers &buffers);
	void count_buffer();

	Error on_completion(const rdmaxx_completion &completion, u32 &status);
	Error on_receive(const rdmaxx_completion &completion);
	Error on_reply(RequestBuffers &buffers, ConstBytes message,
		       ConstBytes trailer, const rdmaxx_completion &completion);
	Error on_flushed(Exchange &exchange, const Header &header);
	Error on_done(const Work &work);
	Error on_send(const rdmaxx_completion &completion);
	void free_buffers(RequestBuffers &buffers);
	void wake_tasks();

	p9rdma_mount *const mount_;
	RunQueue &run_queue_;
	ConnParams params_;
	bool says_goodbye_ = false;

	rdmaxx_completion batch_[RDMAXX_POLL_BATCH]{};
	Credits credits_;
	Tags<RequestBuffers> tags_;
	Sender sender_;
	Watchdog watchdog_;
	List<RequestBuffers> flushes_; /* whose Tflush waits for a credit */

	/*
	 * One of each for every request that has been in flight at one time. They
	 * stay, unmapped, so that a task that is copying never holds up the device.
	 */
	FixedPool<RequestBuffers> buffers_;
	FixedPool<Receive> receives_;
	s64 buffer_bytes_ = 0; /* what they have added to memory_bytes */
};

/* It passes: a reply frees something, or the next tick tries again. */
constexpr bool is_shortage(Error error)
{
	return error == Error::no_memory || error == Error::dma_map;
}

} // namespace p9rdma
