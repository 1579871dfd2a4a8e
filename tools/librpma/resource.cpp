// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "resource.hpp"

#include <cstdio>
#include <sys/resource.h>

namespace rpma
{

static int verb_result(const char *verb, int error)
{
	return failed(error) ? FAIL(PROVIDER, "%s(): %m", verb) : 0;
}

int release(ibv_pd *pd)
{
	if (!failed(ibv_dealloc_pd(pd)))
		return 0;
	return FAIL(PROVIDER, "ibv_dealloc_pd(): %m%s",
		    errno == EBUSY ? "; a region or shared queue remains" : "");
}

int release(ibv_mr *mr)
{
	return verb_result("ibv_dereg_mr", ibv_dereg_mr(mr));
}

int release(ibv_cq *cq)
{
	return verb_result("ibv_destroy_cq", ibv_destroy_cq(cq));
}

int release(ibv_srq *srq)
{
	return verb_result("ibv_destroy_srq", ibv_destroy_srq(srq));
}

int release(ibv_comp_channel *channel)
{
	return verb_result("ibv_destroy_comp_channel",
			   ibv_destroy_comp_channel(channel));
}

int release(rdma_cm_id *id)
{
	return verb_result("rdma_destroy_id", rdma_destroy_id(id) ? errno : 0);
}

int release(rdma_cm_event *event)
{
	return verb_result("rdma_ack_cm_event",
			   rdma_ack_cm_event(event) ? errno : 0);
}

MemlockHint::MemlockHint()
{
	rlimit limit;

	/* The kernel says EPERM when the limit is 0. */
	if ((errno == ENOMEM || errno == EPERM) &&
	    !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY)
		snprintf(text, sizeof(text),
			 "; RLIMIT_MEMLOCK (ulimit -l) is %llu KiB",
			 static_cast<unsigned long long>(limit.rlim_cur >> 10));
}

} // namespace rpma
