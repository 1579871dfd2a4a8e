// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a sole writer gathers, who sees it when, and what becomes of it if that is cut off. */
#include <random>

#include "writers.hpp"

using namespace std::chrono_literals;

namespace
{

struct Gathering : testing::Test, Writers {
	using Types = std::vector<int>;

	/* Those of @calls, but for Tnotify. */
	std::vector<int> requests_of(const std::function<void()> &calls)
	{
		std::vector<int> types;

		choose_fault = [&](const Message &request,
				   Step step) -> std::optional<Fault> {
			if (step == Step::sent && request.type() != Tnotify)
				types.push_back(request.type() & ~Placed);
			return {};
		};
		calls();
		idle(0);
		choose_fault = nullptr;
		return types;
	}

	/* Its later locks need no request. */
	File &open_and_lock()
	{
		File &file = open(one);

		EXPECT_EQ(lock(file, P9RDMA_EXCLUSIVE) +
				  lock(file, P9RDMA_UNLOCKED),
			  0);
		EXPECT_EQ(requests_of([&] {
				  EXPECT_EQ(lock(file, P9RDMA_EXCLUSIVE), 0);
			  }),
			  Types());
		return file;
	}

	/* The first mount does not run from here on, until it is called again. */
	void stall_first()
	{
		two.mount.on_pause = [this] {
			delegations().review(
				p9rdmad::Delegations::Clock::now() + 2h);
		};
	}
};

TEST_F(Gathering, a_new_file_with_its_attributes_takes_two_requests)
{
	const Types types = requests_of([&] {
		File &file = open(one);

		ASSERT_TRUE(file.is_write_delegated);
		EXPECT_EQ(status_of(one, file).size, 0);
		EXPECT_EQ(write(file, 0, "one ") + write(file, 4, "two ") +
				  write(file, {}, "three"),
			  0);
		EXPECT_EQ(set_mtime(file, 1234) + set_mode(file, 0751), 0);
		EXPECT_EQ(scratch.status("f").st_size, 0);
		EXPECT_EQ(close(file), 0);
	});

	EXPECT_EQ(types, (Types{ Topenat, Twriteback }));
	EXPECT_EQ(scratch.status("f").st_mtime, 1234);
	EXPECT_EQ(scratch.status("f").st_mode, S_IFREG | 0751);
	EXPECT_EQ(scratch.read("f"), "one two three");
	EXPECT_TRUE(open(one).is_write_delegated) << "its last fid has gone";
}

TEST_F(Gathering, what_could_be_refused_or_gains_nothing_is_not_gathered)
{
	File &file = open(one);
	const p9rdma_changes now = { 0, {}, {}, P9RDMA_SET_MTIME, 0, 0, 0 };

	EXPECT_EQ(requests_of([&] { set(file, now); }), Types{ Tsetstat });
	EXPECT_EQ(requests_of([&] { set_mode(file, 04755); }),
		  Types{ Tsetstat });
	EXPECT_EQ(requests_of([&] { set_mode(file, 0644); }),
		  Types{ Tsetstat });
	one.user.uid++;
	EXPECT_EQ(requests_of([&] { set_mode(file, 0600); }),
		  Types{ Tsetstat });
	one.user.uid--;
	status_of(one, file);
	EXPECT_EQ(requests_of([&] { write(file, 0, "a"); }), Types());
	EXPECT_EQ(requests_of([&] { write(file, 9, "b"); }),
		  (Types{ Twriteback, Twrite }));
	EXPECT_EQ(requests_of([&] { write(file, 10, "c"); }),
		  Types{ Twriteback });
	EXPECT_EQ(requests_of([&] { write(file, 11, "d"); }), Types());
}

TEST_F(Gathering, there_is_none_beside_another_opener_or_on_a_full_disk)
{
	open(two, "f", O_RDONLY | O_CREAT);
	EXPECT_FALSE(open(one, "f").is_write_delegated);
	EXPECT_FALSE(open(one, "g", O_RDWR | O_CREAT | P9RDMA_OPEN_DATA_SYNC)
			     .is_write_delegated);
	scratch.storage_error = EIO;
	scratch.writers.clear();
	inflict(Fault::crash);
	idle(2000);
	look_up(one);
	idle(0);
	EXPECT_FALSE(open(one, "h").is_write_delegated);

	Writers full;

	full.scratch.server.least_room = ~0ULL;
	EXPECT_FALSE(full.open(full.one).is_write_delegated);
}

TEST_F(Gathering, it_is_written_back_within_a_tick_and_by_each_sync)
{
	const std::function<void(File &)> causes[] = {
		[&](File &) { idle(1001); },
		[&](File &file) {
			EXPECT_EQ(one.ask(p9rdma_fs_fsync, file, false), 0);
		},
		[&](File &) {
			EXPECT_EQ(one.ask(p9rdma_fs_syncfs, one.root), 0);
		},
		[&](File &file) {
			EXPECT_EQ(one.ask(p9rdma_fs_flush, file, false), 0);
		},
	};
	File &file = open(one);
	long size = 0;

	for (const auto &cause : causes) {
		ASSERT_EQ(write(file, {}, "x"), 0);
		EXPECT_EQ(scratch.status("f").st_size, size);
		cause(file);
		EXPECT_EQ(scratch.status("f").st_size, ++size);
	}
}

TEST_F(Gathering, each_way_to_look_shows_it)
{
	const std::function<bool(File &, const char *)> looks[] = {
		[&](File &it, auto) { return status_of(one, it).size == 4; },
		[&](File &it, auto) { return status_of(two, it).size == 4; },
		[&](File &, auto name) { return look_up(one, name).size == 4; },
		[&](File &, auto name) { return look_up(two, name).size == 4; },
		[&](File &it, auto) { return read(it) == "text"; },
		[&](File &, auto name) {
			return read(open(one, name, O_RDONLY)) == "text";
		},
		[&](File &, auto name) {
			return read(open(two, name, O_RDONLY)) == "text";
		},
	};
	std::string name;

	for (const auto &look : looks) {
		File &file = open(one, (name += 'f').c_str());

		ASSERT_EQ(requests_of([&] { write(file, 0, "text"); }),
			  Types());
		EXPECT_TRUE(look(file, name.c_str())) << name.size();
	}
}

TEST_F(Gathering, a_program_on_the_server_waits_for_it)
{
	File &file = open(one);
	const auto opens = [&] {
		return bool(p9rdmad::Fd(::open((scratch / "f").c_str(),
					       O_RDONLY | O_NONBLOCK)));
	};

	ASSERT_EQ(write(file, 0, "text"), 0);
	ASSERT_FALSE(opens());
	delegations().note_lease_breaks();
	EXPECT_FALSE(opens());
	idle(0);
	ASSERT_TRUE(opens());
	EXPECT_EQ(scratch.read("f"), "text");
	EXPECT_EQ(requests_of([&] { write(file, 4, "more"); }),
		  Types{ Twrite });
}

TEST_F(Gathering, an_idle_mount_holds_nobody_up_and_keeps_its_delegation)
{
	File &kept = open(one, "kept"), &wanted = open(one, "wanted");

	idle(10000);
	two.mount.on_pause = [] { FAIL(); };
	open(two, "wanted");
	ASSERT_EQ(write(kept, 0, "a"), 0);
	idle(0);
	ASSERT_EQ(write(kept, 1, "b"), 0);
	EXPECT_EQ(requests_of([&] { write(kept, 2, "c"); }), Types());
	EXPECT_EQ(requests_of([&] { write(wanted, 0, "a"); }), Types{ Twrite });
}

TEST_F(Gathering, one_that_is_idle_is_recalled_but_not_revoked)
{
	File &file = open_and_lock();
	const auto now = p9rdmad::Delegations::Clock::now();

	for (const auto later : { 0h, 2h, 3h })
		delegations().review(now + later);
	idle(0);
	EXPECT_TRUE(p9rdmad::Fd(
		::open((scratch / "f").c_str(), O_RDONLY | O_NONBLOCK)));
	EXPECT_TRUE(is_locked("f", 0));
	EXPECT_EQ(requests_of([&] { EXPECT_EQ(write(file, 0, "a"), 0); }),
		  Types{ Twrite });
}

TEST_F(Gathering, a_lock_that_it_has_granted_keeps_others_out)
{
	File &file = open_and_lock(), &rival = open(two);

	EXPECT_EQ(lock(rival, P9RDMA_SHARED), -EAGAIN);
	EXPECT_EQ(lock(file, P9RDMA_UNLOCKED), 0);
	EXPECT_EQ(lock(rival, P9RDMA_SHARED), 0);
}

TEST_F(Gathering, a_second_owner_meets_the_firsts_lock)
{
	File &file = open_and_lock();

	EXPECT_EQ(one.lock(file, { 0, 0, this, P9RDMA_SHARED, false }),
		  -EAGAIN);
}

TEST_F(Gathering, late_writes_never_land_on_a_new_lock_holders_data)
{
	for (const char *name : { "locked", "changed" }) {
		File &file = open(one, name);

		ASSERT_EQ(requests_of([&] { write(file, 0, "late"); }),
			  Types());
		stall_first();

		File &rival = open(two, name);

		ASSERT_EQ(lock(rival, P9RDMA_EXCLUSIVE), 0);
		if (name[0] == 'c')
			ASSERT_EQ(write(rival, 0, "new") + close(rival), 0);
		EXPECT_EQ(one.ask(p9rdma_fs_fsync, file, false), -EIO);
		EXPECT_TRUE(one.mount.logged("have not reached their file"));
		EXPECT_EQ(write(file, 4, "more"), -EIO);
		EXPECT_EQ(close(file), -EIO);
		EXPECT_EQ(one.ask(p9rdma_fs_syncfs, one.root), -EIO);
		EXPECT_EQ(scratch.status(name).st_size, name[0] == 'c' ? 3 : 0);
		idle(0);
	}
	EXPECT_TRUE(server_logged("refused its late writes"));
}

TEST_F(Gathering, late_writes_land_on_a_file_that_was_only_looked_at)
{
	File &file = open(one);

	ASSERT_EQ(write(file, 0, "late"), 0);
	stall_first();
	EXPECT_EQ(look_up(two).size, 0);
	EXPECT_EQ(close(file), 0);
	EXPECT_EQ(scratch.read("f"), "late");
}

/* Its write is on its way before it can learn that its lock has gone. */
TEST_F(Gathering, no_write_lands_under_a_lock_that_was_revoked)
{
	for (const bool restarts : { false, true }) {
		File &file = open_and_lock();

		stall_first();

		File &rival = open(two);

		ASSERT_EQ(lock(rival, P9RDMA_EXCLUSIVE) +
				  write(rival, 0, "new") + close(rival),
			  0);
		if (restarts)
			inflict(Fault::crash);
		EXPECT_EQ(write(file, 0, std::string(70000, 'x')), -EIO);
		EXPECT_TRUE(one.mount.logged("lost a lock"));
		close(file);
		idle(2000);
		EXPECT_EQ(scratch.read("f"), "new");
		look_up(one);
		idle(0);
	}
}

TEST_F(Gathering, a_restart_forgets_no_write_and_no_lock)
{
	for (const Fault fault :
	     { Fault::cut, Fault::restart, Fault::crash, Fault::power_loss }) {
		File &file = open_and_lock();
		const std::string text(static_cast<size_t>(fault) + 1, 'x');

		ASSERT_EQ(requests_of([&] { write(file, 0, text); }), Types());
		inflict(fault);
		EXPECT_EQ(look_up(two).size, text.size());

		File &rival = open(two);

		EXPECT_EQ(lock(rival, P9RDMA_SHARED), -EAGAIN);
		EXPECT_EQ(lock(file, P9RDMA_UNLOCKED) + close(file) +
				  close(rival),
			  0);
		idle(0);
	}
}

TEST_F(Gathering,
       after_a_restart_they_do_not_land_on_what_a_program_has_changed)
{
	File &file = open(one);

	ASSERT_EQ(write(file, 0, "late"), 0);
	inflict(Fault::crash);
	usleep(20000); /* for the file's time to move */
	scratch.write("f", "new");
	EXPECT_EQ(close(file), -EIO);
	EXPECT_EQ(scratch.read("f"), "new");
}

TEST_F(Gathering, a_killed_writer_leaves_at_once_and_loses_nothing)
{
	File &file = open_and_lock();

	ASSERT_EQ(write(file, 0, "text"), 0);
	is_reachable = false;
	inflict(Fault::cut);
	idle(100);
	one.mount.task_state = P9RDMA_TASK_KILLED;

	const u64 start_ms = one.mount.now_ms;

	lock(file, P9RDMA_UNLOCKED);
	EXPECT_EQ(close(file), -EINTR);
	EXPECT_LT(one.mount.now_ms - start_ms, 3000);
	one.mount.task_state = P9RDMA_TASK_LIVE;
	is_reachable = true;
	idle(3000);

	File &next = open(two);

	EXPECT_EQ(lock(next, P9RDMA_EXCLUSIVE), 0);
	EXPECT_EQ(read(next), "text");
}

/* What one file is like, and which of the two mounts has its first byte locked. */
class Model : public Writers {
public:
	explicit Model(u32 seed) : chance_(seed)
	{
		scratch.write("f", "", 0644);
		choose_fault = [this](const Message &request,
				      Step step) -> std::optional<Fault> {
			const bool is_within = step != Step::sent &&
					       step < Step::recorded;

			/*
			 * The server cannot put off a request that may be done, and here
			 * nothing else runs while it waits.
			 */
			if (below(300) || request.type() == Tappend ||
			    request.type() == Topenat ||
			    request.type() == Tsetstat)
				return {};
			return is_within ? Fault::crash :
					   static_cast<Fault>(below(3));
		};
	}

