// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Each fault, at each step of each kind of request. */
#include <gtest/gtest.h>

#include <sys/xattr.h>

#include <random>

#include "simulation.hpp"

namespace
{

struct Action {
	Message request;
	u32 data_size = 0; /* of a read or a write whose data goes apart */
	/* Where it may fail, though no power is lost. */
	enum { nowhere, within_a_job, without_the_process } fails = nowhere;
};

Message named(int type, u32 fid, const std::string &name)
{
	return Message(type, 1).add(fid).text(name);
}

Message write_text(u32 fid, u64 offset, const std::string &text)
{
	return transfer(Twrite, 1, fid, offset, text.size())
		.append({ text.begin(), text.end() });
}

Message lopen(u32 fid, u32 flags)
{
	return Message(Tlopen, 1).add(fid).add(flags);
}

constexpr auto unsafe = Action::within_a_job;
constexpr auto unnamed = Action::without_the_process;
constexpr u32 set_mtime = 0x120;

std::vector<Action> files_and_names()
{
	return {
		{ attach(1, 0, "") },
		{ named(Tmkdir, 0, "d").add(0755).add(0), 0, unsafe },
		{ walk(1, 0, 1, { "d" }) },
		{ walk(1, 1, 2) },
		{ named(Tlcreate, 2, "f").add(O_RDWR | O_EXCL).add(0644).add(0),
		  0, unsafe },
		{ write_text(2, 0, "first") },
		{ transfer(Twrite, 1, 2, 100, 30000), 30000 },
		{ Message(Tfsync, 1).add(2).add(0) },
		{ lock(2, 7, 1, 0, 100) },
		{ lock(2, 7, 2, 40, 20) },
		{ lock(2, 8, 0, 200, 0) },
		{ Message(Tgetlock, 1)
			  .add(2)
			  .add(1, 1)
			  .add(0, 8)
			  .add(1, 8)
			  .add(9)
			  .text("") },
		{ walk(1, 0, 3, { "d", "f" }) },
		{ lopen(3, O_WRONLY | O_APPEND) },
		{ write_text(3, 0, "once"), 0, unsafe },
		{ transfer(Twrite, 1, 3, 0, 20000), 20000, unsafe },
		{ Message(Tfsync, 1).add(3).add(0) },
		{ named(Trenameat, 1, "f").add(0).text("g"), 0, unsafe },
		{ transfer(Tread, 1, 2, 0, 60000), 60000 },
		{ named(Tsymlink, 1, "s").text("target").add(0), 0, unsafe },
		{ named(Tmknod, 1, "p").add(S_IFIFO | 0600).add(0).add(0).add(0),
		  0, unsafe },
		{ Message(Tlink, 1).add(1).add(2).text("h"), 0, unsafe },
		{ setattr(2, 1, 0400) },
		{ write_text(2, 1, "still open") },
		{ setattr(2, 1, 0640) },
		{ setattr(2, 8, 40000), 0, unsafe },
		{ setattr(2, set_mtime, 5) },
		{ getattr(2) },
		{ Message(Tstatfs, 1).add(0) },
		{ walk(1, 1, 4, { "s" }) },
		{ Message(Treadlink, 1).add(4) },
		{ setattr(4, set_mtime, 6) },
		{ Message(Trename, 1).add(4).add(0).text("t"), 0, unsafe },
		{ Message(Tremove, 1).add(4), 0, unsafe },
		{ walk(1, 1, 4) },
		{ lopen(4, O_RDONLY) },
		{ transfer(Treaddir, 1, 4, 0, 2000) },
		{ clunk(4) },
		{ named(Tunlinkat, 1, "h").add(0), 0, unsafe },
		{ walk(1, 0, 4) },
		{ named(Tlcreate, 4, "gone").add(O_RDWR).add(0644).add(0), 0,
		  unsafe },
		{ walk(1, 0, 5, { "gone" }) },
		{ lopen(5, O_WRONLY | O_TRUNC), 0, unsafe },
		{ clunk(5) },
		{ named(Tunlinkat, 0, "gone").add(0), 0, unsafe },
		{ write_text(4, 0, "no name"), 0, unnamed },
		{ transfer(Tread, 1, 4, 0, 100), 0, unnamed },
		{ clunk(4) },
	};
}

std::vector<Action> attributes_and_directories()
{
	return {
		{ walk(1, 0, 4, { "g" }) },
		{ named(Txattrcreate, 4, "user.x").add(2, 8).add(0) },
		{ write_text(4, 0, "ab"), 0, unnamed },
		{ clunk(4), 0, unnamed },
		{ Message(Txattrwalk, 1).add(2).add(4).text("user.x") },
		{ transfer(Tread, 1, 4, 0, 2) },
		{ clunk(4) },
		{ walk(1, 2, 4) },
		{ named(Txattrcreate, 4, "user.x").add(0, 8).add(XATTR_REPLACE) },
		{ clunk(4), 0, unnamed },
		{ named(Tmkdir, 1, "e").add(0700).add(0), 0, unsafe },
		{ named(Trenameat, 1, "e").add(0).text("e"), 0, unsafe },
		{ named(Tunlinkat, 0, "e").add(AT_REMOVEDIR), 0, unsafe },
		{ getattr(3) },
	};
}

std::vector<Action> script()
{
	std::vector<Action> all = files_and_names();

	std::ranges::copy(attributes_and_directories(),
			  std::back_inserter(all));
	return all;
}

/* An errno, and what in the reply must not differ between runs. */
using Result = std::pair<int, Data>;

Result perform(Simulation &simulation, const Action &action)
{
	const int type = action.request.type();
	Buffer data({ { 0, std::max(action.data_size, 1U) } });

	data.fill(pattern(std::max(action.data_size, 1U)));

	const Answer answer = simulation.mount->call(
		action.request, action.data_size ? &data : nullptr);
	const bool is_exact = type == Tread || type == Twrite ||
			      type == Tlock || type == Tgetlock ||
			      type == Treadlink;

	if (answer.error)
		return { -answer.error, {} };
	if (answer.reply.type() == Rlerror)
		return { static_cast<int>(answer.reply.word()), {} };
	if (action.data_size && type == Tread)
		return { 0, data.contents() };
	return { 0, is_exact ? Data(answer.reply) : Data(answer.reply.size()) };
}

/* In a version of the extension. */
class Sweep : public testing::TestWithParam<u8> {
protected:
	Sweep()
	{
		Simulation simulation(false, GetParam());

		snapshots_.push_back(simulation.snapshot());
		for (const Action &action : script_) {
			results_.push_back(perform(simulation, action));
			snapshots_.push_back(simulation.snapshot());
			EXPECT_EQ(results_.back().first, 0) << results_.size();
		}
		requests_ = simulation.requests;
	}

