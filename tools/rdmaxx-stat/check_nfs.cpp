// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* An NFS server: nfsd, its exports, and settings that were meant for rpcrdma. */
#include <algorithm>

#include "check.hpp"
#include "machine.hpp"

namespace rdmaxx_stat
{
namespace
{

constexpr ModulePair nfs = { svcrdma, "rpcrdma", "nfsd's transport \"rdma\"",
			     "proto=rdma", 10 };

String transport_name(const Files &files)
{
	return files.read(svcrdma.directory() + "parameters/transport")
		.value_or("rdma");
}

/* The service may have no RDMA listener of its own. */
Strings start_nfsd(const Files &files, u64 threads)
{
	if (!has_systemd(files))
		return { "rpc.nfsd --rdma=20049 " + std::to_string(threads) };
	return {
		"systemctl start nfs-server",
		"{ grep -q ^rdma /proc/fs/nfsd/portlist || echo 'rdma 20049' >/proc/fs/nfsd/portlist; }"
	};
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

/* Without it, nfsd can look no export up, and every call waits. */
void check_mountd(const Files &files, Findings &findings)
try {
	if (!files.read("/proc/1/comm"))
		throw Forbidden();
	for (const String &pid : files.names("/proc")) {
		if (parse_number(pid) &&
		    contains({ "rpc.mountd", "nfsv4.exportd" },
			     files.text("/proc/" + pid + "/comm")))
			return;
	}
	findings.add(
		Status::problem, "exports",
		"rpc.mountd is not running, so no client can use an export",
		{ has_systemd(files) ? "systemctl restart nfs-mountd" :
				       "rpc.mountd" });
} catch (const Forbidden &) {
	findings.add(Status::note, "exports",
		     "only root can see whether rpc.mountd is running");
}

bool lists_exports(const Files &files, Findings &findings)
{
	Strings paths = { "/etc/exports" };

	for (const String &name : files.names("/etc/exports.d")) {
		if (name.ends_with(".exports"))
			paths.push_back("/etc/exports.d/" + name);
	}
	for (const String &path : paths) {
		for (const String &line :
		     split(read_or_note(files, path, findings), "\n")) {
			if (const Strings words = split(line);
			    !words.empty() && words[0][0] != '#')
				return true;
		}
	}
	return false;
}

/* Whether its clients are taken at their word for who they are, from a low port. */
bool relies_on_secure(const Strings &options)
{
	return contains(options, "secure") &&
	       std::ranges::any_of(options, [](const String &option) {
		       return option.starts_with("sec=") &&
			      contains(split(option, "=:"), "sys");
	       });
}

/* exportfs writes each line as PATH CLIENT(OPTION,...), with every default. */
void check_exports(const Files &files, Findings &findings)
{
	const size_t before = findings.all.size();
	const Strings lines =
		split(read_or_note(files, "/var/lib/nfs/etab", findings), "\n");
	Strings secure;

	if (findings.all.size() != before)
		return;
	if (lines.empty() && lists_exports(files, findings))
		return findings.add(Status::problem, "exports",
				    "nothing is exported", { "exportfs -r" });
	if (lines.empty())
		return findings.add(
			Status::problem, "exports",
			"nothing is exported, and /etc/exports lists nothing");
	for (const String &line : lines) {
		const Strings words = split(line, " \t(),");

		if (relies_on_secure(words) && !contains(secure, words[0]))
			secure.push_back(words[0]);
	}
	if (secure.empty())
		return findings.add(Status::ok, "exports", "there are exports");
	findings.add(
		Status::warning, "exports",
		secure[0] +
			(secure.size() > 1 ?
				 " and " + std::to_string(secure.size() - 1) +
					 " more rely" :
				 " relies") +
			" on \"secure\", which RDMA cannot enforce: any user of a client can claim to be any other. Export with sec=krb5, or with insecure to accept that");
}

/* @value was given to sunrpc.svc_rdma.@name, as @where says. */
void check_setting(const Files &files, const String &name, const String &value,
		   const String &where, Findings &findings)
{
	const String parameter = svcrdma.directory() + "parameters/" + name;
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

/* One that has neither our module nor an RDMA listener serves TCP alone. */
bool serves_nfs(const Files &files)
{
	Findings unreported;

	return (nfsd_threads(files) || is_enabled(files, "nfs-server")) &&
	       (Transport(files, nfs).is_installed() ||
		contains(split(read_or_note(files, "/proc/fs/nfsd/portlist",
					    unreported)),
			 transport_name(files)));
}

void check_nfs_server(const Files &files, bool must_run, Findings &findings)
{
	const u64 threads = nfsd_threads(files);
	Transport transport(files, nfs);

	if (threads) {
		transport.check({ has_systemd(files) ?
					  "systemctl stop nfs-server" :
					  "rpc.nfsd 0" },
				start_nfsd(files, threads), findings);
		check_nfsd_listens(files, transport_name(files), findings);
		check_mountd(files, findings);
		check_exports(files, findings);
	} else {
		transport.check({}, {}, findings);
		findings.add(must_run ? Status::problem : Status::note,
			     "listener",
			     "nfsd is not running, so NFS is not served",
			     must_run ? start_nfsd(files, 8) : Strings());
	}
	if (transport.is_loaded())
		check_sysctls(files, findings);
}

} // namespace rdmaxx_stat
