/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * libibverbs and librdmacm for the host: they track each object and what it
 * depends on, record work requests, and fail the calls that a test chooses.
 * The program's malloc() and mmap() come here too.
 */
#pragma once

#include <climits>
#include <deque>
#include <map>
#include <memory>
#include <rdma/rdma_cma.h>
#include <set>
#include <string>
#include <vector>

#include <tests/fakes/profiles.hpp>

struct FakeProvider {
	/* What to fail. The first call is number 0. */
	int fail_at = -1;
	std::string fail_named;
	/* Whether calls that are not releases go on failing after the first. */
	bool keep_failing = false;
	int error = EIO;

	/* The device. */
	Profile profile;
	bool only_on_demand = false;
	unsigned refused_access = 0;

	struct Object {
		std::shared_ptr<void> memory;
		std::vector<const void *> parents;
	};

	struct Posted {
		ibv_send_wr wr;
		ibv_sge segment;
	};

	int calls = 0;
	std::vector<std::string> failed;
	std::map<const void *, Object> live;
	std::set<const void *> memory;
	std::map<const void *, std::deque<rdma_cm_event>> events;
	std::vector<Posted> sends;
	int receives = 0;
	int refusals = 0; /* of work requests that the device lacks */
	uint32_t inline_granted = 0; /* to the last queue pair */
	unsigned last_access = 0;

	ibv_device device = {};
	ibv_device_attr_ex attr = {};
	verbs_context verbs = {};
	rdma_cm_id *last_id = nullptr;

	/* Starts afresh. */
	void reset(const Profile &of = profiles::rxe);

	ibv_context *context()
	{
		return &verbs.context;
	}

	/* Counts a call. If it is to fail, sets errno. */
	bool fails(const char *name, bool is_release = false);

	template <typename T>
	T *create(const T &value, std::vector<const void *> parents = {})
	{
		const auto object = std::make_shared<T>(value);

		live[object.get()] = { object, std::move(parents) };
		return object.get();
	}

	/* Fails the test if it is not live, or something depends on it. */
	void destroy(const void *object);
	bool in_use(const void *object) const;

	void deliver(rdma_cm_id *id, rdma_cm_event_type type, int status = 0);
};

extern FakeProvider fake;
