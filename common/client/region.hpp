/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Memory that a server may read or write for one request, under a key that is
 * new each time. A request may have several.
 */
#pragma once

#include <rdmaxx/handle.hpp>
#include <rdmaxx/result.hpp>
#include <rdmaxx/verbs.h>

namespace rdmaxx::client
{

/* How one connection's device needs its regions to be treated. */
struct RegionRules {
	static RegionRules of(const rdmaxx_device_limits &device);

	/* What Region::chain_open() takes of the Send Queue. */
	u32 slots_to_open() const
	{
		return 1 + fences;
	}

	u32 max_pages = 0; /* 0 if it can have none */
	bool fences = false; /* each registration */
	bool invalidates_locally = false;
};

/* Each function needs the endpoint's mutex. They are in order of use. */
class Region : Immovable {
public:
	bool exists() const
	{
		return bool(region_);
	}

	/* May sleep. */
	Error create(rdmaxx_qp *qp, u32 max_pages);
	/* The caller keeps the pages until unmap(). */
	Error map(const rdmaxx_extent &extent, bool server_reads);

	bool is_mapped() const
	{
		return is_mapped_;
	}

	/* What to tell the server. */
	const rdmaxx_remote &remote() const
	{
		return remote_;
	}

	/* Once its request is queued. From then on the server may reach it. */
	void begin_opening()
	{
		access_ = Access::open;
	}

	/* For the chain that ends in the request's Send. */
	void chain_open(rdmaxx_chain &chain, const RegionRules &rules) const;

	/*
	 * For the reply, which may have closed it. That counts only if the
	 * registration has completed, and so cannot come after it.
	 */
	void note_reply(const rdmaxx_completion &reply)
	{
		if (reply.invalidated && reply.key == remote_.key)
			access_ = Access::closed;
	}

	/* True if it is still open. The caller must then queue a post_close(). */
	bool begin_closing()
	{
		if (access_ != Access::open)
			return false;
		access_ = Access::closing;
		return true;
	}

	/* It takes one slot, whose completion has @cookie. */
	bool post_close(rdmaxx_qp *qp, RegionRules &rules, void *cookie);
	/* For that completion. May sleep, and may leave it to be created again. */
	Error end_closing();

	bool is_closed() const
	{
		return access_ == Access::closed;
	}

	/* Once it is closed, or its queue pair is stopped. */
	void unmap()
	{
		if (take(is_mapped_))
			rdmaxx_region_unmap(region_.get());
	}

	/* Before the queue pair is destroyed. May sleep, and needs no mutex. */
	void destroy()
	{
		region_.reset();
	}

private:
	enum class Access : u8 { closed, open, closing, to_be_revoked };

	Handle<rdmaxx_region, rdmaxx_region_destroy> region_;
	rdmaxx_remote remote_{};
	Access access_ = Access::closed;
	bool is_mapped_ = false;
};

} // namespace rdmaxx::client
