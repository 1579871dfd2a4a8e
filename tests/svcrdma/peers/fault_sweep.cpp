// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage, on the server: SERVER=ADDRESS EXPORT=PATH nfs-fault-sweep FILE
 * Connects, writes FILE and reads it, again and again. Each time, a later one of
 * svcrdma's fault points fails. Prints how many there were.
 */
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <thread>

#include <tests/svcrdma/wire/nfs.hpp>

using namespace client;

namespace
{

const std::string knobs = "/sys/kernel/debug/fail_svcrdma/";

void set(const char *knob, int value)
{
	EXPECT(std::ofstream(knobs + knob) << value << std::flush);
}

Data contents(const std::string &path)
{
	std::ifstream in(path);

	return { std::istreambuf_iterator<char>(in), {} };
}

long counter(const std::string &name)
{
	long value = 0;

	EXPECT(std::ifstream("/sys/module/svcrdma/counters/" + name) >> value);
	return value;
}

long connections()
{
	return counter("connections_accepted") - counter("connections_closed");
}

/* Late work for the last round would count among the next one's fault points. */
void await_connections(long most)
{
	for (int tries = 6000; connections() > most; tries--) {
		expect(tries, "the server to close the last connection");
		std::this_thread::sleep_for(std::chrono::milliseconds(10));
	}
}

struct Outcome {
	bool acknowledged = false;
	std::optional<Data> read_back;
};

Outcome round_trip(const Data &file, const Data &data)
{
	Outcome outcome;

	try {
		Peer peer;

		outcome.acknowledged =
			!write3(peer, file, data, 2).run().word();

		Call read = read3(peer, file, data.size());

		read.offer_write_chunk(data.size(), 2).run();
		outcome.read_back = read.pushed();
	} catch (const std::runtime_error &error) {
		std::fprintf(stderr, "  %s\n", error.what());
	}
	return outcome;
}

int sweep(const std::string &name)
{
	const Data file = find_handle(caretaker(), name);
	const long others = connections();

	set("verbose", 0);
	for (int n = 1;; n++) {
		const Data data = pattern(10000, n);

		await_connections(others);
		set("space", n);
		set("times", 1);
		set("probability", 100);

		const Outcome outcome = round_trip(file, data);

		set("probability", 0);
		if (outcome.acknowledged)
			expect_same(contents(setting("EXPORT") + "/" + name),
				    data);
		if (outcome.read_back)
			expect_same(*outcome.read_back, data);
		if (contents(knobs + "times").at(0) == '1') {
			EXPECT(outcome.acknowledged && outcome.read_back);
			return n - 1;
		}
	}
}

} // namespace

int main(int argc, char **argv)
try {
	expect(argc == 2, "one argument: a file in the export");
	std::printf("%d\n", sweep(argv[1]));
	return 0;
} catch (const std::exception &error) {
	std::fprintf(stderr, "nfs-fault-sweep: %s\n", error.what());
	return 1;
}