	static bool may_fail(const Action &action, int error,
			     const Simulation::Plan &plan)
	{
		const int type = action.request.type();
		const bool is_within = plan.step == Step::started ||
				       plan.step == Step::done ||
				       (plan.step == Step::committing &&
					plan.fault == Fault::shutdown);

		if (plan.fault == Fault::cut || plan.fault == Fault::restart)
			return false;
		if (action.fails == Action::without_the_process &&
		    error == ESTALE)
			return true;
		if (type == Tremove && error == ESTALE) /* its file has gone */
			return is_within || plan.fault == Fault::power_loss;
		return error == EIO && action.fails == Action::within_a_job &&
		       (is_within || plan.fault == Fault::power_loss);
	}

	/* All is as with no fault, up to the end or to an error that is allowed. */
	void run(const std::vector<Simulation::Plan> &plans)
	{
		Simulation simulation(false, GetParam());

		simulation.disk.emplace(simulation.scratch / "");
		simulation.plans = plans;
		for (size_t i = 0; i < script_.size(); i++) {
			const Result result = perform(simulation, script_[i]);

			if (simulation.requests <= plans.front().request)
				continue;

			const std::string files = simulation.snapshot();

			SCOPED_TRACE("action " + std::to_string(i));
			if (!result.first) {
				ASSERT_TRUE(result == results_[i]);
				ASSERT_EQ(files, snapshots_[i + 1]);
				continue;
			}
			errors_++;
			ASSERT_TRUE(std::ranges::any_of(
				plans,
				[&](const auto &plan) {
					return may_fail(script_[i],
							result.first, plan);
				}))
				<< "errno " << result.first;
			ASSERT_TRUE(files == snapshots_[i] ||
				    files == snapshots_[i + 1]);
			ASSERT_EQ(perform(simulation, { getattr(0) }).first, 0);
			return;
		}
		simulation.plans.clear();
		simulation.mount->idle(2000);
		for (const off_t offset :
		     { 0, 39, 40, 59, 60, 99, 100, 199, 200, 1 << 30 })
			ASSERT_EQ(simulation.is_locked("g", offset),
				  offset < 40 ||
					  (offset >= 60 && offset < 100) ||
					  offset >= 200)
				<< offset;
		reconnects_ +=
			simulation.mount->counters[p9rdma_stat_reconnects];
	}

