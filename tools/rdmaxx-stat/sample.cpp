// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "sample.hpp"

#include <numeric>

#include "machine.hpp"

namespace rdmaxx_stat
{
namespace
{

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

/* A file of an object's that the total lacks is a fact. */
bool read_values(const Files &files, const String &directory, Object &object,
		 const Module &module)
{
	const Object &total = module.total;

	for (const String &name : files.names(directory)) {
		if (name == "errors")
			continue;

		const auto text = files.read(directory + name);

		if (!text)
			return false;
		if (&object == &total || total.counters.contains(name) ||
		    total.gauges.contains(name))
			add_value(object, name,
				  number_in(directory + name, *text), module);
		else
			add_fact(object, name, *text);
	}
	return true;
}

bool read_stat(const Files &files, const String &directory, Object &object,
	       Module &module)
{
	const auto text = files.read(directory + "stat");

	if (text)
		parse_stat(directory + "stat", *text, object, module);
	return text.has_value();
}

/* An object's errors directory is the last to come, and all of it goes at once. */
bool read_object(const Files &files, const String &directory, Object &object,
		 Module &module)
{
	if (module.is_timed)
		return read_stat(files, directory, object, module);
	return files.exists(directory + "errors") &&
	       read_values(files, directory, object, module) &&
	       read_errors(files, directory + "errors/", object);
}

/* One that times nothing has no stat files, and is read value by value. */
bool read_module(const Files &files, Module &module, bool total_only)
{
	const String directory = module.type->directory();
	const String objects = directory + module.type->objects + '/';

	module.inode = files.inode(directory + "counters");
	if (!module.inode)
		return false;
	if (!read_stat(files, directory + "total/", module.total, module)) {
		if (!read_values(files, directory + "counters/", module.total,
				 module))
			return false;
		read_errors(files, directory + "errors/", module.total);
		module.causes = files.names(directory + "errors");
	}
	for (const String &name :
	     total_only ? Strings() : files.names(objects)) {
		const auto id = parse_number(name);
		Object object;

		if (id &&
		    read_object(files, objects + name + '/', object, module))
			module.objects[*id] = std::move(object);
	}
	return !module.total.counters.empty() &&
	       files.inode(directory + "counters") == module.inode;
}

void read_servers(const Files &files, Sample &sample)
{
	for (const Server &server : ask_p9rdmads(files)) {
		Module module = { &p9rdmad, server.listener,
				  files.inode(server.path) };

		if (!server.answer) {
			sample.silent_listeners.push_back(server.listener);
			continue;
		}
		parse_stat(server.path, *server.answer, module.total, module);
		if (sample.total_only)
			module.objects.clear();
		sample.modules.push_back(std::move(module));
	}
}

/* Each driver has its own names. These are mlx5's, rxe's, bnxt_re's and irdma's. */
void read_ports(const Files &files, Sample &sample)
{
	constexpr const char *losses[] = {
		"packet_seq_err",      "out_of_sequence",
		"implied_nak_seq_err", "local_ack_timeout_err",
		"rcvd_seq_err",	       "out_of_seq_request",
		"completer_retry_err", "seq_err_naks_rcvd",
		"to_retransmits",      "RetransSegs",
	};
	const String devices = "/sys/class/infiniband/";

	for (const String &device : files.names(devices)) {
		const String ports = devices + device + "/ports/";

		for (const String &number : files.names(ports)) {
			Port port = { device, number };
			bool is_counted = false;

			for (const char *name : losses) {
				const auto count = parse_number(
					files.text(ports + number +
						   "/hw_counters/" + name));

				is_counted |= count.has_value();
				port.lost_packets += count.value_or(0);
			}
			if (is_counted)
				sample.ports.push_back(port);
		}
	}
}

void name_mounts(const Files &files, Module &module)
{
	for (const Mount &mount : read_mounts(files, "/proc/mounts")) {
		const auto found = module.objects.find(mount.p9rdma_id());

		if (found != module.objects.end())
			found->second.names.emplace("mount_point", mount.point);
	}
}

/* Modulo 2^64, as the counters are. */
void subtract(Numbers &now, const Numbers &before)
{
	for (auto &[name, value] : now) {
		if (const auto found = before.find(name); found != before.end())
			value -= found->second;
	}
}

void subtract(Counts &now, const Counts &before)
{
	subtract(now.counters, before.counters);
	subtract(now.errors, before.errors);
	for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		now.times[stage].sum_us -= before.times[stage].sum_us;
		for (size_t i = 0; i < RDMAXX_NR_BUCKETS; i++)
			now.times[stage].buckets[i] -=
				before.times[stage].buckets[i];
	}
}

/* A module that was loaded again has begun its counts and its IDs again. */
void compare_module(Module &module, const Module &last)
{
	const bool same = last.inode == module.inode;

	if (same)
		subtract(module.total.change, last.total);
	for (const auto &[id, before] : last.objects) {
		const auto found = module.objects.find(id);

		if (same && found != module.objects.end())
			subtract(found->second.change, before);
		else
			module.gone.push_back(id);
	}
}

} // namespace

u64 Histogram::count() const
{
	return std::accumulate(buckets.begin(), buckets.end(), u64{});
}

void Depth::operator+=(const Depth &other)
{
	calls += other.calls;
	oldest_us = std::max(oldest_us, other.oldest_us);
}

String Module::title() const
{
	return listener.empty() ? name() : name() + '/' + listener;
}

Sample take_sample(const Files &files, const Options &options)
{
	Sample sample;

	sample.total_only = options.total_only;
	for (const ModuleType *type : module_types) {
		Module module = { type };

		if (!type->is_daemon && options.wants(*type) &&
		    read_module(files, module, options.total_only))
			sample.modules.push_back(std::move(module));
	}
	if (options.wants(p9rdmad))
		read_servers(files, sample);
	for (Module &module : sample.modules) {
		if (module.is_client())
			name_mounts(files, module);
		module.total.change = module.total;
		for (auto &[id, object] : module.objects) {
			object.change = object;
			for (size_t stage = 0; stage < RDMAXX_NR_STAGES;
			     stage++)
				module.total.depth[stage] +=
					object.depth[stage];
		}
	}
	read_ports(files, sample);
	sample.nfsd_threads = nfsd_threads(files);
	return sample;
}

void compare(Sample &sample, const Sample &last, u64 interval_ms)
{
	sample.interval_ms = interval_ms ? interval_ms : 1;
	for (Module &module : sample.modules) {
		for (const Module &before : last.modules) {
			if (before.title() == module.title())
				compare_module(module, before);
		}
	}
	for (Port &port : sample.ports) {
		for (const Port &before : last.ports) {
			if (before.device == port.device &&
			    before.number == port.number &&
			    before.lost_packets < port.lost_packets)
				port.change =
					port.lost_packets - before.lost_packets;
		}
	}
}

} // namespace rdmaxx_stat
