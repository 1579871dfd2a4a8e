// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A 9P client and its mounts; a 9P server. */
#include <algorithm>

#include "check.hpp"
#include "machine.hpp"

namespace rdmaxx_stat
{
namespace
{

constexpr ModulePair nine_p = { p9rdma, "9pnet_rdma", "9P's trans=rdma",
				"trans=rdma", 0 };

bool is_over_rdma(const Mount &mount)
{
	return mount.type == "p9rdma" || mount.has("trans=rdma") ||
	       mount.has("trans=p9rdma");
}

std::vector<Mount> read_fstab(const Files &files)
try {
	return read_mounts(files, "/etc/fstab");
} catch (const Forbidden &) {
	return {};
}

void check_mount(const Files &files, const Mount &mount, Findings &findings)
{
	const String own = p9rdma.directory() + p9rdma.objects + '/' +
			   std::to_string(mount.p9rdma_id()) + '/';
	const String point = shell_word(mount.point);

	if (files.text(own + "reconnecting") == "1")
		return findings.add(
			Status::problem, "mount",
			mount.point + " is waiting for " +
				files.text(own + "peer") + ": " +
				files.text(own + "reconnect_cause"));
	if (files.text(own + "connected") != "0")
		return;
	if (std::ranges::count(read_fstab(files), mount.point, &Mount::point))
		findings.add(Status::problem, "mount",
			     mount.point +
				     " has ended; the kernel's log says why",
			     { "umount -l " + point, "mount " + point });
	else
		findings.add(
			Status::problem, "mount",
			mount.point +
				" has ended; the kernel's log says why. Unmount it, and mount it again",
			{ "umount -l " + point });
}

/* Whether fstab gives it the type p9rdma, and does not ask for the kernel's client. */
bool wants_file_system(const Files &files, const String &point)
{
	return std::ranges::any_of(read_fstab(files), [&](const Mount &line) {
		return line.point == point && line.type == "p9rdma" &&
		       !line.has("v9fs");
	});
}

/* Of a module that is loaded. One of 0.1.0 may be, after an upgrade. */
void check_file_system(const Files &files, Findings &findings)
{
	Strings reload;

	if (contains(split(files.text("/proc/filesystems"), "\t\n"), "p9rdma"))
		return findings.add(Status::ok, "filesystem",
				    "p9rdma provides the type p9rdma");
	for (const Mount &mount : read_mounts(files, "/proc/mounts")) {
		if (is_over_rdma(mount))
			reload.insert(reload.begin(),
				      "umount " + shell_word(mount.point));
	}
	reload.push_back(files.exists("/sys/module/9pnet_rdma") ?
				 "rmmod 9pnet_rdma p9rdma" :
				 "rmmod p9rdma");
	reload.push_back("modprobe p9rdma");
	findings.add(
		Status::warning, "filesystem",
		"the loaded p9rdma is too old to have the file system, so mounts use the kernel's 9P client",
		reload);
}

/* The lines of an answer that begin a session. */
size_t count_sessions(const String &answer)
{
	return std::ranges::count_if(split(answer, "\n"),
				     [](const String &line) {
					     return line.starts_with("object ");
				     });
}

} // namespace

bool mounts_9p(const Files &files)
{
	return std::ranges::any_of(read_mounts(files, "/proc/mounts"),
				   is_over_rdma) ||
	       std::ranges::any_of(read_fstab(files), is_over_rdma);
}

void check_9p_client(const Files &files, Findings &findings)
{
	Transport transport(files, nine_p);

	/* For a kernel with no 9P, it is built with no transport. */
	if (transport.is_loaded() &&
	    !files.exists(p9rdma.directory() + "parameters/drop_in"))
		transport.check_installed(findings);
	else
		transport.check({}, {}, findings);
	if (transport.is_loaded())
		check_file_system(files, findings);
	for (const Mount &mount : read_mounts(files, "/proc/mounts")) {
		if (mount.p9rdma_id())
			check_mount(files, mount, findings);
		if (mount.type == "9p" && wants_file_system(files, mount.point))
			findings.add(
				Status::note, "mount",
				mount.point +
					" uses the kernel's 9P client; mounting it again changes that, or says why not");
	}
}

bool check_9p_server(const Files &files, bool must_run, Findings &findings)
{
	const std::vector<Server> servers = ask_p9rdmads(files);
	const Strings restart = has_systemd(files) ?
					Strings{ "systemctl restart p9rdmad" } :
					Strings();

	for (const Server &server : servers) {
		if (server.answer)
			findings.add(Status::ok, "listener",
				     "p9rdmad listens on " + server.listener +
					     "; sessions: " +
					     std::to_string(count_sessions(
						     *server.answer)));
		else
			findings.add(Status::problem, "listener",
				     "the p9rdmad on " + server.listener +
					     " does not answer",
				     restart);
	}
	if (!servers.empty() || (!must_run && !is_enabled(files, "p9rdmad")))
		return !servers.empty();
	findings.add(Status::problem, "listener",
		     "p9rdmad is not listening; its log says why", restart);
	return true;
}

} // namespace rdmaxx_stat
