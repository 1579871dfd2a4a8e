/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Holds one client's requests to the exports as they are now. */
#pragma once

#include <memory>
#include <mutex>

#include "file_system.hpp"

namespace p9rdmad
{

/* The exports, which a reload replaces. For any thread. */
class CurrentExports {
public:
	void replace(Exports exports);
	std::shared_ptr<const Exports> get() const;

	/* Changes with each replace(), and costs no lock to read. */
	u64 generation() const
	{
		return generation_;
	}

private:
	mutable std::mutex mutex_;
	std::shared_ptr<const Exports> exports_;
	std::atomic<u64> generation_ = 0;
};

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
	int attach(Job &job);
	int restore(Job &job);
	int choose_rule(const Exports &exports, std::string &path,
			const Rule *&rule) const;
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
};

} // namespace p9rdmad
