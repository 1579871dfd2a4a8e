/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The diod processes. Each mount has its own, on a socket pair: so no client
 * can use up another's threads, or crash its server.
 */
#pragma once

#include <poll.h>

#include <map>

#include "options.hpp"
#include "system.hpp"

namespace p9rdmad
{

class Diods {
public:
	explicit Diods(const Options &options);
	/* Kills them all. */
	~Diods();

	/* A socket to one that nobody has used. */
	Fd take();
	/* Starts the next one ahead of its mount, if need be. */
	void stock_up();

	void watch(std::vector<pollfd> &fds) const;
	void on_ready(const pollfd &fd);
	/* Ignores a process that is not one of them. */
	void on_exit(pid_t pid, int status);

private:
	void start();
	[[noreturn]] void become_diod(const Fd &socket, pid_t parent) const;
	void copy_log();

	const Options &options_;
	Fd program_;
	Fd log_in_, log_out_;
	std::map<pid_t, Fd> running_; /* each with its end of the socket */
	Fd spare_;
	pid_t spare_pid_ = 0;
};

std::string describe_exit(int status);

} // namespace p9rdmad
