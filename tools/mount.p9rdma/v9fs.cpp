// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "v9fs.hpp"

namespace mount_p9rdma
{
namespace
{

/* The first try loads p9rdma, if there is one. It picks its port by itself. */
int mount_at(const Command &command, const Plan &plan,
	     const std::string &address)
{
	const auto mount_with = [&](const char *transport, bool privport) {
		const std::string options = plan.v9fs_options() + transport +
					    (privport ? ",privport" : "");

		return mount_plainly(command, { "9p", address, options }).error;
	};
	const int error = mount_with(",trans=p9rdma", plan.has("privport"));

	if (error != EINVAL || is_loaded("p9rdma"))
		return error;
	return mount_with(",trans=rdma", !plan.has("noprivport"));
}

/* What p9rdma has said of a mount of @address since @log was last read. */
std::string logged_cause(int log, const std::string &address)
{
	const std::string start = "p9rdma: " + address + " port ";
	const std::string mark = "cannot mount: ";
	std::string cause;
	char record[8192];

	for (ssize_t size; (size = read(log, record, sizeof(record))) > 0;) {
		const std::string line(record, size);
		const size_t at = line.find(mark, line.find(start));

		if (at != std::string::npos)
			cause = line.substr(at + mark.size(),
					    line.find('\n') - at - mark.size());
	}
	return cause;
}

/* With no word from p9rdma, most errors are the server's answer to the attach. */
std::string explain(int error, const Plan &plan)
{
	switch (error) {
	case EACCES:
		return "the server does not export " + plan.path +
		       " to this client, or not to this user or port; see its log";
	case ENOENT:
		return "the server has no directory " + plan.path;
	case ENOTDIR:
		return plan.path + " or the mount point is not a directory";
	case ENODEV:
		return "the route to the server has no RDMA device";
	case ENOTCONN:
		return "9pnet_rdma could not connect; see the server's log. It can make only one mount from a privileged port";
	default:
		return {};
	}
}

} // namespace

/* That client has no context for its transport's messages, so they are in the log. */
Outcome mount_v9fs(const Command &command, const Plan &plan,
		   const std::string &address)
{
	const Fd log(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));

	if (log)
		lseek(log.get(), 0, SEEK_END);

	const int error = mount_at(command, plan, address);

	if (!error)
		return {};

	const std::string cause = logged_cause(log.get(), address);

	return { error, cause.empty() ? explain(error, plan) : cause };
}

} // namespace mount_p9rdma
