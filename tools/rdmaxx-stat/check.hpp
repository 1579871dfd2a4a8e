/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* --check: whether a machine is ready. It only reads. */
#pragma once

#include "files.hpp"
#include "options.hpp"

namespace rdmaxx_stat
{

/* Only a problem makes a machine not ready. */
enum class Status { ok, note, warning, problem };

struct Finding {
	const char *status_name() const;
	/* The fix, as one line. */
	String command() const;

	Status status;
	const char *topic;
	String text;
	Strings fix; /* commands for root, each to run if the last succeeded */
};

struct Findings {
	void add(Status status, const char *topic, const String &text,
		 const Strings &fix = {});
	bool ready() const;
	String as_text() const;
	String as_json() const;

	std::vector<Finding> all;
};

Findings check_machine(const Files &files, const Options &options);

/* transports.cpp. With @demanded, the machine is meant to serve NFS now. */
void check_svcrdma(const Files &files, bool demanded, Findings &findings);
void check_p9rdma(const Files &files, Findings &findings);

} // namespace rdmaxx_stat
