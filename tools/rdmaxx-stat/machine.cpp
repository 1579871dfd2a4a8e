// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "machine.hpp"

#include <mntent.h>

#include <memory>

namespace rdmaxx_stat
{

u64 Mount::p9rdma_id() const
{
	const String key = "p9rdma_id=";
	u64 id = 0;

	for (const String &option : options) {
		if ((type == "p9rdma" || type == "9p") &&
		    option.starts_with(key))
			id = parse_number(option.substr(key.size())).value_or(0);
	}
	return id;
}

std::vector<Mount> read_mounts(const Files &files, const String &path)
{
	String table = files.text(path) + '\n';
	const std::unique_ptr<FILE, int (*)(FILE *)> stream(
		fmemopen(table.data(), table.size(), "r"), std::fclose);
	std::vector<char> line(table.size() + 1);
	std::vector<Mount> mounts;
	mntent entry;

	if (!stream)
		throw std::bad_alloc();
	while (getmntent_r(stream.get(), &entry, line.data(),
			   static_cast<int>(line.size())))
		mounts.push_back({ entry.mnt_dir, entry.mnt_type,
				   split(entry.mnt_opts, ",\r") });
	return mounts;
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

std::vector<Server> ask_p9rdmads(const Files &files)
{
	Strings directories = { "/run/p9rdmad/" };
	std::vector<Server> servers;

	if (const char *own = std::getenv("XDG_RUNTIME_DIR"))
		directories.push_back(own + String("/p9rdmad/"));
	for (const String &directory : directories) {
		for (const String &name : files.names(directory)) {
			const auto text = files.ask(directory + name);

			if (text)
				servers.push_back({ name, directory + name,
						    text->ends_with("\nend") ?
							    text :
							    std::nullopt });
		}
	}
	return servers;
}

} // namespace rdmaxx_stat
