// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Registering memory. */
#include "region.hpp"

#include "peer.hpp"

using namespace rpma;

/* The kernel's values, which libibverbs names only from version 45. */
constexpr unsigned access_flush_global = 1U << 8;
constexpr unsigned access_flush_persistent = 1U << 9;

static unsigned access_for(const rpma_peer &peer, int usage)
{
	const unsigned native = peer.device.native_flush ? ~0U : 0;
	const unsigned sink = peer.is_iwarp() ? IBV_ACCESS_REMOTE_WRITE : 0;
	const struct {
		int usage;
		unsigned access;
	} grants[] = {
		{ RPMA_MR_USAGE_READ_SRC, IBV_ACCESS_REMOTE_READ },
		/* iWARP delivers a Read's data as if it were a Write. */
		{ RPMA_MR_USAGE_READ_DST, IBV_ACCESS_LOCAL_WRITE | sink },
		/* Needless, but programs have been able to rely on it. */
		{ RPMA_MR_USAGE_WRITE_SRC, IBV_ACCESS_LOCAL_WRITE },
		{ RPMA_MR_USAGE_WRITE_DST,
		  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE },
		{ RPMA_MR_USAGE_RECV, IBV_ACCESS_LOCAL_WRITE },
		/* The other side may flush with a Read, or natively. */
		{ flush_usages, IBV_ACCESS_REMOTE_READ },
		{ RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY,
		  access_flush_global & native },
		{ RPMA_MR_USAGE_FLUSH_TYPE_PERSISTENT,
		  access_flush_persistent & native },
	};
	unsigned access = 0;

	for (const auto &grant : grants)
		if (usage & grant.usage)
			access |= grant.access;
	return access;
}

int Extent::refuse(size_t offset, size_t len) const
{
	if (rdmaxx::fits(offset, len, size))
		return FAIL(INVAL,
			    "%zu bytes: an operation must be under 4 GiB", len);
	return FAIL(INVAL,
		    "%zu bytes at offset %zu are outside a region of %zu bytes",
		    len, offset, size);
}

int rpma_mr_local::open(const rpma_peer &peer, void *memory, size_t length)
{
	unsigned access = access_for(peer, usage);
	const auto attempt = [&] {
		mr.reset(ibv_reg_mr(peer.pd.get(), memory, length, access));
	};

	attempt();
	/* rxe allows this for persistent memory only. A Read flushes any. */
	if (!mr && errno == EINVAL && (access & access_flush_persistent)) {
		access &= ~access_flush_persistent;
		attempt();
	}
	/* The pages of a file on a DAX file system cannot be pinned. */
	if (!mr && errno == EOPNOTSUPP && peer.device.on_demand_paging) {
		access |= IBV_ACCESS_ON_DEMAND;
		attempt();
	}
	if (!mr)
		return FAIL(PROVIDER, "ibv_reg_mr() of %zu bytes: %m%s", length,
			    errno == EOPNOTSUPP ?
				    "; a DAX file needs on-demand paging" :
				    MemlockHint().text);

	address = reinterpret_cast<uintptr_t>(memory);
	size = length;
	key = mr->lkey;
	return 0;
}

int rpma_mr_reg(rpma_peer *peer, void *ptr, size_t size, int usage,
		rpma_mr_local **mr_ptr)
{
	if (!peer || !ptr || !size || usage <= 0 || usage > UINT8_MAX ||
	    !mr_ptr)
		return RPMA_E_INVAL;

	auto region = make<rpma_mr_local>();

	if (!region)
		return RPMA_E_NOMEM;
	region->usage = usage;
	PASS_ON(region->open(*peer, ptr, size));
	*mr_ptr = region.leak();
	return 0;
}

int rpma_mr_dereg(rpma_mr_local **mr_ptr)
{
	return dispose(mr_ptr, OnFailure::keep);
}

int rpma_mr_get_ptr(const rpma_mr_local *mr, void **ptr)
{
	return get(mr, &rpma_mr_local::pointer, ptr);
}

int rpma_mr_get_size(const rpma_mr_local *mr, size_t *size)
{
	return get<Extent>(mr, &Extent::size, size);
}

int rpma_mr_advise(rpma_mr_local *mr, size_t offset, size_t len, int advice,
		   uint32_t flags)
{
	if (!mr)
		return RPMA_E_INVAL;
	if (!mr->holds(offset, len))
		return mr->refuse(offset, len);

	ibv_sge segment = mr->segment(offset, len);

	if (!failed(ibv_advise_mr(mr->mr->pd,
				  static_cast<ibv_advise_mr_advice>(advice),
				  flags, &segment, 1)))
		return 0;
	LOG(ERROR, "ibv_advise_mr(): %m");
	if (errno == EOPNOTSUPP)
		return RPMA_E_NOSUPP;
	return errno == EINVAL || errno == EFAULT ? RPMA_E_INVAL :
						    RPMA_E_PROVIDER;
}
