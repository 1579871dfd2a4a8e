/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What other programs do to the file systems that have delegations, by fanotify. */
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <vector>

#include "descriptors.hpp"

namespace p9rdmad
{

/* For any thread. */
class ChangeWatches {
public:
	struct Event {
		/* A file that is opened may then be changed through a mapping. */
		enum Kind : u8 { opened, changed, unknown };

		Kind kind;
		u64 handle; /* by hash_of_handle() */
	};

	/* Its file system must be kept mounted while this lives. */
	class Use {
	public:
		Use(ChangeWatches &watches, dev_t device)
			: watches_(watches), device_(device)
		{
		}

		Use(const Use &) = delete;
		~Use();

	private:
		ChangeWatches &watches_;
		const dev_t device_;
	};

	/* For a helper: a group that has all of @directory's file system. Throws. */
	static Fd make_group(const Fd &directory);
	static u64 hash_of_handle(dev_t device, std::string_view handle);

	/* It calls @make for a group, unless it has one. Returns an errno. */
	int use(dev_t device, const std::function<int(Fd &)> &make,
		std::unique_ptr<Use> &used);
	/* Until there is any event. */
	void wait(std::chrono::milliseconds timeout);
	/* Those that are not of this process's own doing. It does not wait. */
	std::vector<Event> read();

	/* Appends those of one read(). Any that make no sense are unknown. */
	static void parse(ConstBytes bytes, dev_t device, pid_t self,
			  std::vector<Event> &events);

private:
	struct Watch {
		std::shared_ptr<Fd> group;
		size_t users;
	};

	std::map<dev_t, Watch> all();

	std::mutex mutex_;
	std::map<dev_t, Watch> watches_;
};

} // namespace p9rdmad
