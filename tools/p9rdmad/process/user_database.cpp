// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "user_database.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <fstream>
#include <set>
#include <sstream>

namespace p9rdmad
{
namespace
{

/* Without its daemon, such a module says that a user or group does not exist. */
constexpr struct {
	const char *module;
	std::string_view socket;
} daemons[] = {
	{ "sss", "/var/lib/sss/pipes/nss" },
	{ "ldap", "/run/nslcd/socket" },
	{ "winbind", "/run/samba/winbindd/pipe" },
};

std::set<std::string> modules_in_use()
{
	std::ifstream file("/etc/nsswitch.conf");
	std::set<std::string> modules;

	for (std::string line, database, word; std::getline(file, line);) {
		std::istringstream words(line.substr(0, line.find('#')));

		std::getline(words >> std::ws, database, ':');
		if (!database.starts_with("passwd") &&
		    !database.starts_with("group") &&
		    !database.starts_with("initgroups"))
			continue;
		while (words >> word)
			modules.insert(word.substr(0, word.find('[')));
	}
	return modules;
}

bool is_listening(std::string_view path)
{
	const Fd probe(
		socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
	sockaddr_un address = { AF_UNIX, {} };

	path.copy(address.sun_path, sizeof(address.sun_path) - 1);
	return !connect(probe.get(), reinterpret_cast<sockaddr *>(&address),
			sizeof(address));
}

Outages find_outages(const std::set<std::string> &modules)
{
	Outages outages = 0;

	for (const auto &[module, socket] : daemons)
		outages = outages << 1 |
			  (modules.contains(module) && !is_listening(socket));
	return outages;
}

int look_up(uint32_t uid, const std::string &given_name, Credentials &user)
{
	errno = 0;

	const passwd *entry = given_name.empty() ? getpwuid(uid) :
						   getpwnam(given_name.c_str());

	if (!entry)
		return !errno || errno == ESRCH ? ENOENT : errno;

	const std::string name = entry->pw_name;
	int count = 64;

	user = { entry->pw_uid, entry->pw_gid, {} };
	do
		user.groups.resize(count);
	while (getgrouplist(name.c_str(), user.gid, user.groups.data(),
			    &count) < 0);
	user.groups.resize(count);
	return 0;
}

} // namespace

/* A daemon may go or come back in the middle, so it is tried before and after. */
int find_user(uint32_t uid, const std::string &name, Credentials &found,
	      Outages &outages)
{
	const std::set<std::string> modules = modules_in_use();

	outages = find_outages(modules);

	const int error = look_up(uid, name, found);

	outages |= find_outages(modules);
	return error;
}

} // namespace p9rdmad
