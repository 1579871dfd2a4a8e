/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Completion queues, and the channels that wake their programs. */
#pragma once

#include "resource.hpp"

struct rpma_cq : rdmaxx::Immovable {
public:
	~rpma_cq()
	{
		close();
	}

	/* With no @shared channel, the queue gets one of its own. */
	int open(const rpma_peer &peer, uint32_t size,
		 ibv_comp_channel *shared);
	int close();

	/* Takes one event from @channel, and asks its queue for the next. */
	static int wait(ibv_comp_channel *channel, rpma_cq *&woken);

	/* NULL unless it is open. */
	ibv_cq *verbs() const
	{
		return cq_.get();
	}

	/* The queue as the API gives it: NULL unless it is open. */
	rpma_cq *if_open() const
	{
		return cq_ ? const_cast<rpma_cq *>(this) : nullptr;
	}

	/* NULL if it shares one. */
	ibv_comp_channel *own_channel() const
	{
		return own_channel_.get();
	}

	int fd() const
	{
		return cq_->channel->fd;
	}

private:
	rpma::Owned<ibv_comp_channel> own_channel_;
	rpma::Owned<ibv_cq> cq_;
	/*
	 * Acknowledging takes a mutex, and only ibv_destroy_cq() cares, so it
	 * is left until then. The count wraps as the kernel's does.
	 */
	std::atomic<uint32_t> events_ = 0;
};

namespace rpma
{

int open_channel(const rpma_peer &peer, Owned<ibv_comp_channel> &channel);

} // namespace rpma
