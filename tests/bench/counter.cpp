// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A QEMU plugin that counts what an x86-64 guest executes between two marks.
 * Usage: -accel tcg,thread=single -plugin counter.so,out=FILE[,profile=on]
 *
 * Each region adds "region INSTRUCTIONS STRING-STEPS HOST-NANOSECONDS" to FILE.
 * With a profile, "block ADDRESS INSTRUCTIONS STRING-STEPS" lines come first.
 */
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <span>
#include <string_view>
#include <unordered_map>

#include "marks.hpp"
#include "qemu_plugin.hpp"

namespace
{

using Clock = std::chrono::steady_clock;
using Code = std::span<const uint8_t>;

struct Counts {
	uint64_t instructions;
	/* QEMU runs a REP instruction once for each element that it moves. */
	uint64_t string_steps;
};

/* Translated code points at these counts, and rehashing does not move them. */
std::unordered_map<uint64_t, Counts> blocks;
std::FILE *out;
bool profile;
bool in_region;
Clock::time_point started;

bool is_mark(Code code, bench::Mark which)
{
	constexpr size_t size = sizeof(bench::mark_opcode);

	return code.size() == size + sizeof(which) &&
	       !std::memcmp(code.data(), bench::mark_opcode, size) &&
	       !std::memcmp(code.data() + size, &which, sizeof(which));
}

/* Prefixes with a REP among them, then MOVS, CMPS, STOS, LODS or SCAS. */
bool is_repeated(Code code)
{
	const auto is_rep = [](uint8_t byte) { return (byte & 0xfe) == 0xf2; };
	const auto is_prefix = [&](uint8_t byte) {
		return is_rep(byte) || (byte & 0xfe) == 0x66 ||
		       (byte & 0xf0) == 0x40;
	};

	if (code.empty() || code.back() < 0xa4 || code.back() > 0xaf)
		return false;
	code = code.first(code.size() - 1);
	return std::all_of(code.begin(), code.end(), is_prefix) &&
	       std::any_of(code.begin(), code.end(), is_rep);
}

void expect_region(bool open)
{
	if (in_region != open)
		std::fputs("unbalanced\n", out);
	in_region = !open;
}

void start(unsigned, void *)
{
	expect_region(false);
	for (auto &[address, counts] : blocks)
		counts = {};
	started = Clock::now();
}

void stop(unsigned, void *)
{
	const std::chrono::nanoseconds elapsed = Clock::now() - started;
	Counts total{};

	expect_region(true);
	for (const auto &[address, counts] : blocks) {
		total.instructions += counts.instructions;
		total.string_steps += counts.string_steps;
		if (profile && counts.instructions + counts.string_steps)
			std::fprintf(out,
				     "block %016" PRIx64 " %" PRIu64 " %" PRIu64
				     "\n",
				     address, counts.instructions,
				     counts.string_steps);
	}
	std::fprintf(out, "region %" PRIu64 " %" PRIu64 " %" PRId64 "\n",
		     total.instructions, total.string_steps, elapsed.count());
	std::fflush(out);
}

/* By instruction, since a fault or an MMIO access may leave a block early. */
void translated(uint64_t, qemu_plugin_tb *block)
{
	Counts &counts = blocks[profile ? qemu_plugin_tb_vaddr(block) : 0];

	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		const Code code(static_cast<const uint8_t *>(
					qemu_plugin_insn_data(insn)),
				qemu_plugin_insn_size(insn));
		const bool starts = is_mark(code, bench::Mark::start);

		if (starts || is_mark(code, bench::Mark::stop))
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, starts ? start : stop,
				plugin_no_registers, nullptr);
		else
			qemu_plugin_register_vcpu_insn_exec_inline(
				insn, plugin_inline_add,
				is_repeated(code) ? &counts.string_steps :
						    &counts.instructions,
				1);
	}
}

} // namespace

extern "C" {

int qemu_plugin_version = plugin_abi;

int qemu_plugin_install(uint64_t id, const void *, int argc, char **argv)
{
	for (const std::string_view option : std::span(argv, argc)) {
		if (option.starts_with("out="))
			out = std::fopen(option.substr(4).data(), "we");
		profile |= option == "profile=on";
	}
	if (!out) {
		std::fputs("counter: out= must name a file to write\n", stderr);
		return 1;
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	return 0;
}
}
