// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The supervisor: keeps root, hears nothing from the network, reads the exports,
 * and starts the server again if it ends.
 *
 *   client --RDMA-- server (confined) --socket-- supervisor, and its helpers
 */
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "backend/backend.hpp"
#include "base/log.hpp"
#include "exports/exports_file.hpp"
#include "files/local_source.hpp"
#include "process/answers.hpp"
#include "process/descriptor_store.hpp"
#include "process/export_path.hpp"
#include "process/load_exports.hpp"
#include "process/mount_points.hpp"
#include "process/server.hpp"
#include "process/sync_exports.hpp"

namespace p9rdmad
{
namespace
{

using Clock = std::chrono::steady_clock;

constexpr int tick_ms = 1000;
constexpr std::chrono::seconds restart_delay(1);
constexpr std::chrono::seconds stop_limit(30);
constexpr int exit_usage = 2;

/* So that no socket is given the number of one that was closed. */
void fill_standard_streams()
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			check(open("/dev/null", O_RDWR), "/dev/null");
	}
}

/* Runs @work in a new process, which has @kept and no other file of ours. */
pid_t spawn(const Fd &kept, const std::function<void(Fd)> &work)
{
	constexpr int only_fd = 3;
	const pid_t pid = check(fork(), "cannot start a process");

	if (pid)
		return pid;
	try {
		check(dup2(kept.get(), only_fd), "dup2");
		closefrom(only_fd + 1);
		work(Fd(only_fd));
	} catch (const std::exception &error) {
		log(error.what());
		_exit(EXIT_FAILURE);
	}
	_exit(EXIT_SUCCESS);
}

void spawn_helper(const Fd &kept, const std::function<void(Fd)> &work)
{
	try {
		spawn(kept, [&](Fd fd) {
			prctl(PR_SET_NAME, "p9rdmad-helper");
			work(std::move(fd));
		});
	} catch (const std::exception &error) {
		log_limited(error.what());
	}
}

std::unique_ptr<Source> choose_source(const Options &options)
{
	if (options.backend.empty())
		return std::make_unique<LocalSource>();
	return std::make_unique<Backend>(options.backend);
}

/* For --check and --list. */
int examine(const Options &options, const Source &source)
{
	Resolver resolver;
	const Exports exports = load_exports(options, resolver);

	check_directories(source.local(exports));
	if (options.lists)
		write_all(Fd(STDOUT_FILENO), list_exports(exports),
			  "cannot print the list");
	return EXIT_SUCCESS;
}

/* Landlock can never be widened. */
void check_within(const Exports &fresh, const Exports &first)
{
	for (const Rule &rule : fresh.rules) {
		if (std::ranges::none_of(first.rules, [&](const Rule &old) {
			    return is_within(rule.path, old.path);
		    }))
			throw std::runtime_error(
				"'" + rule.path +
				"' is new, and that needs a restart unless root started p9rdmad");
	}
}

/* Empty if there is none. */
std::string default_state_directory(const Options &options)
{
	const std::string name = "/p9rdmad/" + options.name();
	const char *state = std::getenv("XDG_STATE_HOME"),
		   *home = std::getenv("HOME");

	if (!geteuid())
		return "/var/lib" + name;
	if (state && *state)
		return state + name;
	return home ? home + ("/.local/state" + name) : "";
}

/* A machine with no disk of its own can still serve. */
StableStorage open_storage(const Options &options)
{
	const std::string directory = options.state_directory.empty() ?
					      default_state_directory(options) :
					      options.state_directory;

	require_mounts_above(directory);
	try {
		if (directory.empty())
			fail("HOME is not set", ENOENT);
		return { directory, this_boot() };
	} catch (const std::system_error &error) {
		if (!options.state_directory.empty() ||
		    error.code() == std::errc::io_error)
			throw;
		log(std::string(
			    "warning: using a new key that is not stored, so no mount will outlast a crash without --state-dir: ") +
		    error.what());
		return {};
	}
}

class Supervisor {
public:
	Supervisor(const Options &options, Source &source,
		   DescriptorStore &store);
	int run();

private:
	void start_server();
	void on_signal();
	void reload();
	void on_server_exit(int status);
	void on_upcall();
	void check_exports();

	const Options &options_;
	const Source &source_;
	Resolver resolver_;
	Exports exports_ = load_exports(options_, resolver_);
	const Limits limits_;
	Exports first_exports_; /* of the server that is running */
	Fd signals_ = catch_signals({ SIGTERM, SIGINT, SIGHUP, SIGCHLD });
	StableStorage storage_ = source_.can_resume() ? open_storage(options_) :
							StableStorage();
	/* Whether all that the last server changed is on the disk. */
	bool is_synced_ = storage_.was_synced();
	Fd replies_;
	Fd handed_over_; /* by the last server, for the next */
	pid_t server_ = 0;
	Fd to_server_;
	bool has_listened_ = false;
	Clock::time_point restart_at_;
	Clock::time_point kill_at_ = Clock::time_point::max();
	std::optional<int> exit_status_;
};

Supervisor::Supervisor(const Options &options, Source &source,
		       DescriptorStore &store)
	: options_(options), source_(source), limits_(raise_limits(options)),
	  replies_(store.take("replies")), handed_over_(store.take("mounts"))
{
	if (!replies_) {
		replies_ = Fd(check(memfd_create("replies", MFD_CLOEXEC),
				    "memfd_create"));
		if (source.can_resume())
			DescriptorStore::keep("replies", replies_);
	}
	storage_.take_replies(replies_);
	source.prepare();
	check_exports();
}

