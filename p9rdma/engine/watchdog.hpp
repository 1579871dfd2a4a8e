/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Tells a dead link from a slow server. The server's device answers a probe
 * however slow its software is, so only a dead link fails one.
 */
#pragma once

#include "conn_params.hpp"

namespace p9rdma
{

class Watchdog {
public:
	enum Probe : u8 { none, write, read };

	void start(const ConnParams &params);
	/* Each second while requests are out. The probe to send now. */
	Result<Probe> tick();

	void note_alive()
	{
		silent_ticks_ = 0;
	}

	void note_reply()
	{
		note_alive();
		probe_early_ = false;
	}

	/* iWARP completes a Write as soon as TCP has it. */
	void note_probe_completed(bool was_read)
	{
		if (was_read || !may_read_)
			note_alive();
		probing_ = false;
	}

private:
	u32 silent_ticks_ = 0;
	bool probing_ = false;
	bool probe_early_ = false;
	bool may_read_ = false;
	bool timed_ = false; /* the device will not give up by itself */
};

} // namespace p9rdma
