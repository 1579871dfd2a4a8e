// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "sample.hpp"

namespace rdmaxx_stat
{
namespace
{

bool is_gauge(const String &name)
{
	for (const char *gauge :
	     { "memory_bytes", "held_bytes", "pooled_bytes", "pinned_bytes",
	       "shared_receives", "entries_held", "connected", "reconnecting",
	       "requests_in_flight" }) {
		if (name == gauge)
			return true;
	}
	return false;
}

u64 number_in(const String &path, const String &text)
{
	if (const auto number = parse_number(text))
		return *number;
	throw Failure{ path + " holds '" + text.substr(0, 40) +
		       "', which is not a 64-bit number" };
}

/* Each of these is false if something went while it was being read. */

bool read_errors(const Files &files, const String &directory, Object &object)
{
	const auto causes = files.list(directory);

	if (!causes)
		return false;
	for (const String &cause : *causes) {
		const auto text = files.read(directory + cause);

		if (!text)
			return false;
		if (const u64 count = number_in(directory + cause, *text))
			object.errors[cause] = count;
	}
	return true;
}

/* A file of an object's that the @total lacks is a fact. */
bool read_values(const Files &files, const String &directory, Object &object,
		 const Object *total)
{
	for (const String &name : files.names(directory)) {
		if (name == "errors")
			continue;

		const auto text = files.read(directory + name);

		if (!text)
			return false;
		if (is_gauge(name))
			object.gauges[name] =
				number_in(directory + name, *text);
		else if (!total || total->counters.contains(name))
			object.counters[name] =
				number_in(directory + name, *text);
		else if (name == "peer" || name == "device" ||
			 name == "reconnect_cause" || !parse_number(*text))
			object.names[name] = *text;
		else
			object.facts[name] = number_in(directory + name, *text);
	}
	return true;
}

/* An object's errors directory is the last to come, and all of it goes at once. */
void read_objects(const Files &files, const String &directory, Module &module)
{
	for (const String &name : files.names(directory)) {
		const String own = directory + name + '/';
		const auto id = parse_number(name);
		Object object;

		if (id && files.exists(own + "errors") &&
		    read_values(files, own, object, &module.total) &&
		    read_errors(files, own + "errors/", object))
			module.objects[*id] = std::move(object);
	}
}

bool read_module(const Files &files, Module &module, bool total_only)
{
	const String directory = String("/sys/module/") + module.name + '/';

	module.inode = files.inode(directory + "counters");
	if (!module.inode ||
	    !read_values(files, directory + "counters/", module.total, nullptr))
		return false;
	read_errors(files, directory + "errors/", module.total);
	if (!total_only)
		read_objects(files, directory + module.kind + '/', module);
	return !module.total.counters.empty() &&
	       files.inode(directory + "counters") == module.inode;
}

/* Modulo 2^64, as the counters are. */
Numbers subtract(Numbers now, const Numbers &before)
{
	for (auto &[name, value] : now) {
		if (const auto found = before.find(name); found != before.end())
			value -= found->second;
	}
	return now;
}

void note_change(Object &object, const Counts &before)
{
	object.change = { subtract(object.counters, before.counters),
			  subtract(object.errors, before.errors) };
}

/* A module that was loaded again has begun its counts and its IDs again. */
void compare_module(Module &module, const Module *last)
{
	const bool same = last && last->inode == module.inode;
	const Object none;

	note_change(module.total, same ? last->total : none);
	for (auto &[id, object] : module.objects)
		note_change(object, same && last->objects.contains(id) ?
					    last->objects.at(id) :
					    none);
	if (!last)
		return;
	for (const auto &[id, object] : last->objects) {
		if (!same || !module.objects.contains(id))
			module.gone.push_back(id);
	}
}

} // namespace

Sample take_sample(const Files &files, const Options &options)
{
	Module modules[] = { { "svcrdma", "connections" },
			     { "p9rdma", "mounts" },
			     { "hfi1_exp_rcv", "contexts" } };
	Sample sample;

	sample.total_only = options.total_only;
	for (Module &module : modules) {
		if (options.wants(module.name) &&
		    read_module(files, module, options.total_only))
			sample.modules.push_back(std::move(module));
	}
	return sample;
}

void compare(Sample &sample, const Sample &last, u64 interval_ms)
{
	sample.interval_ms = interval_ms ? interval_ms : 1;
	for (Module &module : sample.modules) {
		const Module *before = nullptr;

		for (const Module &each : last.modules) {
			if (String(each.name) == module.name)
				before = &each;
		}
		compare_module(module, before);
	}
}

} // namespace rdmaxx_stat
