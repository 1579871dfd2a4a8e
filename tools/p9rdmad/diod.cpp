// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "diod.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstring>
#include <sstream>

#include "jail.hpp"
#include "log.hpp"

namespace p9rdmad
{
namespace
{

/* diod keeps as many fids as a client asks for. */
constexpr rlim_t memory_limit = 1 << 30;
/* Also the size of each of its threads' stacks. */
constexpr rlim_t stack_limit = 1 << 20;

Fd find_program()
{
	const char *path = std::getenv("PATH");
	std::istringstream places(std::string(path ? path : "") + ":/usr/sbin");

	for (std::string place; std::getline(places, place, ':');) {
		const std::string file = place + "/diod";

		if (place.starts_with('/') && !access(file.c_str(), X_OK))
			return Fd(check(open(file.c_str(), O_PATH | O_CLOEXEC),
					file));
	}
	throw std::runtime_error(
		"diod was not found; install it, or give --backend");
}

void lower_limit(int resource, rlim_t most)
{
	rlimit limit;

	check(getrlimit(resource, &limit), "getrlimit");
	limit.rlim_cur = std::min(limit.rlim_max, most);
	check(setrlimit(resource, &limit), "setrlimit");
}

} // namespace

std::string describe_exit(int status)
{
	if (WIFSIGNALED(status))
		return std::string("was killed: ") +
		       strsignal(WTERMSIG(status));
	return "exited with status " + std::to_string(WEXITSTATUS(status));
}

Diods::Diods(const Options &options)
	: options_(options), program_(find_program())
{
	int ends[2];

	check(pipe2(ends, O_CLOEXEC | O_NONBLOCK), "pipe");
	log_in_ = Fd(ends[0]);
	log_out_ = Fd(ends[1]);
	if (geteuid())
		log("warning: without root, diod serves only your own user, and is not confined to the exports");
}

Diods::~Diods()
{
	for (const auto &[pid, socket] : running_)
		kill(pid, SIGKILL);
	copy_log();
}

void Diods::become_diod(const Fd &socket, pid_t parent) const
{
	std::vector<const char *> arguments = { "diod",
						"--foreground",
						"--rfdno=0",
						"--wfdno=0",
						"--no-auth",
						"--config-file=/dev/null",
						"--logdest=stderr" };
	const char *environment[] = { "MALLOC_ARENA_MAX=2", nullptr };
	sigset_t none;

	if (!options_.user_database)
		arguments.push_back("--no-userdb");
	for (const std::string &path : options_.policy.exports)
		arguments.insert(arguments.end(), { "--export", path.c_str() });
	arguments.push_back(nullptr);
	try {
		check(dup2(socket.get(), STDIN_FILENO), "dup2");
		check(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
		if (getppid() != parent)
			_exit(EXIT_FAILURE);
		setpgid(0, 0); /* out of reach of the terminal's signals */
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, nullptr);
		lower_limit(RLIMIT_DATA, memory_limit);
		lower_limit(RLIMIT_STACK, stack_limit);
		if (!geteuid())
			enter_jail(options_);
		dup2(log_out_.get(), STDOUT_FILENO);
		dup2(log_out_.get(), STDERR_FILENO);
		fexecve(program_.get(), const_cast<char **>(arguments.data()),
			const_cast<char **>(environment));
		fail("cannot run diod");
	} catch (const std::exception &error) {
		log(error.what());
	}
	_exit(EXIT_FAILURE);
}

void Diods::start()
{
	const pid_t parent = getpid();
	int ends[2];

	check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
	      "socketpair");

	Fd ours(ends[0]), theirs(ends[1]);
	const pid_t pid = check(fork(), "cannot start diod");

	if (!pid)
		become_diod(theirs, parent);
	running_[pid] = std::move(theirs);
	spare_ = std::move(ours);
	spare_pid_ = pid;
}

void Diods::stock_up()
{
	try {
		if (!spare_)
			start();
	} catch (const std::exception &error) {
		log_limited(error.what());
	}
}

Fd Diods::take()
{
	if (!spare_)
		start();
	spare_pid_ = 0;
	return std::move(spare_);
}

/* A hang-up is always reported: it means that the mount is over. */
void Diods::watch(std::vector<pollfd> &fds) const
{
	fds.push_back({ log_in_.get(), POLLIN, 0 });
	for (const auto &[pid, socket] : running_)
		fds.push_back({ socket.get(), 0, 0 });
}

/* diod would wait for its threads, and one may be opening a FIFO for ever. */
void Diods::on_ready(const pollfd &fd)
{
	if (fd.fd == log_in_.get())
		return copy_log();
	for (auto &[pid, socket] : running_) {
		if (socket.get() == fd.fd) {
			kill(pid, SIGKILL);
			socket = Fd();
		}
	}
}

void Diods::on_exit(pid_t pid, int status)
{
	const auto found = running_.find(pid);

	if (found == running_.end())
		return;
	if (found->second && status)
		log_limited("diod " + describe_exit(status));
	running_.erase(found);
	if (pid == spare_pid_)
		spare_ = Fd();
}

/* Its lines hold names that clients chose. */
void Diods::copy_log()
{
	char text[4096];
	const ssize_t length = read(log_in_.get(), text, sizeof(text));
	std::istringstream lines(
		std::string(text, std::max<ssize_t>(length, 0)));

	for (std::string line; std::getline(lines, line);)
		log_limited(line.starts_with("diod: ") ? line :
							 "diod: " + line);
}

} // namespace p9rdmad