	void step()
	{
		const size_t who = below(8) ? busier_ : !busier_;
		FakeFs &fs = who ? two : one;
		File *&file = open_[who];

		if (!file && below(3)) {
			expect(look_up(fs));
		} else if (!file) {
			file = &open(fs, "f", O_RDWR);
			delegated += file->is_write_delegated;
		} else if (!below(who == busier_ ? 15 : 2)) {
			EXPECT_EQ(close(*std::exchange(file, nullptr)), 0);
			if (locker_ == who)
				locker_.reset();
			idle(0);
			busier_ = below(2);
		} else {
			use(*file, who);
		}
	}

	int delegated = 0;

private:
	size_t below(size_t bound)
	{
		return chance_() % bound;
	}

	void expect(const p9rdma_status &status)
	{
		EXPECT_EQ(status.size, bytes_.size());
		EXPECT_EQ(status.mode, S_IFREG | mode_);
		EXPECT_TRUE(!mtime_ || status.mtime.seconds == mtime_);
	}

	void write_some(File &file)
	{
		const std::string text(1 + below(below(4) ? 300 : 20000),
				       static_cast<char>('a' + below(26)));
		const size_t at = below(4) && bytes_.size() < 50000 ?
					  bytes_.size() :
					  below(999);

		EXPECT_EQ(write(file,
				at == bytes_.size() && below(2) ?
					std::nullopt :
					std::optional(at),
				text),
			  0);
		bytes_.resize(std::max(bytes_.size(), at + text.size()));
		bytes_.replace(at, text.size(), text);
		mtime_ = 0;
	}

