/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Packs pages into as few RDMA Reads or Writes as the device allows. */
#pragma once

#include "memory/pools.hpp"
#include "protocol/conn_params.hpp"
#include "protocol/header.hpp"

namespace svcrdma
{

/* Every function may sleep, if so allowed. After an error, drop the builder and its output. */
class RdmaBuilder {
public:
	enum Direction { write, read };

	/*
	 * The caller keeps the pages in the slots @kept until the work is done.
	 * The work holds any others.
	 */
	RdmaBuilder(Pools &pools, const ConnParams &params, Direction direction,
		    Works &out, Span<page *> kept, Wait wait)
		: pools_(pools), params_(params), out_(out), kept_(kept),
		  is_read_(direction == read), wait_(wait)
	{
	}

	/* The bytes added from now on pair with those of @segment. */
	Error aim(const Segment &segment);
	Error add_pages(Span<page *> pages, u32 offset, u32 length);
	Error add_memory(ConstBytes bytes);
	/* Finishes the work request in hand, if any. */
	Error flush();

	/* The newest work request in the output, or null. */
	Work *last() const
	{
		return last_;
	}

	u32 count() const
	{
		return count_;
	}

private:
	u32 region_part(u32 skip, u32 length) const;

	Pools &pools_;
	const ConnParams &params_;
	Works &out_;
	const Span<page *> kept_;
	const bool is_read_;
	const Wait wait_;
	rdmaxx_remote remote_{};
	Box<Work> work_;
	u32 length_ = 0;
	u32 count_ = 0;
	Work *last_ = nullptr;
};

} // namespace svcrdma
