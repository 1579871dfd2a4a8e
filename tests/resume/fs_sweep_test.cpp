// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Each fault, at each step of each of the file system's requests. */
#include <gtest/gtest.h>
#include <sys/xattr.h>

#include "comparison.hpp"

namespace
{

class Script : public Comparison {
public:
	Script(Fault fault, Step step)
		: Comparison(false), fault_(fault), step_(step),
		  who_(processes.emplace_back(Process{ 0, user(), 022 })),
		  other_(processes.emplace_back(Process{ 1, user(), 0 }))
	{
	}

	void names();
	void data(Descriptor &file);
	void locks(Descriptor &file, Descriptor &rival);
	void run();

	std::set<int> types_met;

private:
	static p9rdmad::Credentials user()
	{
		return { geteuid(), getegid(), {} };
	}

	/*
	 * The fault meets the @nth request of that type, which is not put off for a
	 * fid or a grace period. If that is not done, it is tried again.
	 */
	void at(int type, const std::function<int()> &operation, int error = 0,
		int nth = 0)
	{
		SCOPED_TRACE(type);
		idle(2000);
		for (Descriptor &file : descriptors)
			stat(file);
		stat(who_, "");
		choose_fault = [&](const Message &request,
				   Step step) -> std::optional<Fault> {
			if ((request.type() & ~Placed) != type ||
			    step != step_ || nth--)
				return {};
			note_fault(fault_, step);
			types_met.insert(type);
			return fault_;
		};

		int result = operation();

		idle(0);
		choose_fault = nullptr;
		if (result < 0)
			result = operation();
		EXPECT_EQ(result, error);
		compare_trees();
		settle();
	}

