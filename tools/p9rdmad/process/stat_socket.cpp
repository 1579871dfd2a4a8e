// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "stat_socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <thread>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

Fd make_socket(int flags)
{
	return Fd(check(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0),
			"socket"));
}

Fd listen_in(const std::string &directory, const std::string &name)
{
	const std::string path = directory + '/' + name;
	sockaddr_un address = { AF_UNIX, {} };
	const auto *generic = reinterpret_cast<sockaddr *>(&address);
	Fd listener = make_socket(0);

	if (path.size() >= sizeof(address.sun_path))
		fail(path, ENAMETOOLONG);
	path.copy(address.sun_path, path.size());
	if (!mkdir(directory.c_str(), 0755))
		check(chmod(directory.c_str(), 0755), directory);
	/* One that was left behind refuses. */
	if (connect(make_socket(SOCK_NONBLOCK).get(), generic,
		    sizeof(address)) &&
	    errno == ECONNREFUSED)
		unlink(path.c_str());
	check(bind(listener.get(), generic, sizeof(address)), path);
	check(chmod(path.c_str(), 0666), path);
	check(listen(listener.get(), SOMAXCONN), path);
	return listener;
}

} // namespace

Fd open_stat_socket(const Options &options)
try {
	const char *runtime = geteuid() ? std::getenv("XDG_RUNTIME_DIR") :
					  nullptr;

	return listen_in((runtime ? runtime : "/run") + std::string("/p9rdmad"),
			 options.name());
} catch (const std::system_error &error) {
	log(std::string("warning: rdmaxx-stat will not see this server: ") +
	    error.what());
	return {};
}

void answer_for_ever(const Fd &socket,
		     const std::function<std::string()> &describe)
{
	const timeval patience = { 1, 0 };

	for (;;) {
		try {
			const Fd reader(check(accept4(socket.get(), nullptr,
						      nullptr, SOCK_CLOEXEC),
					      "accept"));
			const std::string text = describe();

			setsockopt(reader.get(), SOL_SOCKET, SO_SNDTIMEO,
				   &patience, sizeof(patience));
			send(reader.get(), text.data(), text.size(),
			     MSG_NOSIGNAL);
		} catch (const std::exception &) {
			/* Descriptors or memory are short. The reader gives up. */
			std::this_thread::sleep_for(std::chrono::seconds(1));
		}
	}
}

} // namespace p9rdmad
