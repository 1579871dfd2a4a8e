/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Admits clients, and keeps their connections. For the process's first thread. */
#pragma once

#include <map>
#include <set>

#include "connection.hpp"

namespace p9rdmad
{

bool has_device();

/* It is never destroyed, as other threads use it until the process ends. */
class Listener {
public:
	Listener(Serving &serving, u32 max_mounts);

	/* With no addresses, on every one. Throws. */
	void listen(const std::vector<Address> &addresses, u16 port);

	/* Readable when on_event() has something to do. */
	int fd() const
	{
		return channel_->fd;
	}

	void on_event();
	/* For any thread. The totals, and then each connection. */
	std::string describe();
	/* About once a second. False if the process must end, to free a device. */
	bool review();
	/*
	 * Disconnects the clients, and first fails the requests of those that cannot
	 * resume. Takes two seconds at most, and five more for the others' jobs.
	 */
	void stop();

private:
	using Clock = std::chrono::steady_clock;

	struct Port {
		Address address;
		CmId id; /* null while its device is gone or changing */
	};

	/* Not std::atomic, whose load() in libstdc++ 12 unlocks with no ordering. */
	class Slot {
	public:
		std::shared_ptr<Connection> load() const
		{
			const std::lock_guard lock(mutex_);

			return connection_;
		}

		void store(std::shared_ptr<Connection> connection)
		{
			const std::lock_guard lock(mutex_);

			connection_.swap(connection);
		}

	private:
		mutable std::mutex mutex_;
		std::shared_ptr<Connection> connection_;
	};

	CmId open(Address address);
	void listen(const Address &address);
	void listen_again();
	void on_port_event(const rdma_cm_id *id, rdma_cm_event_type type);
	void on_request(CmId id, const ConnectRequest &request);
	void note_device(ibv_context *device);
	void reap();
	void review_devices();
	bool can_hand_over() const;

	Serving &serving_;
	CmChannel channel_;
	std::vector<Port> ports_;
	/* By key, for all threads. */
	std::vector<Slot> slots_;
	std::map<u32, Connection *> connections_;
	std::vector<u32> spare_keys_;
	Threads threads_;
	/* Each by its path in sysfs. */
	std::set<std::pair<std::string, const ibv_context *>> devices_;
	/* So that a connection is counted once, as it goes. */
	std::mutex counts_mutex_;
	Counts counts_of_the_gone_;
	bool lost_device_ = false;
	Clock::time_point tick_at_ = Clock::now() + Connection::tick_interval;
};

} // namespace p9rdmad
