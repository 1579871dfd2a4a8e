// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "stats.hpp"

#include <chrono>
#include <utility>

namespace p9rdmad
{
namespace
{

constexpr const char *stage_names[] = RDMAXX_STAGE_NAMES;
constexpr std::pair<const char *, Count Counts::*> values[] = {
	{ "requests", &Counts::requests },
	{ "received_bytes", &Counts::received_bytes },
	{ "sent_bytes", &Counts::sent_bytes },
	{ "rdma_read_bytes", &Counts::rdma_read_bytes },
	{ "rdma_write_bytes", &Counts::rdma_write_bytes },
};

std::string line(const std::string &name, u64 value)
{
	return "value " + name + ' ' + std::to_string(value) + '\n';
}

} // namespace

void Counts::operator+=(const Counts &other)
{
	for (const auto &[name, member] : values)
		this->*member += (other.*member).get();
	for (int stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		for (int word = 0; word <= RDMAXX_NR_BUCKETS; word++)
			times[stage][word] += other.times[stage][word].get();
	}
}

std::string Counts::text() const
{
	std::string text;

	for (const auto &[name, member] : values)
		text += line(name, (this->*member).get());
	for (int stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		text += std::string("time ") + stage_names[stage];
		for (const Count &word : times[stage])
			text += ' ' + std::to_string(word.get());
		text += '\n';
	}
	return text;
}

std::string DelegationCounts::text() const
{
	const u64 gone =
		ended.get(); /* first, as the other never falls short */

	return line("delegations", granted.get() - gone) +
	       line("recalls", recalls.get()) +
	       line("recall_wait_ms", recall_wait_ms.get()) +
	       line("recalls_expired", recalls_expired.get());
}

u64 Stats::steady_us()
{
	using namespace std::chrono;

	return duration_cast<microseconds>(
		       steady_clock::now().time_since_epoch())
		.count();
}

void Stats::enter(u16 index, rdmaxx_stage stage)
{
	Call &call = calls_[index];
	const auto [last, since_us] = call.timer.read();
	const u64 now_us = clock_us_();
	u64 us = now_us - since_us;

	call.timer.enter(stage, now_us);
	if (last == RDMAXX_NR_STAGES) {
		call.queued_us = 0;
	} else if (last == RDMAXX_QUEUE && stage == RDMAXX_WIRE) {
		call.queued_us = us;
	} else {
		us += last == RDMAXX_QUEUE ? call.queued_us : 0;
		counts.times[last][rdmaxx_bucket_of(us)] += 1;
		counts.times[last][RDMAXX_NR_BUCKETS] += us;
	}
}

std::string Stats::depth_text() const
{
	const u64 now_us = clock_us_();
	rdmaxx_depth depth{};
	std::string text;

	for (const Call &call : calls_) {
		if (const auto [stage, since_us] = call.timer.read();
		    stage != RDMAXX_NR_STAGES)
			rdmaxx_depth_add(&depth, stage, since_us, now_us);
	}
	for (int stage = 0; stage < RDMAXX_NR_STAGES; stage++)
		text += std::string("depth ") + stage_names[stage] + ' ' +
			std::to_string(depth.calls[stage]) + ' ' +
			std::to_string(depth.oldest_us[stage]) + '\n';
	return text;
}

} // namespace p9rdmad
