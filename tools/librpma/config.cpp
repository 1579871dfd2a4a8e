// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "config.hpp"

#include "object.hpp"

using namespace rpma;

template <typename Config> static int create(Config **cfg_ptr)
{
	return cfg_ptr ? hand_over(make<Config>(), cfg_ptr) : RPMA_E_INVAL;
}

template <typename Config, typename T>
static int set(Config *cfg, std::atomic<T> Config::*setting, T value)
{
	if (!cfg)
		return RPMA_E_INVAL;
	cfg->*setting = value;
	return 0;
}

int rpma_peer_cfg_new(rpma_peer_cfg **cfg_ptr)
{
	return create(cfg_ptr);
}

int rpma_peer_cfg_delete(rpma_peer_cfg **cfg_ptr)
{
	return dispose(cfg_ptr);
}

int rpma_peer_cfg_set_direct_write_to_pmem(rpma_peer_cfg *cfg, bool supported)
{
	return set(cfg, &rpma_peer_cfg::direct_write_to_pmem, supported);
}

int rpma_peer_cfg_get_direct_write_to_pmem(const rpma_peer_cfg *cfg,
					   bool *supported)
{
	return get(cfg, &rpma_peer_cfg::direct_write_to_pmem, supported);
}

int rpma_conn_cfg_new(rpma_conn_cfg **cfg_ptr)
{
	return create(cfg_ptr);
}

int rpma_conn_cfg_delete(rpma_conn_cfg **cfg_ptr)
{
	return dispose(cfg_ptr);
}

int rpma_conn_cfg_set_timeout(rpma_conn_cfg *cfg, int timeout_ms)
{
	if (timeout_ms < 0)
		return RPMA_E_INVAL;
	return set(cfg, &rpma_conn_cfg::timeout_ms, timeout_ms);
}

int rpma_conn_cfg_get_timeout(const rpma_conn_cfg *cfg, int *timeout_ms)
{
	return get(cfg, &rpma_conn_cfg::timeout_ms, timeout_ms);
}

int rpma_conn_cfg_set_sq_size(rpma_conn_cfg *cfg, uint32_t size)
{
	return set(cfg, &rpma_conn_cfg::sq_size, size);
}

int rpma_conn_cfg_get_sq_size(const rpma_conn_cfg *cfg, uint32_t *size)
{
	return get(cfg, &rpma_conn_cfg::sq_size, size);
}

int rpma_conn_cfg_set_rq_size(rpma_conn_cfg *cfg, uint32_t size)
{
	return set(cfg, &rpma_conn_cfg::rq_size, size);
}

int rpma_conn_cfg_get_rq_size(const rpma_conn_cfg *cfg, uint32_t *size)
{
	return get(cfg, &rpma_conn_cfg::rq_size, size);
}

int rpma_conn_cfg_set_cq_size(rpma_conn_cfg *cfg, uint32_t size)
{
	return set(cfg, &rpma_conn_cfg::cq_size, size);
}

int rpma_conn_cfg_get_cq_size(const rpma_conn_cfg *cfg, uint32_t *size)
{
	return get(cfg, &rpma_conn_cfg::cq_size, size);
}

int rpma_conn_cfg_set_rcq_size(rpma_conn_cfg *cfg, uint32_t size)
{
	return set(cfg, &rpma_conn_cfg::rcq_size, size);
}

int rpma_conn_cfg_get_rcq_size(const rpma_conn_cfg *cfg, uint32_t *size)
{
	return get(cfg, &rpma_conn_cfg::rcq_size, size);
}

int rpma_conn_cfg_set_compl_channel(rpma_conn_cfg *cfg, bool shared)
{
	return set(cfg, &rpma_conn_cfg::shared_channel, shared);
}

int rpma_conn_cfg_get_compl_channel(const rpma_conn_cfg *cfg, bool *shared)
{
	return get(cfg, &rpma_conn_cfg::shared_channel, shared);
}

int rpma_conn_cfg_set_srq(rpma_conn_cfg *cfg, rpma_srq *srq)
{
	if (!srq)
		return RPMA_E_INVAL;
	return set(cfg, &rpma_conn_cfg::srq, srq);
}

int rpma_conn_cfg_get_srq(const rpma_conn_cfg *cfg, rpma_srq **srq_ptr)
{
	return get(cfg, &rpma_conn_cfg::srq, srq_ptr);
}

int rpma_srq_cfg_new(rpma_srq_cfg **cfg_ptr)
{
	return create(cfg_ptr);
}

int rpma_srq_cfg_delete(rpma_srq_cfg **cfg_ptr)
{
	return dispose(cfg_ptr);
}

int rpma_srq_cfg_set_rq_size(rpma_srq_cfg *cfg, uint32_t size)
{
	return set(cfg, &rpma_srq_cfg::rq_size, size);
}

int rpma_srq_cfg_get_rq_size(const rpma_srq_cfg *cfg, uint32_t *size)
{
	return get(cfg, &rpma_srq_cfg::rq_size, size);
}

int rpma_srq_cfg_set_rcq_size(rpma_srq_cfg *cfg, uint32_t size)
{
	return set(cfg, &rpma_srq_cfg::rcq_size, size);
}

int rpma_srq_cfg_get_rcq_size(const rpma_srq_cfg *cfg, uint32_t *size)
{
	return get(cfg, &rpma_srq_cfg::rcq_size, size);
}
