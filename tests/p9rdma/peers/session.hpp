/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The faulty server's side of one mount: a diod, and a script's faults. */
#pragma once

#include <deque>
#include <map>
#include <set>

#include "link.hpp"

class Session {
public:
	Session(rdma_cm_id *id, const char *directory, bool extended);
	~Session();

	int link_fd() const
	{
		return link_.fd();
	}

	int backend_fd() const
	{
		return backend_;
	}

	void on_requests();
	void on_backend();
	void obey(const std::string &verb, const std::string &what,
		  const std::string &how);

private:
	void audit(const Message &request);
	void dispatch(const Message &request);
	void forward(const Message &request);
	void answer(const Message &request, Message reply);
	void spoil(const std::string &how, const Message &request,
		   Message &reply);

	Link link_;
	const bool extended_;
	int backend_ = -1;
	pid_t diod_ = 0;
	std::map<int, Message> pending_; /* by tag */
	std::set<uint32_t> fids_; /* that the client may not use anew */
	std::set<std::string> holding_;
	std::deque<Message> held_;
	std::map<std::string, std::string> spoilers_;
	Message last_placed_;
	bool invalidates_ = true;
};
