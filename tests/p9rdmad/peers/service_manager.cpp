// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: service-manager COMMAND...
 * For guests without systemd: runs a service, with a store of descriptors.
 * SIGUSR1 restarts it, and so does its failure. SIGTERM stops it.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <map>
#include <string>

namespace
{

constexpr int first_given_fd = 3, first_stored_fd = 100;
std::map<std::string, int> store;

int listen_for_notices()
{
	const int notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const std::string name = "@notify-" + std::to_string(getpid());
	sockaddr_un address = { AF_UNIX, {} };

	name.copy(address.sun_path + 1, name.size(), 1);
	if (bind(notices, reinterpret_cast<sockaddr *>(&address),
		 sizeof(address.sun_family) + name.size()))
		abort();
	setenv("NOTIFY_SOCKET", name.c_str(), true);
	return notices;
}

bool take_notice(int notices)
{
	char text[200] = "";
	alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	iovec vector = { text, sizeof(text) - 1 };
	msghdr message = { nullptr, 0, &vector, 1, control, sizeof(control), 0 };

	if (recvmsg(notices, &message, MSG_DONTWAIT) < 0)
		return false;

	const char *name = strstr(text, "FDNAME=");

	if (!name)
		return true;
	name += strlen("FDNAME=");
	if (const auto old = store.extract(name))
		close(old.mapped());
	if (const cmsghdr *header = CMSG_FIRSTHDR(&message)) {
		int fd;

		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
		store[name] = fcntl(fd, F_DUPFD_CLOEXEC, first_stored_fd);
		close(fd);
	}
	return true;
}

pid_t start(char **command, const sigset_t &signals)
{
	if (const pid_t pid = fork())
		return pid;

	std::string names;
	int next = first_given_fd;

	for (const auto &[name, fd] : store) {
		dup2(fd, next++);
		names += (names.empty() ? "" : ":") + name;
	}
	if (!store.empty()) {
		setenv("LISTEN_PID", std::to_string(getpid()).c_str(), true);
		setenv("LISTEN_FDS", std::to_string(store.size()).c_str(),
		       true);
		setenv("LISTEN_FDNAMES", names.c_str(), true);
	}
	sigprocmask(SIG_UNBLOCK, &signals, nullptr);
	execvp(command[0], command);
	abort();
}

} // namespace

int main(int, char **argv)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (const int number : { SIGUSR1, SIGTERM, SIGCHLD })
		sigaddset(&signals, number);
	sigprocmask(SIG_BLOCK, &signals, nullptr);

	pollfd fds[] = { { signalfd(-1, &signals, SFD_CLOEXEC), POLLIN, 0 },
			 { listen_for_notices(), POLLIN, 0 } };
	pid_t service = start(argv + 1, signals);
	bool is_stopping = false;

	while (poll(fds, std::size(fds), -1) > 0) {
		signalfd_siginfo info;
		int status;

		if (take_notice(fds[1].fd) ||
		    read(fds[0].fd, &info, sizeof(info)) < 0)
			continue;
		if (info.ssi_signo != SIGCHLD) {
			is_stopping |= info.ssi_signo == SIGTERM;
			kill(service, SIGTERM);
		} else if (waitpid(service, &status, WNOHANG) > 0) {
			if (is_stopping)
				return status != 0;
			while (take_notice(fds[1].fd))
				;
			service = start(argv + 1, signals);
		}
	}
	return EXIT_FAILURE;
}
