/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Who may send, and how many Receives that takes. */
#pragma once

#include <rdmaxx/arithmetic.hpp>

namespace p9rdma
{

class Credits {
public:
	/* Credits that requests leave alone, so that a Tflush can follow. */
	static constexpr u32 flush_reserve = 2;
	static constexpr u32 min_credits = flush_reserve + 1;

	/*
	 * A Send is known to have left its queue only by its reply, which needs
	 * a Receive. So one count, @window, bounds both queues.
	 * @credits is how many messages the server has room for.
	 */
	void open(u32 window, u32 credits)
	{
		window_ = window;
		credits_ = credits;
	}

	bool admits_request() const
	{
		return requests_ < window_ &&
		       requests_ + flushes_ + flush_reserve < credits_;
	}

	bool admits_flush() const
	{
		return requests_ + flushes_ < credits_;
	}

	/* Whether a Receive must be posted before a message is admitted. */
	bool needs_receive() const
	{
		return !excess_rc_;
	}

	void receive_posted()
	{
		excess_rc_++;
	}

	void enter_request()
	{
		requests_++;
		excess_rc_--;
	}

	/* Without a reply, its Receive stays posted for the next message. */
	void leave_request(bool replied)
	{
		requests_--;
		excess_rc_ += !replied;
	}

	void enter_flush()
	{
		flushes_++;
		excess_rc_--;
	}

	void leave_flush()
	{
		flushes_--;
	}

	u32 most_requests() const
	{
		return rdmaxx::min(window_, credits_ - flush_reserve);
	}

	u32 requests() const
	{
		return requests_;
	}

	u32 excess_rc() const
	{
		return excess_rc_;
	}

private:
	u32 window_ = 0;
	u32 credits_ = 0;
	u32 requests_ = 0;
	u32 flushes_ = 0;
	u32 excess_rc_ = 0; /* posted Receives that no message has a claim on */
};

} // namespace p9rdma
