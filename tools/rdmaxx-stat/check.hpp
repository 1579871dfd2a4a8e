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

bool has_systemd(const Files &files);
bool is_enabled(const Files &files, const String &service);

/* check_nfs.cpp and check_9p.cpp. A machine is judged in the roles that it plays. */
bool serves_nfs(const Files &files);
void check_nfs_server(const Files &files, bool must_run, Findings &findings);
bool mounts_9p(const Files &files);
void check_9p_client(const Files &files, Findings &findings);
/* Returns whether it is one. */
bool check_9p_server(const Files &files, bool must_run, Findings &findings);

/* check_transport.cpp */

/* Not a name that a package uses: a file in /etc would hide the package's. */
constexpr char local_conf[] = "/etc/modprobe.d/rdmaxx-local.conf";

Strings conf_files(const Files &files, const String &directory);
String read_or_note(const Files &files, const String &path, Findings &findings);

/* A transport of ours, and the kernel's own that it replaces. */
struct ModulePair {
	const ModuleType &ours;
	const char *in_tree;
	const char *name; /* that they compete for, in words */
	const char *option; /* of a mount that keeps @in_tree loaded */
	int number_base; /* of our parameters, as strtoull() takes it */
};

class Transport {
public:
	Transport(const Files &files, const ModulePair &pair);

	bool is_loaded() const;
	bool is_installed() const;
	void check_installed(Findings &findings);
	/*
	 * That, and which module has the name. A fix that swaps the modules runs
	 * @stop before that, and @start after.
	 */
	void check(const Strings &stop, const Strings &start,
		   Findings &findings);

private:
	bool check_options(Findings &findings);
	Strings prefer_ours() const;
	Strings swap_modules(const Strings &stop, const Strings &start) const;

	const Files &files_;
	const ModulePair &pair_;
	const String ours_, kernel_;
	const Installation installation_;
	bool can_load_ = false;
	bool stands_aside_ = false; /* it is set to take another name */
};

} // namespace rdmaxx_stat
