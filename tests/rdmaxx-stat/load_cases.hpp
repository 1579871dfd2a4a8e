/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Part of stat_test.cpp: the views by host, the troubles, and the metrics. */
#pragma once

#include "busy_server.hpp"

namespace rdmaxx_stat
{

inline String names_of_troubles(const Sample &sample)
{
	String names;

	for (const Trouble &trouble : find_troubles(sample))
		names += trouble.name;
	return names;
}

inline String metrics_of(const Machine &machine, String &state,
			 size_t most_peers = 9, u64 time_ms = 0)
{
	PeerCounters counters(state);
	Sample sample = machine.sample();

	sample.time_ms = time_ms;

	const String text = as_prometheus(sample, counters, most_peers);

	state = counters.saved();
	return text;
}

inline String calls_of(const String &peer, int calls)
{
	return fmt::format(
		"rdmaxx_peer_calls_total{{module=\"svcrdma\",peer=\"{}\"}} {}\n",
		peer, calls);
}

TEST(StatTroubles, are_told_apart)
{
	constexpr Depth none{}, stuck{ 3, 5000000 }, brief{ 3, 900 };
	const Stat b = { "b:1", 100 }, c = { "c:1", 100 };
	const struct {
		const char *name;
		Stat a;
		int lost = 0;
	} cases[] = {
		{ "", { "a:1", 100, { 10, 100, 5 }, { brief, brief, brief } } },
		{ "", { "a:1", 5000 } },
		{ "greedy_client", { "a:1", 30000, { 900, 200, 5 } } },
		{ "slow_storage", { "a:1", 1, {}, { stuck, stuck, none } } },
		{ "slow_storage", { "a:1", 9, { 10, 300000, 5 } } },
		{ "few_threads", { "a:1", 1, {}, { stuck, none, none } } },
		{ "stalled_client", { "a:1", 1, {}, { stuck, none, stuck } } },
		{ "lossy_link", { "a:1", 1, {}, { none, none, stuck } }, 2 },
	};

	for (const auto &each : cases)
		EXPECT_EQ(names_of_troubles(one_second_of(
				  { { 1, each.a }, { 2, b }, { 3, c } },
				  each.lost)),
			  each.name);
	EXPECT_EQ(names_of_troubles(one_second_of(
			  { { 1, { "a:1", 7000, { 3000, 1000 } } } })),
		  "few_threads");
	EXPECT_EQ(names_of_troubles(one_second_of(
			  { { 1, { "a:1", 7000, { 3000, 100 } } } })),
		  "")
		<< "most threads are free, so more would not help";
}

TEST(StatTop, sums_each_host_and_sorts)
{
	const Sample sample = one_second_of({
		{ 1, { "192.0.2.9:1", 10, { 10, 100, 5 }, { { { 1, 70 } } } } },
		{ 2,
		  { "192.0.2.9:2", 30, { 50, 2100, 5 }, { { { 2, 1500 } } } } },
		{ 3, { "[2001:db8::1]:1", 90 } },
	});
	const Files files;
	Top top(files, parse_words({ "--top", "--sort", "Oldest" }));

	// clang-format off
	EXPECT_EQ(top.draw(sample), "\nsvcrdma: 2 hosts, by OLDEST\n"
"HOST         CONNS  CALLS/s  IN/s    OUT/s  QUEUED  SERVING  MOVING  OLDEST  QUEUE  SERVICE  WIRE  ERRORS\n"
"total            3      130    0B  12.7KiB       3        0       0  1.50ms   10us    100us   5us  0\n"
"192.0.2.9        2       40    0B  3.91KiB       3        0       0  1.50ms   40us   1.60ms   5us  0\n"
"2001:db8::1      1       90    0B  8.79KiB       0        0       0       -   10us    100us   5us  0\n");
	// clang-format on
	for (const char key : String("><<<<<<<"))
		EXPECT_TRUE(top.press(key));
	EXPECT_EQ(split(split(top.draw(sample, 5), "\n").back()).at(0),
		  "2001:db8::1");
	EXPECT_FALSE(top.press('q'));
	EXPECT_HAS(failure_of([&] {
			   Top(files, parse_words({ "-Ts", "size" }));
		   }),
		   "the column 'size' is none of HOST CONNS");
}

TEST(StatTop, covers_p9rdmad_and_names_a_mount_by_its_place)
{
	const Machine machine;

	machine.change({
		"run/p9rdmad/5640=value requests 9\nobject 4\nfact peer ::2 port 700\nvalue requests 7\nlater kind of line\nend",
		"run/p9rdmad/5641=value requests 9\nobject 4",
		"sys/module/p9rdma/counters/",
		"sys/module/p9rdma/total/stat=value requests 1",
		"sys/module/p9rdma/mounts/2/stat=fact peer 192.0.2.1:5640\nvalue connected 0",
		"sys/module/p9rdma/mounts/3/stat=fact peer 192.0.2.1:5640\nvalue connected 1",
		"proc/mounts=s /a\\040b 9p trans=rdma,p9rdma_id=2 0 0\ns:/ /c p9rdma addr=s,p9rdma_id=3 0 0",
	});

	const String text = Top(machine.files, {}).draw(machine.sample());

	EXPECT_HAS(text,
		   "trouble: silent_server: p9rdmad/5641 does not answer");
	EXPECT_HAS(
		text,
		"trouble: mount_ended: p9rdma: /a b from 192.0.2.1 has ended");
	EXPECT_HAS(text, "\n/a b  ");
	EXPECT_HAS(text, "\n/c  ");
	EXPECT_HAS(text, "p9rdmad/5640: 1 host");
	EXPECT_EQ(split(split(text, "\n").back()).at(2), "7");
}

TEST(StatMetrics, take_the_gauges_that_a_module_lists)
{
	const Machine machine;
	String state;

	machine.change(
		{ "counters/",
		  "total/stat=gauges a b\nvalue a 1\nvalue b 2\nvalue c 3",
		  "connections/1/stat=value b 4\nvalue c 5" },
		svcrdma.directory());

	const Object object = machine.sample().modules.at(0).objects.at(1);
	const String metrics = metrics_of(machine, state);

	EXPECT_EQ(object.gauges, (Numbers{ { "b", 4 } }));
	EXPECT_EQ(object.counters, (Numbers{ { "c", 5 } }));
	EXPECT_HAS(metrics, "# TYPE rdmaxx_svcrdma_a gauge\n");
	EXPECT_HAS(metrics, "# TYPE rdmaxx_svcrdma_c_total counter\n");
}

/* As 0.1.0, which stays loaded after an upgrade, shows them: with no such line. */
TEST(StatMetrics, know_the_gauges_of_a_module_that_lists_none)
{
	const std::pair<const ModuleType *, const char *> cases[] = {
		{ &svcrdma,
		  "held_bytes memory_bytes pooled_bytes shared_receives" },
		{ &p9rdma,
		  "connected reconnecting requests_in_flight memory_bytes" },
	};

	for (const auto &[type, gauges] : cases) {
		const Machine machine;
		String stat = "total/stat=value stalls 1", state;

		for (const String &name : split(gauges))
			stat += "\nvalue " + name + " 1";
		machine.change({ "counters/", stat }, type->directory());
		EXPECT_EQ(machine.sample().modules.at(0).total.counters,
			  (Numbers{ { "stalls", 1 } }));
		EXPECT_HAS(metrics_of(machine, state),
			   String(type->name) + "_memory_bytes gauge\n");
	}
}

TEST(StatMetrics, go_on_rising_through_a_reconnect)
{
	const Machine machine;
	String state = "{\"modules\":{\"cut short";

	show(machine, { { 1, { "a:1", 10 } }, { 2, { "a:2", 20 } } });
	EXPECT_HAS(metrics_of(machine, state), calls_of("a", 30));
	show(machine, { { 2, { "a:2", 21 } }, { 3, { "a:3", 2 } } });
	EXPECT_HAS(metrics_of(machine, state), calls_of("a", 33));
	show(machine, {});
	EXPECT_HAS(metrics_of(machine, state), calls_of("a", 33));
	EXPECT_EQ(metrics_of(machine, state, 9, 3600001).find("peer="),
		  String::npos);
}

TEST(StatMetrics, label_only_the_busiest_peers)
{
	const Machine machine;
	String state;

	show(machine, { { 1, { "a:1", 10 } },
			{ 2, { "b:1", 20 } },
			{ 3, { "c:1", 5 } } });
	EXPECT_HAS(metrics_of(machine, state, 1),
		   calls_of("b", 20) + calls_of("other", 15));
	show(machine, { { 1, { "a:1", 30 } }, { 2, { "b:1", 30 } } });
	EXPECT_HAS(metrics_of(machine, state, 1),
		   calls_of("b", 30) + calls_of("other", 35));
	show(machine, { { 1, { "a:1", 130 } }, { 2, { "b:1", 31 } } });
	EXPECT_HAS(metrics_of(machine, state, 1),
		   calls_of("a", 100) + calls_of("other", 36));
}

TEST(StatMetrics, have_cumulative_buckets_and_quoted_labels)
{
	const Machine machine;
	String state;

	show(machine, { { 1, { "\"\\\xff:1", 3 } } });

	const String text = metrics_of(machine, state);

	EXPECT_HAS(text, "stage=\"service\",le=\"0.000064\"} 0\n");
	EXPECT_HAS(text, "stage=\"service\",le=\"0.000256\"} 3\n");
	EXPECT_HAS(text, "stage=\"service\",le=\"+Inf\"} 3\n");
	EXPECT_HAS(text,
		   "_sum{module=\"svcrdma\",stage=\"service\"} 0.000300\n");
	EXPECT_HAS(
		text,
		"rdmaxx_errors_total{module=\"svcrdma\",cause=\"stalled\"} 0\n");
	EXPECT_HAS(text, calls_of(R"(\"\\\\xff)", 3));
}

} // namespace rdmaxx_stat
