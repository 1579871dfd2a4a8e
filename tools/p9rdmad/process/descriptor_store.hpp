/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* systemd's store of descriptors, which outlasts a restart of the service. */
#pragma once

#include <systemd/sd-daemon.h>

#include <map>

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{

/* Without systemd it has nothing, and keeps nothing. */
class DescriptorStore {
public:
	DescriptorStore()
	{
		char **names = nullptr;
		const int count = sd_listen_fds_with_names(true, &names);

		for (int i = 0; i < count; i++) {
			given_[names[i]] = Fd(SD_LISTEN_FDS_START + i);
			std::free(names[i]);
		}
		std::free(static_cast<void *>(names));
	}

	/* What the last p9rdmad kept under that name, if anything. */
	Fd take(const std::string &name)
	{
		return std::move(given_[name]);
	}

	/* Unpolled, or systemd would drop a socket whose other end is closed. */
	static void keep(const std::string &name, const Fd &fd)
	{
		const int number = fd.get();

		drop(name);
		sd_pid_notify_with_fds(
			0, false,
			("FDSTORE=1\nFDPOLL=0\nFDNAME=" + name).c_str(),
			&number, 1);
	}

	static void drop(const std::string &name)
	{
		sd_notify(false, ("FDSTOREREMOVE=1\nFDNAME=" + name).c_str());
	}

private:
	std::map<std::string, Fd> given_;
};

} // namespace p9rdmad
