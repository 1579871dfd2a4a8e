/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the modules and p9rdmad show at one moment, and how that has changed. */
#pragma once

#include <rdmaxx/latency.h>

#include <array>
#include <map>

#include "files.hpp"
#include "options.hpp"

namespace rdmaxx_stat
{

using Numbers = std::map<String, u64>;
template <typename T> using ByStage = std::array<T, RDMAXX_NR_STAGES>;

constexpr ByStage<const char *> stage_names = RDMAXX_STAGE_NAMES;

constexpr u64 bucket_end_us(size_t bucket)
{
	return 4ULL << 2 * bucket;
}

struct Histogram {
	u64 count() const;

	std::array<u64, RDMAXX_NR_BUCKETS> buckets{};
	u64 sum_us = 0;
};

struct Depth {
	void operator+=(const Depth &other);

	u64 calls = 0;
	u64 oldest_us = 0;
};

struct Counts {
	Numbers counters;
	Numbers errors; /* only the causes that have happened */
	ByStage<Histogram> times;
};

/* A connection, mount, session or context; or a total, which has no facts. */
struct Object : Counts {
	std::map<String, String> names; /* the facts that are text */
	Numbers facts;
	Numbers gauges;
	ByStage<Depth> depth;
	Counts change; /* since the last sample; in the first, all of them */
};

/* A kernel module, or one p9rdmad. */
struct Module {
	String name() const
	{
		return type->name;
	}

	/* With the listener, if it has one. */
	String title() const;

	bool is_client() const
	{
		return type->is_client;
	}

	const ModuleType *type;
	String listener = {}; /* of a p9rdmad */
	u64 inode = 0;
	bool is_timed = false; /* it has times and depths */
	Object total = {};
	Strings gauges = type->gauges; /* the values that also fall */
	Strings causes = {}; /* all that it could meet */
	std::map<u64, Object> objects = {};
	std::vector<u64> gone = {}; /* since the last sample */
};

/* What a card has had to send or ask for again. */
struct Port {
	String device, number;
	u64 lost_packets = 0;
	u64 change = 0;
};

struct Sample {
	u64 time_ms = 0; /* since 1970 */
	u64 interval_ms = 0; /* 0 in the first */
	bool total_only = false;
	std::vector<Module> modules; /* those wanted and loaded */
	Strings silent_listeners; /* of any p9rdmad that does not answer */
	std::vector<Port> ports;
	u64 nfsd_threads = 0;
};

/* Leaves out an object that is coming or going as it is read. */
Sample take_sample(const Files &files, const Options &options);
/* Works out the changes. What is new counts from zero. */
void compare(Sample &sample, const Sample &last, u64 interval_ms);

/* stat_file.cpp */
void add_value(Object &object, const String &name, u64 value,
	       const Module &module);
void add_fact(Object &object, const String &name, const String &text);
/* Its first lines are for @first, and others for the @module's new objects. */
void parse_stat(const String &path, const String &text, Object &first,
		Module &module);

/* table.cpp and json.cpp */
String as_table(const Sample &sample);
String as_json(const Sample &sample);

} // namespace rdmaxx_stat
