// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: differential [--coherent] SEED COUNT LOCAL MOUNT MOUNT
 * Does the same random operations, as several users, in a local directory and
 * through two mounts of another. Fails at the first result that differs.
 *
 * The kernel's 9P client does not look a name up again while it is in use. So while
 * files are held open on one mount, all names go through the other. With --coherent
 * each user has a process on each mount, which holds and locks what it likes.
 */
#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <iostream>

#include "side.hpp"

namespace
{

/* The scenario gives the server the same. */
const std::vector<std::vector<gid_t>> users = {
	{ 0 }, { 3001, 3100 }, { 3002, 3100 }, { 3003 }
};

constexpr unsigned period = 40;

struct Job {
	unsigned seed, count;
	string local, mounts[2];
};

enum Outcome : char { differs, failed_alike, worked };

void hold_files(Side &side)
{
	for (int i = 0; i < 6; i++) {
		if (const int fd = side.open_file(O_RDWR); fd >= 0)
			side.held.push_back(fd);
	}
}

void release_files(Side &side)
{
	for (const int fd : side.held)
		close(fd);
	side.held.clear();
}

void become(const std::vector<gid_t> &ids)
{
	if (seteuid(0) || setgroups(ids.size(), ids.data()) ||
	    setegid(ids[0]) || seteuid(ids[0]))
		std::abort();
}

Outcome compare(unsigned step, const Side (&sides)[2])
{
	if (sides[0].said == sides[1].said)
		return sides[0].worked ? worked : failed_alike;
	std::cout << "step " << step << ", user " << geteuid()
		  << "\nlocal: " << sides[0].said
		  << "\nmount: " << sides[1].said << std::endl;
	return differs;
}

bool replants_at(unsigned step)
{
	return step % period == period / 2 || step == 1;
}

Outcome step_in_one_process(const Job &job, std::mt19937 &random, unsigned step)
{
	static std::vector<int> held[2];
	/* Files are held on the first mount, on the second, or on neither. */
	const unsigned holder = step / period % 3, phase = step % period;
	const bool opens = holder < 2 && !phase;
	const unsigned mount = holder == 2 ? random() % 2 : holder ^ !opens;
	const std::mt19937 seeded(random());
	const auto &user = users[random() % users.size()];
	Side sides[] = { { job.local, held[0], seeded },
			 { job.mounts[mount], held[1], seeded } };

	become(phase && !replants_at(step) ? user : users[0]);
	for (Side &side : sides) {
		if (opens)
			hold_files(side);
		else if (replants_at(step))
			replant(side);
		else if (phase == period - 1)
			release_files(side);
		else
			operate(side);
	}
	return compare(step, sides);
}

/* It takes each step whose number it is sent, and answers with the outcome. */
[[noreturn]] void work(const Job &job, unsigned number, int socket)
{
	std::vector<int> held[2];
	unsigned step;

	become(users[number / 2]);
	/* For /proc/self/fd. */
	prctl(PR_SET_DUMPABLE, 1);
	while (read(socket, &step, sizeof(step)) == sizeof(step)) {
		std::seed_seq seeds = { job.seed, step };
		const std::mt19937 seeded(seeds);
		Side sides[] = { { job.local, held[0], seeded },
				 { job.mounts[number % 2], held[1], seeded } };

		for (Side &side : sides)
			(replants_at(step) ? replant : operate_freely)(side);

		const Outcome outcome = compare(step, sides);

		if (write(socket, &outcome, 1) != 1)
			break;
	}
	_exit(0);
}

std::vector<int> start_processes(const Job &job)
{
	std::vector<int> sockets;

	while (sockets.size() < 2 * users.size()) {
		int ends[2];

		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
			std::abort();
		sockets.push_back(ends[0]);
		if (!fork()) {
			for (const int others : sockets)
				close(others);
			work(job, sockets.size() - 1, ends[1]);
		}
		close(ends[1]);
	}
	return sockets;
}

Outcome step_in_any_process(const Job &job, std::mt19937 &random, unsigned step)
{
	static const std::vector<int> sockets = start_processes(job);
	const int socket =
		sockets[random() % (replants_at(step) ? 2 : sockets.size())];
	Outcome outcome = differs;

	if (write(socket, &step, sizeof(step)) < 0 ||
	    read(socket, &outcome, 1) != 1)
		std::cout << "step " << step << ": its process died\n";
	return outcome;
}

} // namespace

int main(int argc, char **argv)
{
	const bool is_coherent = argc > 1 && argv[1] == string("--coherent");

	if (argc != 6 + is_coherent)
		return 2;
	argv += is_coherent;

	const Job job = { static_cast<unsigned>(std::stoul(argv[1])),
			  static_cast<unsigned>(std::stoul(argv[2])),
			  argv[3],
			  { argv[4], argv[5] } };
	std::mt19937 random(job.seed);
	unsigned successes = 0;

	umask(is_coherent ? 2 : 0);
	for (unsigned step = 0; step < job.count; step++) {
		const Outcome outcome =
			is_coherent ? step_in_any_process(job, random, step) :
				      step_in_one_process(job, random, step);

		if (outcome == differs)
			return 1;
		successes += outcome == worked;
	}
	/* Its processes end with their sockets, and until then hold the mounts. */
	close_range(3, ~0U, 0);
	while (wait(nullptr) > 0)
		continue;
	std::cout << job.count << " operations agree; " << successes
		  << " succeeded\n";
	return successes < job.count / 3;
}
