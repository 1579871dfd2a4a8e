// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage, under rpma-pair: rpma-bench connect|ping-pong|read|write COUNT [step]
 * The client brackets COUNT operations. Both sides sleep when they wait.
 * With "step", it prints how many userspace instructions each one takes it.
 */
#include <csignal>
#include <err.h>
#include <functional>
#include <map>
#include <x86intrin.h>

#include <tests/bench/region.hpp>

#include "side.hpp"

namespace
{

bool stepping;
volatile long steps;

/* Sets or clears the trap flag, which raises SIGTRAP after each instruction. */
[[gnu::noinline]] void step(bool on)
{
	constexpr uint64_t trap_flag = 0x100;
	struct sigaction action = {};

	action.sa_flags = SA_SIGINFO;
	action.sa_sigaction = [](int, siginfo_t *trap, void *) {
		static void *last;

		/* A "rep" instruction traps for each element. */
		steps = steps + (trap->si_addr != last);
		last = trap->si_addr;
	};
	if (on)
		sigaction(SIGTRAP, &action, nullptr);
	__writeeflags(on ? __readeflags() | trap_flag :
			   __readeflags() & ~trap_flag);
}

/* Does @operation once to warm up, and then @count times. */
void measure(int count, const std::function<void()> &operation)
{
	const bool steps_here = is_client() && stepping;
	const bool counts_here = is_client() && !stepping;

	operation();
	meet();
	if (counts_here)
		bench::start();
	step(steps_here);
	for (int i = 0; i < count; i++)
		operation();
	step(false);
	meet();
	if (counts_here)
		bench::stop(count);
	if (steps_here)
		printf("%ld\n", steps / count);
	meet();
}

/* From the request to the last deletion, with a descriptor sent each way. */
void connect(int count)
{
	Side side(4096);

	measure(count, [&] { Link(side).hang_up(); });
}

/* A round trip of 64 bytes each way. Receives complete on their own queue. */
void ping_pong(int count)
{
	constexpr size_t len = 64;
	constexpr int signal_every = 8;
	Side side(2 * len);

	MUST(rpma_conn_cfg_set_rcq_size(side.cfg, 10));
	MUST(rpma_conn_cfg_set_sq_size(side.cfg, 2 * signal_every));

	Link link(side);
	int sent = 0;
	const auto send = [&] {
		const int turn = sent++ % signal_every;

		/* Only a completion frees a card's send queue. */
		if (turn == signal_every - 1)
			next_success(link.cq);
		MUST(rpma_send(link.conn, side.mr, 0, len,
			       turn ? on_error : always, nullptr));
	};
	const auto post_receive = [&] {
		MUST(rpma_recv(link.conn, side.mr, len, len, nullptr));
	};

	post_receive();
	meet();
	measure(count, [&] {
		if (is_client())
			send();
		next_success(link.rcq);
		post_receive();
		if (is_server())
			send();
	});
	link.hang_up();
}

/* One at a time. */
template <bool Reads> void transfer(int count)
{
	constexpr size_t len = 1 << 20;
	Side side(len);
	Link link(side);

	measure(count, [&] {
		if (is_server())
			return;
		MUST(Reads ? rpma_read(link.conn, side.mr, 0, link.remote, 0,
				       len, always, nullptr) :
			     rpma_write(link.conn, link.remote, 0, side.mr, 0,
					len, always, nullptr));
		/* Without polling first, so that the path is always the same. */
		MUST(rpma_cq_wait(link.cq));
		next_success(link.cq);
	});
	link.hang_up();
}

} // namespace

int main(int argc, char **argv)
try {
	const std::map<std::string, void (*)(int)> cases = {
		{ "connect", connect },
		{ "ping-pong", ping_pong },
		{ "read", transfer<true> },
		{ "write", transfer<false> },
	};

	if (argc < 3 || !cases.contains(argv[1]))
		errx(2, "needs a case and a count");
	check_library();
	stepping = argc > 3;
	cases.at(argv[1])(std::stoi(argv[2]));
} catch (const std::exception &error) {
	errx(1, "%s", error.what());
}
