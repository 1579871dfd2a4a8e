// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A QEMU plugin that counts what an x86-64 guest executes in a region.
 * Usage: -accel tcg,thread=single
 *        -plugin counter.so,out=FILE[,profile=on][,control=PATH]
 *
 * The guest bounds a region with marks. Or the host does, unseen by the guest:
 * it writes "start" or "stop" to the pipe PATH.in, and PATH.out echoes it.
 * With that pipe, the guest boots at full speed and nothing is counted until
 * "arm", which is echoed once the guest has run some code that is new to it.
 * Before that, "timer ADDRESS" and "not-timer ADDRESS", in hexadecimal, say where
 * a guest of one CPU enters and leaves its timer interrupt.
 *
 * Each region adds "region INSTRUCTIONS STRING-STEPS HOST-NANOSECONDS TIMER" to
 * FILE. TIMER is how many of the instructions were in timer interrupts.
 * With a profile, lines of "block ADDRESS COUNT... CALLEE" come first, with the
 * counts in the order of enum Count.
 */
#include <array>
#include <atomic>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>

#include "qemu_plugin.hpp"
#include "x86.hpp"

namespace
{

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

enum Count {
	instructions,
	/* QEMU runs a REP instruction once for each element that it moves. */
	string_steps,
	entries,
	bytes_stored,
	bytes_copied,
	bytes_cleared,
	calls,
	nr_counts
};

using Counts = std::array<uint64_t, nr_counts>;

struct Block {
	Counts running; /* written only by translated code, with no lock */
	Counts at_start;
	uint64_t callee;