/* In a child, so that a disk that is stuck holds up no other export. */
void Supervisor::check_exports()
{
	spawn_helper(signals_, [this](Fd) {
		check_directories(source_.local(exports_));
	});
}

int Supervisor::run()
{
	while (server_ || !exit_status_) {
		if (!exit_status_ && !server_ && Clock::now() >= restart_at_)
			start_server();
		/* It may be stuck on a disk, so it is not waited for. */
		if (server_ && Clock::now() >= kill_at_) {
			kill(server_, SIGKILL);
			break;
		}

		pollfd fds[] = { { signals_.get(), POLLIN, 0 },
				 { to_server_.get(), POLLIN, 0 } };

		poll(fds, std::size(fds), tick_ms);
		if (fds[0].revents)
			on_signal();
		if (fds[1].revents && to_server_)
			on_upcall();
	}
	/* In case the machine is going down. */
	if (handed_over_ && !server_)
		sync_exports(source_.local(exports_),
			     [this] { storage_.note_synced(replies_); });
	return *exit_status_;
}

void Supervisor::start_server()
{
	int ends[2];

	check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends),
	      "socketpair");
	to_server_ = Fd(ends[0]);
	first_exports_ = exports_;

	const Fd theirs(ends[1]);

	/* Only files that were handed over have kept their file systems mounted. */
	if (!is_synced_ && !handed_over_)
		storage_.note_possible_loss();
	give_descriptor(to_server_, replies_);
	give_descriptor(to_server_, std::exchange(handed_over_, Fd()));
	DescriptorStore::drop("mounts");
	server_ = spawn(theirs, [this](Fd socket) {
		Recovery recovery = storage_.recovery();

		recovery.is_synced = is_synced_;
		run_server(options_, source_, limits_, exports_, recovery,
			   std::move(socket), has_listened_);
	});
}

void Supervisor::on_signal()
{
	signalfd_siginfo info;
	int status;

	check(read(signals_.get(), &info, sizeof(info)), "signalfd");
	if (info.ssi_signo == SIGHUP) {
		reload();
	} else if (info.ssi_signo != SIGCHLD && !exit_status_) {
		exit_status_ = EXIT_SUCCESS;
		kill_at_ = Clock::now() + stop_limit;
		if (server_)
			kill(server_, SIGTERM);
	}
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == server_)
			on_server_exit(status);
	}
}

void Supervisor::reload()
{
	try {
		Exports fresh = load_exports(options_, resolver_);

		if (geteuid())
			check_within(source_.local(fresh), first_exports_);
		if (to_server_)
			give_exports(to_server_, fresh);
		exports_ = std::move(fresh);
		check_exports();
	} catch (const std::exception &error) {
		log(std::string(error.what()) +
		    "; the exports stay as they were");
	}
}

/* One that never listened has said why, and would fail again. */
void Supervisor::on_server_exit(int status)
{
	server_ = 0;
	/* It may have left something. */
	while (to_server_)
		on_upcall();
	restart_at_ = Clock::now() + restart_delay;
	if (WIFSIGNALED(status))
		log("the server was killed by signal " +
		    std::to_string(WTERMSIG(status)));
	if (!has_listened_ && !exit_status_)
		exit_status_ = EXIT_FAILURE;
	is_synced_ = !exit_status_ && !handed_over_ &&
		     sync_exports(source_.local(exports_), [] {});
}

void Supervisor::on_upcall()
{
	std::optional<Upcall> upcall = take_upcall(to_server_);

	if (!upcall) {
		to_server_ = Fd();
	} else if (upcall->kind == Upcall::listening) {
		has_listened_ = true;
		log("listening on port " + std::to_string(options_.port));
		sd_notify(false, "READY=1");
	} else if (upcall->kind == Upcall::hand_over) {
		handed_over_ = std::move(upcall->answer_to);
		DescriptorStore::keep("mounts", handed_over_);
	} else {
		const Fd theirs = std::move(upcall->answer_to);

		spawn_helper(theirs, [&](Fd socket) {
			upcall->answer_to = std::move(socket);
			answer(*upcall, exports_, source_, storage_);
		});
	}
}

} // namespace
} // namespace p9rdmad

int main(int argc, char **argv)
{
	using namespace p9rdmad;

	std::optional<Options> options;

	try {
		options = parse_options(argc, argv);
		if (!options)
			return EXIT_SUCCESS;
		fill_standard_streams();
		for (const int ignored : { SIGIO, SIGPIPE, SIGXFSZ })
			signal(ignored, SIG_IGN);
		signal(SIGCHLD, SIG_DFL);

		const std::unique_ptr<Source> source = choose_source(*options);

		if (options->only_check)
			return examine(*options, *source);

		DescriptorStore store;

		return Supervisor(*options, *source, store).run();
	} catch (const std::invalid_argument &mistake) {
		log(std::string(mistake.what()) +
		    (options ? "" : "; see p9rdmad --help"));
		return exit_usage;
	} catch (const std::exception &error) {
		log(error.what());
		return EXIT_FAILURE;
	}
}
