/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Tells a dead link from a slow server. The server's device answers a probe
 * however slow its software is, so only a dead link fails one.
 */
#pragma once

#include <rdmaxx/cm.h>
#include <rdmaxx/result.hpp>

namespace rdmaxx::client
{

/* Whether the server of a connection on iWARP answers RDMA Reads. */
bool grants_reads(rdmaxx_driver driver, const rdmaxx_cm_event &established);

class Watchdog {
public:
	enum Probe : u8 { none, write, read };

	struct Link {
		bool is_iwarp;
		bool may_read; /* on iWARP */
		/* If not, a probe may wait behind a Send for any time. */
		bool server_has_receives;
	};

	void start(const Link &link);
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

} // namespace rdmaxx::client