	Counts now()
	{
		Counts counts;

		for (size_t i = 0; i < nr_counts; i++)
			counts[i] = std::atomic_ref(running[i]).load();
		return counts;
	}
};

std::mutex lock;
/* Translated code points at these counts, and rehashing does not move them. */
std::unordered_map<uint64_t, Block> blocks;
enum class State { off, wanted, flushing, on };
std::atomic<State> state = State::on;
std::FILE *out;
bool profile;
bool in_region;
Clock::time_point started;

/* A timer interrupt calls the same functions as other work, so it is bounded. */
struct Timer {
	std::unordered_map<uint64_t, bool> bounds; /* true at its entry */
	uint64_t executed; /* by the whole guest, as Block::running is written */
	std::optional<uint64_t> entered_at;
	std::atomic<uint64_t> in_region;
} timer;

void enter_timer(unsigned, void *)
{
	timer.entered_at = timer.executed;
}

void leave_timer(unsigned, void *)
{
	if (timer.entered_at)
		timer.in_region += timer.executed - *timer.entered_at;
	timer.entered_at.reset();
}

void expect_region(bool open)
{
	if (in_region != open)
		std::fputs("unbalanced\n", out);
	in_region = !open;
}

void start(unsigned, void *)
{
	const std::lock_guard guard(lock);

	expect_region(false);
	for (auto &[address, block] : blocks)
		block.at_start = block.now();
	timer.in_region = 0;
	started = Clock::now();
}

void print_block(uint64_t address, const Counts &counts, uint64_t callee)
{
	std::fprintf(out, "block %016" PRIx64, address);
	for (const uint64_t count : counts)
		std::fprintf(out, " %" PRIu64, count);
	std::fprintf(out, " %016" PRIx64 "\n", callee);
}

void stop(unsigned, void *)
{
	const std::lock_guard guard(lock);
	const std::chrono::nanoseconds elapsed = Clock::now() - started;
	const uint64_t in_timer = timer.in_region;
	Counts total{};

	expect_region(true);
	for (auto &[address, block] : blocks) {
		Counts counts = block.now();

		if (counts == block.at_start)
			continue;
		for (size_t i = 0; i < nr_counts; i++) {
			counts[i] -= block.at_start[i];
			total[i] += counts[i];
		}
		if (profile)
			print_block(address, counts, block.callee);
	}
	std::fprintf(out,
		     "region %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRIu64 "\n",
		     total[instructions], total[string_steps], elapsed.count(),
		     in_timer);
	std::fflush(out);
}

void obey(const std::string &path)
{
	std::ifstream orders(path + ".in");
	std::ofstream answers(path + ".out");

	for (std::string order; orders >> order;) {
		if (order == "arm") {
			state = State::wanted;
			while (state != State::on)
				std::this_thread::sleep_for(10ms);
		} else if (order.ends_with("timer")) {
			uint64_t address = 0;

			orders >> std::hex >> address;
			timer.bounds[address] = order == "timer";
		} else {
			(order == "start" ? start : stop)(0, nullptr);
		}
		answers << order << std::endl;
	}
}

void follow_timer(qemu_plugin_insn *insn, const bench::Instruction &code)
{
	const auto bound = timer.bounds.find(qemu_plugin_insn_vaddr(insn));

	if (bound != timer.bounds.end())
		qemu_plugin_register_vcpu_insn_exec_cb(
			insn, bound->second ? enter_timer : leave_timer,
			plugin_no_registers, nullptr);
	if (!code.is_repeated())
		qemu_plugin_register_vcpu_insn_exec_inline(
			insn, plugin_inline_add, &timer.executed, 1);
}

void instrument(qemu_plugin_insn *insn, Block &block, bool is_first)
{
	const size_t size = qemu_plugin_insn_size(insn);
	const bench::Instruction code(
		{ static_cast<const uint8_t *>(qemu_plugin_insn_data(insn)),
		  size });
	const bool starts = code.is_mark(bench::Mark::start);
	const auto add = [&](Count count, uint64_t amount) {
		if (amount)
			qemu_plugin_register_vcpu_insn_exec_inline(
				insn, plugin_inline_add, &block.running[count],
				amount);
	};

	if (starts || code.is_mark(bench::Mark::stop)) {
		qemu_plugin_register_vcpu_insn_exec_cb(insn,
						       starts ? start : stop,
						       plugin_no_registers,
						       nullptr);
		return;
	}
	add(code.is_repeated() ? string_steps : instructions, 1);
	if (!timer.bounds.empty())
		follow_timer(insn, code);
	if (!profile)
		return;
	add(entries, is_first);
	add(bytes_stored, code.stores());
	add(bytes_copied, code.copies());
	add(bytes_cleared, code.clears());
	if (const auto to = code.target(qemu_plugin_insn_vaddr(insn) + size)) {
		block.callee = to;
		add(calls, 1);
	}
}

void translated(uint64_t id, qemu_plugin_tb *tb);

void flushed(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	state = State::on;
}

/* By instruction, since a fault or an MMIO access may leave a block early. */
void translated(uint64_t id, qemu_plugin_tb *tb)
{
	/* Only on a CPU's thread does a reset discard what was translated. */
	if (state == State::wanted) {
		state = State::flushing;
		qemu_plugin_reset(id, flushed);
	}
	if (state != State::on)
		return;

	const std::lock_guard guard(lock);
	Block &block = blocks[profile ? qemu_plugin_tb_vaddr(tb) : 0];

	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		instrument(qemu_plugin_tb_get_insn(tb, i), block, i == 0);
}

} // namespace

extern "C" {

int qemu_plugin_version = plugin_abi;

int qemu_plugin_install(uint64_t id, const void *, int argc, char **argv)
{
	std::string control;

	for (const std::string_view option : std::span(argv, argc)) {
		if (option.starts_with("out="))
			out = std::fopen(option.substr(4).data(), "we");
		if (option.starts_with("control="))
			control = option.substr(8);
		profile |= option == "profile=on";
	}
	if (!out) {
		std::fputs("counter: out= must name a file to write\n", stderr);
		return 1;
	}
	if (!control.empty()) {
		state = State::off;
		std::thread(obey, control).detach();
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	return 0;
}
}