	void sweep(Fault fault, std::initializer_list<Step> steps)
	{
		for (long request = 0; request < requests_; request++) {
			for (const Step step : steps) {
				SCOPED_TRACE(testing::Message()
					     << "request " << request
					     << ", step " << int(step));
				ASSERT_NO_FATAL_FAILURE(
					run({ { request, step, fault } }));
			}
		}
		/* Only a change has a commit. */
		EXPECT_GE(reconnects_ + errors_,
			  (requests_ * steps.size() -
			   std::ranges::count(steps, Step::committing) *
				   requests_ / 2) *
				  9 / 10);
	}

	const std::vector<Action> script_ = script();
	std::vector<Result> results_;
	std::vector<std::string> snapshots_;
	long requests_ = 0; /* that the server sees of the script */
	size_t errors_ = 0, reconnects_ = 0;
};

} // namespace

INSTANTIATE_TEST_SUITE_P(Version, Sweep, testing::Values(2, 3));

TEST_P(Sweep, a_cut_link_changes_nothing)
{
	sweep(Fault::cut, { Step::sent, Step::recorded, Step::answered });
}

TEST_P(Sweep, a_restart_changes_nothing)
{
	sweep(Fault::restart, { Step::sent, Step::recorded, Step::answered });
}

TEST_P(Sweep, a_crash_fails_only_what_cannot_be_known_or_found)
{
	sweep(Fault::crash, { Step::sent, Step::started, Step::committing,
			      Step::done, Step::recorded, Step::answered });
}

TEST_P(Sweep, a_reboot_fails_only_what_has_no_name)
{
	sweep(Fault::reboot, { Step::sent, Step::recorded, Step::answered });
}

/* The disk forgets what was not synced, so all that was answered must have been. */
TEST_P(Sweep, a_loss_of_power_undoes_nothing_that_was_answered)
{
	sweep(Fault::power_loss,
	      { Step::sent, Step::started, Step::committing, Step::done,
		Step::recorded, Step::answered });
}

TEST_P(Sweep, nor_does_a_file_system_that_shuts_down)
{
	sweep(Fault::shutdown,
	      { Step::committing, Step::recorded, Step::answered });
}

/* They come close together, so most fall within the recovery from the last. */
TEST_P(Sweep, several_faults_in_a_row)
{
	for (unsigned seed = 0; seed < 300; seed++) {
		std::minstd_rand random(seed);
		std::vector<Simulation::Plan> plans;
		long request = static_cast<long>(random() % requests_);

		while (plans.size() < 4) {
			const auto fault = static_cast<Fault>(
				random() % (seed % 2 ? 3 : 5));
			const Step steps[] = { Step::sent, Step::recorded,
					       Step::answered, Step::done };
			const bool is_abrupt = fault == Fault::crash ||
					       fault == Fault::power_loss;

			plans.push_back({ request,
					  steps[random() % (3 + is_abrupt)],
					  fault });
			request += 1 + static_cast<long>(random() % 4);
		}
		SCOPED_TRACE(seed);
		ASSERT_NO_FATAL_FAILURE(run(plans));
	}
}
