// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Whether our transports, and not the kernel's own, get the name "rdma". */
#include <mntent.h>

#include <map>
#include <memory>

#include "check.hpp"

namespace rdmaxx_stat
{
namespace
{

/* Not a name that a package uses: a file in /etc would hide the package's. */
constexpr char local_conf[] = "/etc/modprobe.d/rdmaxx-local.conf";

struct Rivals {
	const char *ours;
	const char *in_tree;
	const char *name; /* that they compete for, in words */
	const char *option; /* of a mount that keeps @in_tree loaded */
};

constexpr Rivals nfs = { "svcrdma", "rpcrdma", "nfsd's transport \"rdma\"",
			 "proto=rdma" };
constexpr Rivals nine_p = { "p9rdma", "9pnet_rdma", "9P's trans=rdma",
			    "trans=rdma" };

bool is_loaded(const Files &files, const String &module)
{
	return files.exists("/sys/module/" + module);
}

/* The .conf files in force, in order. One hides those of its name after it. */
Strings conf_files(const Files &files, const String &directory)
{
	std::map<String, String> by_name;
	Strings paths;

	for (String path : conf_roots) {
		path += directory + '/';
		for (const String &name : files.names(path)) {
			if (name.ends_with(".conf") && name[0] != '.')
				by_name.emplace(name, path + name);
		}
	}
	for (const auto &[name, path] : by_name)
		paths.push_back(path);
	return paths;
}

/* A file that only root may read is reported, and taken as empty. */
String read_or_note(const Files &files, const String &path, Findings &findings)
try {
	return files.text(path);
} catch (const Forbidden &forbidden) {
	findings.add(Status::note, "access",
		     forbidden.message + "; run this as root");
	return {};
}

/* What would go wrong at the next boot is a problem only if it is wrong now. */
void check_installed(const Files &files, const Rivals &rivals,
		     Findings &findings)
{
	const String ours = rivals.ours;
	const String kernel = files.text("/proc/sys/kernel/osrelease");
	const Installation installation =
		files.installation(kernel, ours, rivals.in_tree);
	const Status bad = is_loaded(files, ours) ? Status::warning :
						    Status::problem;

	if (installation == Installation::missing) {
		const String text =
			ours + " is not installed for Linux " + kernel;

		if (files.exists("/var/lib/dkms/rdmaxx"))
			return findings.add(
				bad, "install", text,
				{ "apt install " +
					  shell_word("linux-headers-" + kernel),
				  "dkms autoinstall" });
		return findings.add(
			bad, "install",
			text + "; install rdmaxx-dkms, or build it in rdmaxx's source",
			{ "make", "make install" });
	}
	/* libkmod passes over what it may not read. */
	for (const String &path : conf_files(files, "modprobe.d"))
		read_or_note(files, path, findings);
	if (installation == Installation::loads_first)
		return findings.add(
			Status::ok, "install",
			ours + " is installed, and loads ahead of " +
				rivals.in_tree);
	findings.add(bad, "install",
		     "nothing makes " + ours + " load ahead of " +
			     rivals.in_tree,
		     { String("echo 'softdep ") + rivals.in_tree +
		       " pre: " + ours + "' >>" + local_conf });
}

/* Unmounts, the latest first, only what is in the way. */
Strings swap_modules(const Files &files, const Rivals &rivals)
{
	const String option = rivals.option;
	String table = files.text("/proc/mounts") + '\n';
	const std::unique_ptr<FILE, int (*)(FILE *)> stream(
		fmemopen(table.data(), table.size(), "r"), std::fclose);
	std::vector<char> line(table.size() + 1);
	Strings commands;
	mntent mount;

	if (!stream)
		throw std::bad_alloc();
	while (getmntent_r(stream.get(), &mount, line.data(),
			   static_cast<int>(line.size()))) {
		if (hasmntopt(&mount, option.c_str()) ||
		    hasmntopt(&mount, (option + '6').c_str()))
			commands.insert(commands.begin(),
					"umount " + shell_word(mount.mnt_dir));
	}
	commands.push_back(String("rmmod ") + rivals.in_tree);
	commands.push_back(String("modprobe -a ") + rivals.ours + ' ' +
			   rivals.in_tree);
	return commands;
}

/* Ours refuses to load unless it gets its name. */
void check_holder(const Files &files, const Rivals &rivals, const Strings &swap,
		  Findings &findings)
{
	const String name = rivals.name;

	if (is_loaded(files, rivals.ours))
		findings.add(Status::ok, "transport",
			     rivals.ours + (" provides " + name));
	else if (is_loaded(files, rivals.in_tree))
		findings.add(Status::problem, "transport",
			     "the in-tree " +
				     (rivals.in_tree + (" provides " + name)) +
				     "; changing that interrupts its users",
			     swap);
	else
		findings.add(Status::note, "transport",
			     "no module provides " + name +
				     " until its first use");
}

u64 nfsd_threads(const Files &files)
{
	for (const String &line :
	     split(files.text("/proc/net/rpc/nfsd"), "\n")) {
		const Strings words = split(line);

		if (words.size() > 1 && words[0] == "th")
			return parse_number(words[1]).value_or(0);
	}
	return 0;
}

/* As this machine does it: "start" or "stop". */
String nfsd_command(const Files &files, const String &verb, u64 threads)
{
	if (files.exists("/run/systemd/system"))
		return "systemctl " + verb + " nfs-server";
	return verb == "stop" ?
		       "rpc.nfsd 0" :
		       "rpc.nfsd --rdma=20049 " + std::to_string(threads);
}

void check_nfsd_listens(const Files &files, const String &transport,
			Findings &findings)
{
	const String path = "/proc/fs/nfsd/portlist";
	const size_t before = findings.all.size();
	const Strings words = split(read_or_note(files, path, findings));
	const String usual = transport == "rdma" ? " 20049" : " 20050";
	Strings ports;

	if (findings.all.size() != before)
		return;
	for (size_t i = 0; i + 1 < words.size(); i += 2) {
		if (words[i] != transport || contains(ports, words[i + 1]))
			continue;
		ports.push_back(words[i + 1]);
		findings.add(Status::ok, "listener",
			     "nfsd listens on " + transport + " port " +
				     ports.back());
	}
	if (ports.empty())
		findings.add(
			Status::problem, "listener",
			"nfsd has no " + transport + " listener" +
				(transport == "rdma" ?
					 "; rdma=y and rdma-port=20049 in /etc/nfs.conf keep one" :
					 ""),
			{ "echo " + shell_word(transport + usual) + " >" +
			  path });
}

/* @value was given to sunrpc.svc_rdma.@name, as @where says. */
void check_setting(const Files &files, const String &name, const String &value,
		   const String &where, Findings &findings)
{
	const String parameter = "/sys/module/svcrdma/parameters/" + name;
	const auto ours = name.starts_with("max_") ? files.read(parameter) :
						     std::nullopt;
	const String text = "sunrpc.svc_rdma." + name + " = " + value + where +
			    " has no effect on svcrdma";

	if (ours == value)
		return;
	if (!ours || !parse_number(value))
		return findings.add(
			Status::warning, "sysctl",
			text + (ours ? "" : ", which has no such setting"));
	/* In this order, a value out of range cannot keep the module from loading. */
	findings.add(
		Status::warning, "sysctl",
		text + ", whose " + name + " is " + *ours,
		{ "echo " + value + " >" + shell_word(parameter),
		  "echo " +
			  shell_word("options svcrdma " + name + '=' + value) +
			  " >>" + local_conf });
}

/* sysctl.d(5): "/" may stand for ".", a "-" may lead, and the last one wins. */
void check_sysctls(const Files &files, Findings &findings)
{
	const std::pair<const char *, Strings> defaults[] = {
		{ "max_requests", { "64", "128" } }, /* by kernel */
		{ "max_req_size", { "4096" } },
		{ "max_outbound_read_requests", { "16" } },
	};
	std::map<String, std::pair<String, String>> settings;
	Strings paths = conf_files(files, "sysctl.d");

	paths.push_back("/etc/sysctl.conf");
	for (const String &path : paths) {
		for (const String &line :
		     split(read_or_note(files, path, findings), "\n")) {
			const Strings words = split(line, "= \t\r");
			const Strings key =
				split(words.size() > 1 ? words[0] : "", "-./");

			if (key.size() == 3 && key[0] == "sunrpc" &&
			    key[1] == "svc_rdma")
				settings[key[2]] = { words[1], " in " + path };
		}
	}
	for (const auto &[name, usual] : defaults) {
		const auto value =
			files.read(String("/proc/sys/sunrpc/svc_rdma/") + name);

		if (value && !contains(usual, *value))
			settings.insert({ name, { *value, "" } });
	}
	for (const auto &[name, setting] : settings)
		check_setting(files, name, setting.first, setting.second,
			      findings);
}

} // namespace

void check_svcrdma(const Files &files, bool demanded, Findings &findings)
{
	const String transport =
		files.read("/sys/module/svcrdma/parameters/transport")
			.value_or("rdma");
	const u64 threads = nfsd_threads(files);
	Strings swap = swap_modules(files, nfs);

	if (threads) {
		swap.insert(swap.end() - 2,
			    nfsd_command(files, "stop", threads));
		swap.push_back(nfsd_command(files, "start", threads));
	}
	check_installed(files, nfs, findings);
	if (transport == "rdma")
		check_holder(files, nfs, swap, findings);
	else
		findings.add(
			Status::note, "transport",
			"svcrdma provides nfsd's transport \"" + transport +
				"\", and leaves \"rdma\" to the in-tree rpcrdma");
	if (threads)
		check_nfsd_listens(files, transport, findings);
	else
		findings.add(
			demanded ? Status::problem : Status::note, "listener",
			"nfsd is not running, so NFS is not served",
			demanded ? Strings{ nfsd_command(files, "start", 8) } :
				   Strings());
	if (is_loaded(files, "svcrdma"))
		check_sysctls(files, findings);
}

void check_p9rdma(const Files &files, Findings &findings)
{
	check_installed(files, nine_p, findings);
	check_holder(files, nine_p, swap_modules(files, nine_p), findings);
}

} // namespace rdmaxx_stat