	const Fault fault_;
	const Step step_;
	Process &who_, &other_;
};

void Script::names()
{
	const p9rdma_changes mode = { 0, {}, {}, P9RDMA_SET_MODE, 0750, 0, 0 };
	const p9rdma_changes size = { 9, {}, {}, P9RDMA_SET_SIZE, 0, 0, 0 };
	const Data acl = Message(Data(4))
				 .add(0x70001, 8)
				 .add(0x50004, 8)
				 .add(0x10020, 8)
				 .set(0, 4, 2);
	const char *const name = "system.posix_acl_default";

	at(Tmknodat, [&] { return make(who_, "d", S_IFDIR | 0777); });
	at(Tmknodat, [&] { return make(who_, "d/s", S_IFLNK | 0777, "to"); });
	at(Tmknodat, [&] { return make(who_, "p", S_IFIFO | 0666); });
	at(Topenat, [&] { return open(who_, "f", O_RDWR | O_CREAT | O_EXCL); });
	at(Topenat, [&] { return open(who_, "g", O_RDWR | O_CREAT); });
	at(
		Tlookup, [&] { return stat(who_, "d/s"); }, 0, 1);
	at(Tstatx, [&] { return stat(who_, "d"); });
	at(Treadlinkat, [&] { return read_link(who_, "d/s"); });
	at(Taccess, [&] { return access(who_, "d", R_OK); });
	at(Tfstatfs, [&] { return statfs(who_, "d"); });
	at(Tsetstat, [&] { return change(who_, "d", mode); });
	at(Tsetstat, [&] { return change(who_, "f", size); });
	at(Tlinkat, [&] { return link(who_, "f", "d/h"); });
	at(Trenameat2, [&] { return rename(who_, "g", "d/s", 0); });
	at(Trenameat2,
	   [&] { return rename(who_, "p", "d/s", RENAME_EXCHANGE); });
	at(
		Treaddir, [&] { return list(who_, "d"); }, 0, 1);
	at(Tunlink, [&] { return remove(who_, "d/h", false); });
	at(Tsetxattr, [&] { return set_xattr(who_, "d", name, acl); });
	at(Tgetxattr, [&] { return get_xattr(who_, "d", name, 100); });
	at(Tsetxattr, [&] { return set_xattr(who_, "d", name, {}); });
	/* tmpfs has these since Linux 6.6. */
	if (set_xattr(who_, "f", "user.y", Data()))
		return;
	at(Tsetxattr, [&] {
		return set_xattr(who_, "f", "user.x", pattern(9000),
				 XATTR_CREATE);
	});
	at(
		Tgetxattr, [&] { return get_xattr(who_, "f", "user.x", 9000); },
		0, 1);
}

void Script::data(Descriptor &file)
{
	const Data large = pattern(2 * most_data + 100);
	constexpr int punch = FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE;

	for (const int nth : { 0, 1, 2 }) {
		at(
			Twrite, [&] { return write(file, nth, large, nth); }, 0,
			nth);
		at(
			Tpread,
			[&] { return read(file, 0, large.size(), nth); }, 0,
			nth);
		at(
			Tappend, [&] { return append(file, large); }, 0, nth);
	}
	at(Tsetstat, [&] { return truncate(file, 20000); });
	at(Tfallocate, [&] { return allocate(file, punch, 4096, 4096); });
	at(Tlseek, [&] { return seek(file, 0, true); });
	at(Tcopy, [&] { return copy(file, 30000, file, 0, 10000); });
	at(Tfsync, [&] { return sync(file); });
}

void Script::locks(Descriptor &file, Descriptor &rival)
{
	for (const auto kind : { LockRequest::record, LockRequest::description,
				 LockRequest::flock }) {
		const LockRequest all = { kind, P9RDMA_EXCLUSIVE };
		const LockRequest none = { kind, P9RDMA_UNLOCKED };

		at(Tlock, [&] { return lock(rival, all); });
		if (kind != LockRequest::flock)
			at(Tgetlock, [&] { return test_lock(file, all); });
		at(
			Tnotify, [&] { return lock(file, all, true); }, EAGAIN);
		at(
			Tlock, [&] { return lock(file, all, true); }, EAGAIN);
		at(Tlock, [&] { return lock(rival, none); });
		EXPECT_FALSE(file.awaited);
		EXPECT_EQ(lock(rival, all), EAGAIN);
		EXPECT_EQ(lock(file, none), 0);
	}
}

void Script::run()
{
	names();
	at(Topenat, [&] { return open(who_, "f", O_RDWR); });

	Descriptor &file = descriptors.back();

	data(file);
	ASSERT_EQ(open(other_, "f", O_RDWR), 0);
	locks(file, descriptors.back());
	at(Tclunk, [&] { return close(file), 0; });
	at(Topenat,
	   [&] { return open(who_, "d", O_RDWR | P9RDMA_OPEN_TEMPORARY); });
}

void sweep(Fault fault, std::initializer_list<Step> steps)
{
	const std::set<int> changes = { Topenat,    Tmknodat, Tlinkat,
					Trenameat2, Tunlink,  Tsetstat,
					Tsetxattr,  Tappend,  Tfallocate,
					Tcopy,	    Twrite };
	std::set<int> all = { Tlookup,	Treadlinkat, Tstatx,  Taccess,
			      Tfstatfs, Tgetxattr,   Tnotify, Tpread,
			      Tlseek,	Treaddir,    Tfsync,  Tlock,
			      Tgetlock, Tclunk };

	all.insert(changes.begin(), changes.end());
	for (const Step step : steps) {
		Script it(fault, step);

		SCOPED_TRACE(testing::Message() << "step " << int(step));
		it.run();
		EXPECT_EQ(it.types_met,
			  step == Step::committing ? changes : all);
	}
}

constexpr auto between_jobs = { Step::sent, Step::recorded, Step::answered };
constexpr auto every_step = { Step::sent, Step::started,  Step::committing,
			      Step::done, Step::recorded, Step::answered };

} // namespace

TEST(FsSweep, a_cut_link_changes_nothing)
{
	sweep(Fault::cut, between_jobs);
}

TEST(FsSweep, a_restart_changes_nothing)
{
	sweep(Fault::restart, between_jobs);
}

TEST(FsSweep, a_crash_fails_only_what_cannot_be_known_or_found)
{
	sweep(Fault::crash, every_step);
}

TEST(FsSweep, a_reboot_fails_only_what_has_no_name)
{
	sweep(Fault::reboot, between_jobs);
}

TEST(FsSweep, a_loss_of_power_undoes_nothing_that_was_answered)
{
	sweep(Fault::power_loss, every_step);
}

TEST(FsSweep, nor_does_a_file_system_that_shuts_down)
{
	sweep(Fault::shutdown,
	      { Step::committing, Step::recorded, Step::answered });
}

TEST(FsSweep, a_new_file_does_not_refuse_its_maker_after_a_crash)
{
	if (geteuid())
		GTEST_SKIP() << "only root can be another user";

	Comparison it(true);
	Process &who =
		it.processes.emplace_back(Process{ 0, { 1001, 1001, {} }, 0 });

	it.choose_fault =
		[&, is_due = true](const Message &request,
				   Step step) mutable -> std::optional<Fault> {
		if (request.type() != Topenat || step != Step::done ||
		    !std::exchange(is_due, false))
			return {};
		it.note_fault(Fault::power_loss, step);
		return Fault::power_loss;
	};
	EXPECT_EQ(it.open(who, "f", O_RDWR | O_CREAT, 0444), 0);
	EXPECT_EQ(it.tally["cut short, and done"], 1);
}
