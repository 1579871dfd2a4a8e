/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The real client engine and the real server, with a link and a machine that fail. */
#pragma once

#include <tests/p9rdma/fake_fs.hpp>
#include <tests/p9rdmad/scratch.hpp>
#include <tools/p9rdmad/session/session_table.hpp>

#include "disk.hpp"

enum class Fault {
	cut, /* the link */
	restart, /* by systemd */
	crash, /* of the server's process */
	reboot, /* in order */
	power_loss,
	shutdown, /* of the file system, which is mounted again; the replies stay */
};

/* How far a request has got. Only a fault that ends the process comes within a job. */
enum class Step {
	sent,
	unfolded, /* the first request that is folded into it is done */
	started,
	committing,
	done,
	prefetched, /* the first one after it */
	recorded,
	answered,
};

class Simulation : p9rdmad::Holders {
public:
	struct Plan {
		long request; /* that the server sees, from 0 */
		Step step;
		Fault fault;
	};

	/* Unless it @switches, the server does all as the user of the test. */
	struct WithNoMount {
		bool switches = false;
		bool delegates = false;
	};

	/* It has @mount, as far as Tversion. */
	explicit Simulation(bool caches_writes = false, u8 extension = 3);
	explicit Simulation(WithNoMount how);
	virtual ~Simulation();

	/* One of the file system, which is attached. The first is @mount. */
	FakeFs &add_mount(u32 msize = P9RDMA_MAX_MSIZE);
	/* Lets each mount run with no caller there. */
	void idle(u32 ms);
	bool is_connected(const FakeMount &it) const;
	/* Of @mount, while it is connected. */
	bool server_has_fid(u32 fid);
	bool server_has_fids();
	void inflict(Fault fault);
	/* Whether a program on the server would find that byte locked. */
	bool is_locked(const std::string &name, off_t offset) const;
	/* Of the export. */
	std::string snapshot() const;
	/* As if that much time had passed on the server. */
	void review_after(std::chrono::seconds time);

	p9rdmad::Delegations &delegations()
	{
		return scratch.server.delegations;
	}

	Scratch scratch;
	std::optional<Disk> disk; /* without one, nothing is ever lost */
	std::function<void(Message &)> on_reply = [](Message &) {};
	std::vector<Plan> plans;
	/* For each step that has no plan. */
	std::function<std::optional<Fault>(const Message &request, Step step)>
		choose_fault;
	long requests = 0;
	bool is_reachable = true;
	u8 highest_version = 3; /* of the extension, for the next connection */
	int storage_error =
		0; /* with which the state directory refuses a change */
	const char *client_address = "192.0.2.1";
	Data last_offer;
	std::optional<p9rdmad::SessionTable> sessions;

private:
	struct Crash : std::exception {};
	class Crashing;

	/* A mount, and the server's end of its connection. */
	struct Link {
		Link(FakeMount &mount, const char *const &address)
			: mount(mount), address(address)
		{
		}

		FakeMount &mount;
		const char *const &address;
		FakeFs fs{ mount };
		std::shared_ptr<p9rdmad::Session> session;
		std::optional<Rig> rig;
		bool has_events = false;
		u64 renewed_ms = 0;
	};

	int note_holder(p9rdmad::Holding kind, const p9rdmad::Key &key,
			bool may_hold) override;
	void restart_delegations();
	void start(p9rdmad::Loader *saved);
	Link &add_link();
	void accept(Link &link);
	void release(Link &link, bool has_ended);
	void disconnect(Link &link, bool has_ended);
	std::optional<Fault> planned(Step step);
	void may_crash(Step step);
	void deliver_replies(Link &link);
	void serve(Link &link, const Message &request);
	void run(Link &link);

	const bool delegates_;
	p9rdmad::Recovery recovery_ = { { 1, 2, 3 }, 1 };
	p9rdmad::Fd replies_;
	std::unique_ptr<p9rdmad::SessionContext> context_;
	std::list<Link> links_;
	const Message *request_ = nullptr; /* that is being served */
	std::optional<Fault> crash_;
	bool has_started_ = false; /* that request's own job */
	std::optional<FakeMount> second_mount_;

public:
	std::optional<FakeMount> mount; /* last, as it uses the rest to its end */
};
