/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Holds one client's requests to the exports as they are now. */
#pragma once

#include <memory>
#include <mutex>

#include <tools/p9rdmad/exports/current_exports.hpp>
#include <tools/p9rdmad/files/file_system.hpp>

namespace p9rdmad
{

class Mount {
public:
	Mount(const CurrentExports &exports, const Address &client,
	      std::unique_ptr<FileSystem> files);
	~Mount();

	/* For any number of threads at once. May wait. Returns an errno. */
	int serve(Job &job);

	/* These two are for a mount that resumes. */
	void save(Saver &out);
	void load(Loader &in);

	FileSystem &files()
	{
		return *files_;
	}

private:
	using Clock = CurrentExports::Clock;

	int attach(Job &job);
	int restore(Job &job);
	int try_restore(Job &job);
	int choose_rule(const std::vector<Rule> &rules, std::string &path,
			std::optional<Rule> &rule) const;
	int refuse(int error, const std::string &why) const;
	std::optional<ExportOptions> current_options();

	const CurrentExports &exports_;
	const Address client_;
	const std::unique_ptr<FileSystem> files_;

	std::mutex mutex_;
	std::optional<std::string> export_; /* from the first attach on */
	std::optional<std::string> mounted_; /* from the first that succeeds */
	u64 generation_ = 0;
	std::optional<ExportOptions> options_; /* none: it has no access */
	/* Of a restore that waits for its export. */
	std::optional<Clock::time_point> waiting_since_;
	Clock::time_point retry_at_;
};

} // namespace p9rdmad
