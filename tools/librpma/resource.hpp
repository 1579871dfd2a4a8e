/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Ownership of what libibverbs and librdmacm hand out. */
#pragma once

#include <initializer_list>
#include <rdma/rdma_cma.h>

#include "object.hpp"

namespace rpma
{

/* Each logs its failure, and returns 0 or RPMA_E_PROVIDER. */
int release(ibv_pd *pd);
int release(ibv_mr *mr);
int release(ibv_cq *cq);
int release(ibv_srq *srq);
int release(ibv_comp_channel *channel);
int release(rdma_cm_id *id);
int release(rdma_cm_event *event);

template <typename T> void drop(T *resource)
{
	release(resource);
}

template <typename T> using Owned = rdmaxx::Handle<T, drop<T>>;

/* Empties @owner, as its destructor would, but tells how that went. */
template <typename T> int give_up(Owned<T> &owner)
{
	return owner ? release(owner.leak()) : 0;
}

/* Empties @owner only on success, so that the program can try again. */
template <typename T> int try_release(Owned<T> &owner)
{
	if (owner)
		PASS_ON(release(owner.get()));
	static_cast<void>(owner.leak());
	return 0;
}

/* For steps that must all run. Braces evaluate them in order. */
inline int first_failure(std::initializer_list<int> codes)
{
	for (const int code : codes)
		if (code)
			return code;
	return 0;
}

/* For a verb that returns its errno. Some providers negate it. */
inline bool failed(int error)
{
	if (error)
		errno = abs(error);
	return error;
}

/* Text for the end of a message, if errno may be due to RLIMIT_MEMLOCK. */
struct MemlockHint {
	MemlockHint();

	char text[64] = "";
};

} // namespace rpma
