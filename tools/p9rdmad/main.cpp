// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The supervisor: keeps root, hears nothing from the network, and starts the
 * front end and the back ends.
 *
 *   client --RDMA-- front end (a thread for each mount) --socket-- diod
 */
#include <sys/un.h>
#include <sys/wait.h>

#include <chrono>

#include "backend.hpp"
#include "diod.hpp"
#include "front_end.hpp"
#include "log.hpp"

namespace p9rdmad
{
namespace
{

using Clock = std::chrono::steady_clock;

constexpr int tick_ms = 1000;
constexpr std::chrono::seconds restart_delay(1);
constexpr std::chrono::seconds stop_limit(3);
constexpr int exit_usage = 2;

void tell_systemd(std::string_view state)
{
	const char *name = std::getenv("NOTIFY_SOCKET");
	sockaddr_un address = { AF_UNIX, {} };

	if (!name)
		return;

	const size_t length = std::string_view(name).copy(
		address.sun_path, sizeof(address.sun_path));
	const Fd fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));

	if (name[0] == '@')
		address.sun_path[0] = '\0';
	sendto(fd.get(), state.data(), state.size(), 0,
	       reinterpret_cast<sockaddr *>(&address),
	       offsetof(sockaddr_un, sun_path) + length);
}

/* So that no socket is given the number of one that was closed. */
void fill_standard_streams()
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			check(open("/dev/null", O_RDWR), "/dev/null");
	}
}

class Supervisor {
public:
	explicit Supervisor(const Options &options);
	int run();

private:
	void start_front_end();
	void wait_for_events();
	void on_signal();
	void on_ask();
	void on_front_end_exit(int status);

	const Options &options_;
	Fd signals_ = catch_signals({ SIGTERM, SIGINT, SIGCHLD });
	std::optional<Backend> backend_;
	std::optional<Diods> diods_;
	pid_t front_end_ = 0;
	Fd to_front_end_;
	bool has_listened_ = false;
	Clock::time_point restart_at_;
	Clock::time_point kill_at_ = Clock::time_point::max();
	std::optional<int> exit_status_;
};

Supervisor::Supervisor(const Options &options) : options_(options)
{
	raise_limits(options);
	if (options.backend.empty())
		check_answers(diods_.emplace(options).take(), "diod");
	else
		backend_.emplace(options.backend);
}

int Supervisor::run()
{
	while (front_end_ || !exit_status_) {
		if (!exit_status_ && Clock::now() >= restart_at_) {
			if (diods_)
				diods_->stock_up();
			if (!front_end_)
				start_front_end();
		}
		if (front_end_ && Clock::now() >= kill_at_)
			kill(front_end_, SIGKILL);
		wait_for_events();
	}
	return *exit_status_;
}

void Supervisor::start_front_end()
{
	constexpr int only_fd = 3;
	int ends[2];

	check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends),
	      "socketpair");
	to_front_end_ = Fd(ends[0]);

	const Fd theirs(ends[1]);

	front_end_ = check(fork(), "cannot start the front end");
	if (front_end_)
		return;
	try {
		Broker broker(Fd(check(dup2(theirs.get(), only_fd), "dup2")));

		closefrom(only_fd + 1);
		run_front_end(options_, broker, has_listened_);
	} catch (const std::exception &error) {
		log(error.what());
		_exit(EXIT_FAILURE);
	}
	_exit(EXIT_SUCCESS);
}

void Supervisor::wait_for_events()
{
	std::vector<pollfd> fds = { { signals_.get(), POLLIN, 0 },
				    { to_front_end_.get(), POLLIN, 0 } };
	const size_t own = fds.size();

	if (diods_)
		diods_->watch(fds);
	poll(fds.data(), fds.size(), tick_ms);
	for (size_t i = own; i < fds.size(); i++) {
		if (fds[i].revents)
			diods_->on_ready(fds[i]);
	}
	/* Deaths first, so that no dead diod is handed out. */
	if (fds[0].revents)
		on_signal();
	if (fds[1].revents && to_front_end_)
		on_ask();
}

void Supervisor::on_signal()
{
	signalfd_siginfo info;
	int status;

	check(read(signals_.get(), &info, sizeof(info)), "signalfd");
	if (info.ssi_signo != SIGCHLD && !exit_status_) {
		exit_status_ = EXIT_SUCCESS;
		kill_at_ = Clock::now() + stop_limit;
		if (front_end_)
			kill(front_end_, SIGTERM);
	}
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		restart_at_ = Clock::now() + restart_delay;
		if (pid == front_end_)
			on_front_end_exit(status);
		else if (diods_)
			diods_->on_exit(pid, status);
	}
}

/* One that never listened has said why, and would fail again. */
void Supervisor::on_front_end_exit(int status)
{
	front_end_ = 0;
	to_front_end_ = Fd();
	if (WIFSIGNALED(status))
		log("the front end " + describe_exit(status));
	if (!has_listened_ && !exit_status_)
		exit_status_ = EXIT_FAILURE;
}

void Supervisor::on_ask()
{
	Fd socket;

	switch (take_ask(to_front_end_)) {
	case Ask::listening:
		has_listened_ = true;
		log("listening on port " + std::to_string(options_.port));
		return tell_systemd("READY=1");
	case Ask::backend:
		try {
			socket = diods_ ? diods_->take() : backend_->connect();
		} catch (const std::exception &error) {
			log_limited(error.what());
		}
		return give_backend(to_front_end_, socket);
	default:
		to_front_end_ = Fd();
	}
}

} // namespace
} // namespace p9rdmad

int main(int argc, char **argv)
{
	using namespace p9rdmad;

	try {
		const std::optional<Options> options =
			parse_options(argc, argv);

		fill_standard_streams();
		signal(SIGPIPE, SIG_IGN);
		signal(SIGCHLD, SIG_DFL);
		return options ? Supervisor(*options).run() : EXIT_SUCCESS;
	} catch (const std::invalid_argument &mistake) {
		log(std::string(mistake.what()) + "; see p9rdmad --help");
		return exit_usage;
	} catch (const std::exception &error) {
		log(error.what());
		return EXIT_FAILURE;
	}
}
