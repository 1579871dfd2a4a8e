/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A receive queue that several connections draw on. */
#pragma once

#include "cq.hpp"

struct rpma_srq {
	rpma_cq rcq{};
	rpma::Owned<ibv_srq> queue{};

	int close()
	{
		return rpma::first_failure(
			{ rpma::give_up(queue), rcq.close() });
	}

	rpma_cq *receive_cq() const
	{
		return rcq.if_open();
	}
};
