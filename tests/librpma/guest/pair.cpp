// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: rpma-pair SERVER-LIBRARY CLIENT-LIBRARY PROGRAM [ARGUMENT...]
 * Runs a program twice at once, as each side, with a socket between the two.
 * A library is the directory of a librpma.so.0, or "built-in". If one side
 * fails, the other is stopped.
 */
#include <csignal>
#include <cstdlib>
#include <err.h>
#include <string>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start(const char *role, const char *library, int socket,
		   char **command)
{
	const pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	setenv("RPMA_ROLE", role, 1);
	setenv("RPMA_PARTNER", std::to_string(dup(socket)).c_str(), 1);
	setenv("LD_LIBRARY_PATH", library, 1);
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

int main(int argc, char **argv)
{
	int sockets[2], status;

	if (argc < 4)
		errx(2, "needs two libraries and a program");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		err(1, "socketpair");

	const pid_t server = start("server", argv[1], sockets[0], argv + 3);
	const pid_t client = start("client", argv[2], sockets[1], argv + 3);

	close(sockets[0]);
	close(sockets[1]);

	const pid_t first = wait(&status);
	const bool first_failed = status;

	if (first_failed)
		kill(first == server ? client : server, SIGTERM);
	wait(&status);
	return first_failed || status;
}
