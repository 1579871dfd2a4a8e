// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* System calls yield the same whether requests are folded or not, whatever fails. */
#include <gtest/gtest.h>

#include <random>

#include "system_calls.hpp"

namespace
{

using Call = std::function<int(SystemCalls &)>;

struct Yield {
	bool operator==(const Yield &) const = default;

	int error;
	std::string seen, files;
};

/* A mount that reaches a server of one version, and after a fault one of another. */
struct Trial : Simulation {
	Trial(u8 first_version, u8 next_version)
		: Simulation(false, first_version)
	{
		mount->has_acls = true;
		highest_version = next_version;
		requests = 0;
	}

	Yield perform(const Call &call)
	{
		calls.seen.clear();

		const int error = call(calls);

		return { error, calls.seen, snapshot() };
	}

	/* Neither side is left with a fid. */
	bool ends_cleanly()
	{
		plans.clear();
		choose_fault = nullptr;
		mount->idle(2000);
		return mount->held_fids.empty() && !calls.fails(clunk(0)) &&
		       !server_has_fids();
	}

	SystemCalls calls{ *mount };
};

const Call script[] = {
	[](SystemCalls &c) { return c.mkdir({ "d" }); },
	[](SystemCalls &c) {
		return c.append({ "d", "f" }, "once");
	},
	[](SystemCalls &c) {
		return c.rename({ "d", "f" }, { "g" });
	},
	[](SystemCalls &c) { return c.read({ "g" }); },
	[](SystemCalls &c) { return c.mkfifo({ "p" }); },
	[](SystemCalls &c) { return c.remove({ "d" }, AT_REMOVEDIR); },
};

class FoldingSweep : public testing::Test {
protected:
	FoldingSweep()
	{
		Trial plain(2, 2);

		for (const Call &call : script)
			yields_.push_back(plain.perform(call));
	}

	/* Returns whether the script has so many requests. */
	bool run(u8 first_version, u8 next_version, Simulation::Plan plan)
	{
		/* Whether a change was made is then unknown. */
		const bool may_fail = plan.fault == Fault::power_loss ||
				      plan.step == Step::started ||
				      plan.step == Step::done;
		Trial trial(first_version, next_version);

		trial.plans = { plan };
		for (size_t i = 0; i < std::size(script); i++) {
			const Yield yield = trial.perform(script[i]);

			if (yield.error == EIO && may_fail)
				break;
			EXPECT_TRUE(yield == yields_[i])
				<< "call " << i << ", errno " << yield.error;
		}

		const bool was_reached = trial.requests > plan.request;

		EXPECT_TRUE(trial.ends_cleanly());
		return was_reached && !HasFailure();
	}

	void sweep(u8 first_version, u8 next_version, Fault fault,
		   std::initializer_list<Step> steps)
	{
		for (const Step step : steps) {
			long request = 0;

			while (run(first_version, next_version,
				   { request, step, fault }))
				request++;
			ASSERT_FALSE(HasFailure()) << "request " << request
						   << ", step " << int(step);
			EXPECT_GE(request, 14);
		}
	}

	std::vector<Yield> yields_;
};

const auto between_jobs = { Step::sent, Step::recorded, Step::answered };
const auto everywhere = { Step::sent,	    Step::unfolded, Step::started,
			  Step::committing, Step::done,	    Step::prefetched,
			  Step::recorded,   Step::answered };

Call any_call(std::minstd_rand &random)
{
	const auto any_path = [&] {
		SystemCalls::Path path(1 + random() % 4 / 3);

		for (std::string &name : path)
			name = "abc"[random() % 3];
		return path;
	};
	const SystemCalls::Path path = any_path(), other = any_path();
	const Call calls[] = {
		[=](SystemCalls &c) { return c.stat(path); },
		[=](SystemCalls &c) { return c.read(path); },
		[=](SystemCalls &c) { return c.append(path, other[0]); },
		[=](SystemCalls &c) { return c.mkdir(path); },
		[=](SystemCalls &c) { return c.rename(path, other); },
		[=](SystemCalls &c) { return c.remove(path); },
		[=](SystemCalls &c) { return c.remove(path, AT_REMOVEDIR); },
		[=](SystemCalls &c) { return c.set_xattr(path, other[0]); },
	};

	return calls[random() % std::size(calls)];
}

} // namespace

TEST_F(FoldingSweep, a_cut_link_changes_nothing)
{
	sweep(3, 3, Fault::cut, between_jobs);
}

TEST_F(FoldingSweep, a_crash_fails_only_what_cannot_be_known)
{
	sweep(3, 3, Fault::crash, everywhere);
}

TEST_F(FoldingSweep, nor_does_a_loss_of_power)
{
	sweep(3, 3, Fault::power_loss, between_jobs);
}

TEST_F(FoldingSweep, an_older_server_may_take_over)
{
	sweep(3, 2, Fault::restart, between_jobs);
	sweep(3, 2, Fault::crash, everywhere);
}

TEST_F(FoldingSweep, and_so_may_a_newer)
{
	sweep(2, 3, Fault::restart, { Step::recorded });
}

TEST(FoldingDifferential, any_calls_yield_what_they_do_with_no_folding)
{
	constexpr int calls = 60;

	for (unsigned seed = 1; seed <= 20; seed++) {
		std::minstd_rand random(seed);
		std::vector<std::pair<Call, Yield>> expected;

		for (Trial plain(2, 2); expected.size() < calls;) {
			const Call call = any_call(random);

			expected.emplace_back(call, plain.perform(call));
		}

		Trial trial(3, 3);

		trial.choose_fault = [&](const Message &,
					 Step step) -> std::optional<Fault> {
			if (!std::ranges::count(between_jobs, step) ||
			    random() % 24)
				return {};
			trial.highest_version = random() % 3 ? 3 : 2;
			return random() % 2 ? Fault::cut : Fault::restart;
		};
		for (int index = 0; const auto &[call, yield] : expected) {
			ASSERT_TRUE(trial.perform(call) == yield)
				<< "seed " << seed << ", call " << index;
			index++;
			if (random() % 8 == 0)
				trial.mount->idle(random() % 150);
		}
		EXPECT_TRUE(trial.ends_cleanly()) << seed;
	}
}
