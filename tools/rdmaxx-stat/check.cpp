// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The verdict, and the checks that are not of a transport. */
#include "check.hpp"

#include <fmt/format.h>

namespace rdmaxx_stat
{
namespace
{

using enum Status;

String netdev_of(const Files &files, const String &device, const String &port)
{
	const Strings own = files.names(device + "device/net");

	if (const auto name = files.read(port + "gid_attrs/ndevs/0"))
		return *name;
	return files.read(device + "parent").value_or(own.empty() ? "" : own[0]);
}

/* A port's state reads "4: ACTIVE". */
Finding check_port(const Files &files, const String &name, const String &number)
{
	const String device = "/sys/class/infiniband/" + name + '/';
	const String port = device + "ports/" + number + '/';
	const Strings words = split(files.text(port + "state"));
	const String state = words.empty() ? "unknown" : words.back();
	const String text = name + " port " + number + " is " + state;

	if (state == "ACTIVE")
		return { ok, "device", text, {} };
	if (files.text(port + "link_layer") != "Ethernet") {
		if (state == "INIT")
			return { warning,
				 "device",
				 text + ": no subnet manager has set it up",
				 { "systemctl start opensm" } };
		return { warning,
			 "device",
			 text + ": check its cable and its switch",
			 {} };
	}

	const String netdev = netdev_of(files, device, port);
	const String flags = files.text("/sys/class/net/" + netdev + "/flags");

	if (flags.empty() ||
	    std::strtoul(flags.c_str(), nullptr, 16) & 1 /* IFF_UP */)
		return { warning,
			 "device",
			 text + ": check its cable and its switch",
			 {} };
	return { warning,
		 "device",
		 text + ", as " + netdev + " is down",
		 { "ip link set dev " + shell_word(netdev) + " up" } };
}

Strings add_software_device(const Files &files)
{
	String netdev = "NETDEV";

	for (const String &name : files.names("/sys/class/net")) {
		if (files.text("/sys/class/net/" + name + "/operstate") ==
		    "up") {
			netdev = shell_word(name);
			break;
		}
	}
	return { "modprobe rdma_rxe",
		 "rdma link add rxe0 type rxe netdev " + netdev };
}

/* A spare port may well be down. All of them may not. */
void check_devices(const Files &files, Findings &findings)
{
	const String devices = "/sys/class/infiniband/";
	std::vector<Finding> ports;
	bool any_active = false;

	for (const String &name : files.names(devices)) {
		for (const String &number :
		     files.names(devices + name + "/ports")) {
			ports.push_back(check_port(files, name, number));
			any_active |= ports.back().status == ok;
		}
	}
	if (ports.empty())
		findings.add(
			problem, "device",
			"there is no RDMA device: load the card's driver, or add a software one",
			add_software_device(files));
	for (const Finding &port : ports)
		findings.add(any_active ? port.status : problem, port.topic,
			     port.text, port.fix);
}

void check_hfi1(const Files &files, bool demanded, Findings &findings)
{
	if (files.exists(hfi1_exp_rcv.directory() + "holders/hfi1"))
		findings.add(ok, "hfi1", "the hfi1 driver uses hfi1_exp_rcv");
	else if (files.exists("/sys/module/hfi1"))
		findings.add(
			demanded ? problem : warning, "hfi1",
			"the hfi1 driver is the stock one; rebuild it in rdmaxx's source, and install it as Documentation/guide/hfi1.md says",
			{ "make hfi1" });
	else if (demanded)
		findings.add(problem, "hfi1", "the hfi1 driver is not loaded",
			     { "modprobe hfi1" });
}

/* The line reads "Max locked memory SOFT HARD bytes". */
void check_memlock(const Files &files, Findings &findings)
{
	constexpr u64 ample = 1 << 30;

	for (const String &line :
	     split(files.text("/proc/self/limits"), "\n")) {
		const Strings words = split(line);

		if (!line.starts_with("Max locked memory") || words.size() < 4)
			continue;

		const auto bytes = parse_number(words[3]);
		const String text =
			"the limit is " +
			(bytes ? std::to_string(*bytes >> 10) + " KiB" :
				 words[3]);

		if (bytes.value_or(ample) >= ample)
			return findings.add(ok, "memlock", text);
		return findings.add(
			warning, "memlock",
			text + ", which bounds what users other than root can register through librpma or hfi1; a change holds from the next login",
			{ "echo '* - memlock unlimited' >>/etc/security/limits.d/rdmaxx.conf" });
	}
}

} // namespace

const char *Finding::status_name() const
{
	const char *const names[] = { "ok", "note", "warning", "problem" };

	return names[static_cast<int>(status)];
}

String Finding::command() const
{
	return fmt::format("{}", fmt::join(fix, " && "));
}

void Findings::add(Status status, const char *topic, const String &text,
		   const Strings &fix)
{
	all.push_back({ status, topic, text, fix });
}

bool Findings::ready() const
{
	for (const Finding &finding : all) {
		if (finding.status == problem)
			return false;
	}
	return true;
}

String Findings::as_text() const
{
	String text;

	for (const Finding &finding : all) {
		text += fmt::format("{:9}{}: {}\n", finding.status_name(),
				    finding.topic, printable(finding.text));
		if (!finding.fix.empty())
			text += fmt::format("{:9}fix: {}\n", "",
					    finding.command());
	}
	return text + (ready() ? "ready\n" : "not ready\n");
}

bool has_systemd(const Files &files)
{
	return files.exists("/run/systemd/system");
}

bool is_enabled(const Files &files, const String &service)
{
	return files.exists("/etc/systemd/system/multi-user.target.wants/" +
			    service + ".service");
}

/* A machine that plays no role yet must be fit for either transport's. */
Findings check_machine(const Files &files, const Options &options)
{
	const bool is_nfs_server =
		options.names_module(svcrdma) ||
		(options.wants(svcrdma) && serves_nfs(files));
	const bool is_9p_client = options.wants(p9rdma) && mounts_9p(files);
	Findings findings;

	check_devices(files, findings);

	const bool is_9p_server =
		(options.wants(p9rdma) || options.wants(p9rdmad)) &&
		check_9p_server(files, options.names_module(p9rdmad), findings);
	const bool has_no_role = options.modules.empty() && !is_nfs_server &&
				 !is_9p_client && !is_9p_server &&
				 !files.exists(hfi1_exp_rcv.directory());

	if (is_nfs_server || has_no_role)
		check_nfs_server(files, is_nfs_server, findings);
	if (is_9p_client || has_no_role ||
	    (options.names_module(p9rdma) && !is_9p_server))
		check_9p_client(files, findings);
	if (options.wants(hfi1_exp_rcv))
		check_hfi1(files, options.names_module(hfi1_exp_rcv), findings);
	check_memlock(files, findings);
	return findings;
}

} // namespace rdmaxx_stat
