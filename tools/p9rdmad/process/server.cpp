// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "server.hpp"

#include <poll.h>

#include <thread>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/rdma/listener.hpp>

#include "confinement.hpp"
#include "fd_messages.hpp"
#include "stat_socket.hpp"

namespace p9rdmad
{
namespace
{

constexpr int tick_ms = 1000;

/* This also loads RDMA's drivers, while their libraries can still be seen. */
void await_device(const Fd &signals, const UpcallClient &upcalls, bool waits)
{
	while (!has_device()) {
		pollfd fds[] = { { signals.get(), POLLIN, 0 },
				 { upcalls.fd(), 0, 0 } };

		if (!waits)
			throw std::runtime_error(
				"no RDMA device was found. See \"rdma link\"; a device also needs ib_uverbs and ibverbs-providers");
		if (poll(fds, std::size(fds), tick_ms) > 0)
			_exit(EXIT_SUCCESS);
	}
}

void serve(Listener &listener, const Fd &signals, UpcallClient &upcalls,
	   CurrentExports &exports, FileServer &files)
{
	while (listener.review()) {
		signalfd_siginfo signal;
		pollfd fds[] = { { signals.get(), POLLIN, 0 },
				 { upcalls.fd(), POLLIN, 0 },
				 { listener.fd(), POLLIN, 0 } };

		poll(fds, std::size(fds), tick_ms);
		if (fds[0].revents) {
			if (read(signals.get(), &signal, sizeof(signal)) < 0 ||
			    signal.ssi_signo != SIGIO)
				return;
			files.delegations.note_lease_breaks();
		}
		if (fds[1].revents) {
			std::optional<Exports> fresh = upcalls.take_exports();

			if (!fresh)
				return;
			exports.replace(std::move(*fresh));
			files.users.expire();
			files.delegations.recall_all();
			log("reloaded the exports");
		}
		if (fds[2].revents)
			listener.on_event();
	}
	log("an RDMA device has gone; starting over");
}

void take_over(SessionTable &sessions, Fd packed)
{
	std::optional<Loader> saved;

	try {
		if (packed)
			saved.emplace(unpack_archive(packed));
	} catch (const std::exception &error) {
		log(std::string(
			    "cannot take over what the last server left: ") +
		    error.what());
	}
	sessions.start(saved ? &*saved : nullptr);
}

void hand_over(SessionTable &sessions, UpcallClient &upcalls)
{
	Saver saved;

	if (sessions.save(saved))
		upcalls.hand_over(pack_archive(saved));
}

/* In a thread of its own, as it may wait. */
void review_for_ever(
	const std::function<void(SessionTable::Clock::time_point)> &review)
{
	std::thread([review] {
		for (;; std::this_thread::sleep_for(
			     std::chrono::milliseconds(tick_ms)))
			review(SessionTable::Clock::now());
	}).detach();
}

void start_reviews(FileServer &files, SessionTable &sessions,
		   CurrentExports &exports)
{
	review_for_ever([&](auto now) {
		sessions.review(now);
		files.delegations.review(now);
	});
	review_for_ever([&](auto now) { files.trees.review(now); });
	review_for_ever([&](auto now) { exports.review(now); });
	std::thread(&LockWatches::poll_for_ever, &files.lock_watches).detach();
}

void start_delegations(Delegations &delegations, const Recovery &recovery)
{
	delegations.on_first_lease = [&delegations] {
		std::thread(&Delegations::watch_for_ever, &delegations).detach();
	};
	delegations.start(recovery.delegation_holders, recovery.writers);
}

void start_answering(const Fd &stat_socket, Listener &listener,
		     const FileServer &files)
{
	std::thread(answer_for_ever, std::cref(stat_socket), [&] {
		return "gauges delegations\n" +
		       files.delegations.counts.text() + listener.describe();
	}).detach();
}

} // namespace

void run_server(const Options &options, const Source &source,
		const Limits &limits, const Exports &exports,
		const Recovery &recovery, Fd to_supervisor, bool waits)
{
	const Fd signals = catch_signals({ SIGTERM, SIGIO });
	const u64 guaranteed = limits.descriptors / 4;
	UpcallClient upcalls(std::move(to_supervisor));
	const Fd replies = upcalls.take_descriptor();
	Fd handed_over = upcalls.take_descriptor();
	FileServer files = { upcalls,
			     Trees(upcalls, limits.nodes),
			     Users(upcalls, options.user_database),
			     geteuid() ? std::optional(geteuid()) :
					 std::nullopt,
			     Limit(guaranteed / options.max_mounts,
				   limits.descriptors - guaranteed),
			     Delegations(upcalls, limits.delegations) };
	const auto make_files =
		[&](const Address &client,
		    const std::optional<HandleKeys> &handle_keys) {
			return source.make_files(
				files,
				std::bind_front(&UpcallClient::connect,
						&upcalls),
				client.text(), handle_keys);
		};
	CurrentExports current(
		std::bind_front(&UpcallClient::resolve, &upcalls),
		std::bind_front(&UpcallClient::name_of, &upcalls));
	SessionContext context = { current, upcalls, make_files };
	SessionTable sessions(context,
			      { options.max_mounts,
				std::chrono::seconds(options.lease_s),
				std::chrono::seconds(options.grace_s) },
			      recovery, replies);
	Serving serving = { context, source.can_resume() ? &sessions : nullptr,
			    options.legacy_msize,
			    Limit(BounceBuffers::small_size,
				  limits.bounce_bytes) };

	current.replace(exports);
	await_device(signals, upcalls, waits);

	const Fd stat_socket = open_stat_socket(options);

	confine(options, source.local(exports), source.capabilities());
	start_delegations(files.delegations, recovery);
	take_over(sessions, std::move(handed_over));

	Listener listener(serving, options.max_mounts);

	listener.listen(options.listen, options.port);
	filter_system_calls();
	upcalls.report_listening();
	try {
		start_reviews(files, sessions, current);
		if (stat_socket)
			start_answering(stat_socket, listener, files);
		serve(listener, signals, upcalls, current, files);
		listener.stop();
		files.delegations.end_write_leases();
		hand_over(sessions, upcalls);
	} catch (const std::exception &error) {
		log(error.what());
		_exit(EXIT_FAILURE);
	}
	_exit(EXIT_SUCCESS);
}

} // namespace p9rdmad