	void use(File &file, size_t who)
	{
		switch (below(12)) {
		case 0:
			return expect(status_of(below(4) ? *file.fs :
						who	 ? one :
							   two,
						file));
		case 1:
			EXPECT_TRUE(read(file, 80000) == bytes_);
			return;
		case 2:
			EXPECT_EQ(set_mode(file, mode_ = 0600 | below(0100)),
				  0);
			return;
		case 3:
			EXPECT_EQ(set_mtime(file,
					    mtime_ = 1 + static_cast<s64>(
								 below(999))),
				  0);
			return;
		case 4:
			return idle(below(8) ? 300 : 7000);
		case 5 ... 7:
			EXPECT_EQ(lock(file, locker_ == who ? P9RDMA_UNLOCKED :
							      P9RDMA_EXCLUSIVE),
				  locker_ && locker_ != who ? -EAGAIN : 0);
			locker_ = locker_ == who ?
					  std::nullopt :
					  std::optional(locker_.value_or(who));
			return;
		default:
			write_some(file);
		}
	}

	std::minstd_rand chance_;
	File *open_[2] = {};
	size_t busier_ = 0;
	std::string bytes_;
	u32 mode_ = 0644;
	s64 mtime_ = 0;
	std::optional<size_t> locker_;
};

TEST(GatheringAtRandom, both_mounts_see_one_file_through_any_fault)
{
	s64 delegated = 0, gathered = 0;

	for (u32 seed = 1; seed <= 30 && !HasFailure(); seed++) {
		Model model(seed);

		for (int step = 0; step < 300 && !HasFailure(); step++) {
			SCOPED_TRACE(std::to_string(seed) + '/' +
				     std::to_string(step));
			model.step();
		}
		delegated += model.delegated;
		gathered +=
			model.one.mount.counters[p9rdma_stat_writes_gathered];
	}
	EXPECT_GT(delegated, 100);
	EXPECT_GT(gathered, 100);
}

} // namespace
