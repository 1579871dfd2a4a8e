// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What the file system says once a lock, or data that was not synced, is lost. */
#include <gtest/gtest.h>

#include "simulation.hpp"

using namespace std::chrono_literals;

namespace
{

/* It has "f" and "g" open. */
class FsLosses : public testing::Test, protected Simulation {
protected:
	explicit FsLosses(const std::string &options = "rw")
		: Simulation(WithNoMount{})
	{
		scratch.set_exports("@/export *(" + options + ")");
		scratch.write("f", "old");
		scratch.write("g", "old");
		disk.emplace(scratch / "");
		fs = &add_mount();
		f = &open("f");
		g = &open("g");
	}

	~FsLosses() override
	{
		for (p9rdma_opening &file : opened_)
			close(file);
	}

	int try_open(const char *name, u32 flags = O_RDWR)
	{
		return fs->open(fs->root, name, flags, opened_.emplace_back());
	}

	p9rdma_opening &open(const char *name, u32 flags = O_RDWR)
	{
		EXPECT_EQ(try_open(name, flags), 0);
		return opened_.back();
	}

	void close(p9rdma_opening &file)
	{
		if (file.file)
			fs->close(file);
		file.file = nullptr;
	}

	int read(const p9rdma_opening &file)
	{
		FakeIo io(0, 3);

		return fs->run(file, io);
	}

	int write(const p9rdma_opening &file,
		  p9rdma_io_kind kind = P9RDMA_WRITE)
	{
		FakeIo io(kind, 0, { 'n', 'e', 'w' });

		return fs->run(file, io);
	}

	int sync(const p9rdma_opening &file)
	{
		return fs->ask(p9rdma_fs_fsync, file, false);
	}

	int check(const p9rdma_opening &file)
	{
		return fs->ask(p9rdma_fs_flush, file, false);
	}

	int sync_all()
	{
		return fs->ask(p9rdma_fs_syncfs, fs->root);
	}

	int truncate(Subject file)
	{
		const p9rdma_changes changes = { 0, {}, {}, P9RDMA_SET_SIZE,
						 0, 0,	0 };

		return fs->ask(p9rdma_fs_setattr, file, &changes, &status);
	}

	int lock(const p9rdma_opening &file, p9rdma_lock_type type)
	{
		return fs->lock(file, { 0, INT64_MAX, &file, type, true });
	}

	/* The mount is away for too long. */
	void lose_lock(const p9rdma_opening &file)
	{
		ASSERT_EQ(lock(file, P9RDMA_EXCLUSIVE), 0);
		is_reachable = false;
		inflict(Fault::cut);
		idle(100);
		review_after(601s);
		is_reachable = true;
	}

	p9rdma_link link_of(const char *name, const p9rdma_opening *file)
	{
		return { &fs->root.handle, text_of(name),
			 file ? &file->entry.handle : nullptr };
	}

	int rename(const p9rdma_link &from, const p9rdma_link &to)
	{
		return fs->ask(p9rdma_fs_rename, fs->root, &from, &to, 0);
	}

	int unlink(const p9rdma_link &link)
	{
		return fs->ask(p9rdma_fs_unlink, fs->root, &link, false);
	}

	FakeFs *fs;
	p9rdma_opening *f, *g;
	p9rdma_status status{};

private:
	std::list<p9rdma_opening> opened_;
};

using FsLostLocks = FsLosses;

struct FsAsync : FsLosses {
	FsAsync() : FsLosses("rw,async")
	{
	}
};

} // namespace

TEST_F(FsLostLocks, let_nothing_read_or_change_their_file)
{
	const p9rdma_opening &other = open("f");
	const p9rdma_link name = link_of("f", f), spare = link_of("h", f);
	p9rdma_copy in = { g->file, 0, 0, 1, false };
	p9rdma_copy out = { f->file, 0, 0, 1, false };
	const std::string before = snapshot();

	lose_lock(*f);

	const int results[] = {
		read(*f),
		read(other),
		write(other),
		write(other, P9RDMA_APPEND),
		sync(other),
		try_open("f", O_RDONLY),
		try_open("f", O_WRONLY | O_CREAT),
		truncate(other),
		truncate(other.entry),
		unlink(name),
		rename(name, link_of("h", nullptr)),
		rename(link_of("g", g), name),
		fs->ask(p9rdma_fs_link, f->entry, &spare, &status),
		fs->ask(p9rdma_fs_setxattr, f->entry, text_of("user.x"),
			nullptr, 0, 0),
		fs->ask(p9rdma_fs_fallocate, other, 0, 0, 100),
		fs->ask(p9rdma_fs_copy, other, &in),
		fs->ask(p9rdma_fs_copy, *g, &out),
		lock(other, P9RDMA_SHARED),
	};

	for (const int &result : results)
		EXPECT_EQ(result, -EIO) << &result - results;
	EXPECT_EQ(snapshot(), before);
	EXPECT_EQ(fs->ask(p9rdma_fs_getattr, *f, &status), 0);
	EXPECT_EQ(lock(*f, P9RDMA_UNLOCKED), 0);
}

TEST_F(FsLostLocks, leave_other_files_alone)
{
	lose_lock(*f);
	EXPECT_EQ(write(*g), 3);
	EXPECT_EQ(lock(open("g"), P9RDMA_EXCLUSIVE), 0);
	EXPECT_EQ(truncate(g->entry), 0);
	EXPECT_EQ(rename(link_of("g", g), link_of("h", nullptr)), 0);
	EXPECT_EQ(unlink(link_of("h", g)), 0);
	EXPECT_TRUE(mount->logged("lost a lock"));
}

TEST_F(FsLostLocks, are_forgotten_once_all_have_closed_their_file)
{
	p9rdma_opening &other = open("f");

	lose_lock(*f);
	EXPECT_EQ(read(other), -EIO);
	close(*f);
	EXPECT_EQ(try_open("f"), -EIO);
	close(other);
	EXPECT_EQ(write(open("f")), 3);
}

TEST_F(FsLostLocks, of_the_root_directory_leave_all_that_is_in_it)
{
	const p9rdma_new_file directory = { {}, S_IFDIR | 0755, 0, 0, 0 };
	p9rdma_opening &root = open("", O_RDONLY);
	p9rdma_usage usage;
	p9rdma_entry entry;

	lose_lock(root);
	EXPECT_EQ(try_open("", O_RDONLY), -EIO);
	EXPECT_EQ(fs->look_up(fs->root, "f", entry), 0);
	EXPECT_EQ(write(*f) + write(open("new", O_RDWR | O_CREAT)), 6);
	EXPECT_EQ(fs->ask(p9rdma_fs_make, fs->root, text_of("d"), &directory,
			  &entry),
		  0);
	EXPECT_EQ(rename(link_of("g", g), link_of("f", f)), 0);
	EXPECT_EQ(unlink(link_of("f", g)), 0);
	EXPECT_EQ(fs->ask(p9rdma_fs_statfs, fs->root, &usage), 0);
	close(root);
	EXPECT_EQ(try_open("", O_RDONLY), 0);
}

TEST_F(FsLosses, of_power_lose_nothing_on_a_sync_export)
{
	EXPECT_TRUE(f->has_stable_writes);
	EXPECT_EQ(write(*f), 3);
	inflict(Fault::power_loss);
	EXPECT_EQ(scratch.read("f"), "new");
	EXPECT_EQ(write(*f), 3);
	EXPECT_EQ(check(*f) + sync(*f) + sync_all(), 0);
}

TEST_F(FsAsync, lost_data_fails_a_write_a_close_and_a_sync_of_each_descriptor)
{
	const p9rdma_opening &other = open("f");

	EXPECT_FALSE(f->has_stable_writes);
	EXPECT_EQ(write(*f), 3);
	inflict(Fault::power_loss);
	EXPECT_EQ(scratch.read("f"), "old");
	for (const p9rdma_opening *file : { &std::as_const(*f), &other }) {
		EXPECT_EQ(write(*file), -EIO);
		EXPECT_EQ(write(*file), 3);
		EXPECT_EQ(check(*file), -EIO);
		EXPECT_EQ(sync(*file), -EIO);
		EXPECT_EQ(check(*file) + sync(*file), 0);
	}
	EXPECT_EQ(check(*g) + sync(*g), 0);
}

TEST_F(FsAsync, each_kind_of_change_to_data_can_be_lost)
{
	p9rdma_copy copy = { g->file, 0, 0, 1, false };
	const std::function<int()> changes[] = {
		[&] { return write(*f, P9RDMA_APPEND); },
		[&] { return fs->ask(p9rdma_fs_fallocate, *f, 0, 0, 100); },
		[&] { return fs->ask(p9rdma_fs_copy, *f, &copy); },
	};

	for (const auto &change : changes) {
		EXPECT_GE(change(), 0);
		inflict(Fault::power_loss);
		EXPECT_EQ(sync(*f), -EIO) << &change - changes;
	}
	EXPECT_EQ(sync(*g), 0);
}

TEST_F(FsAsync, the_next_to_open_a_file_hears_of_its_loss)
{
	EXPECT_EQ(write(*f), 3);
	close(*f);
	inflict(Fault::power_loss);

	const p9rdma_opening &next = open("f");

	EXPECT_EQ(sync(next), -EIO);
	EXPECT_EQ(sync(next), 0);
}

TEST_F(FsAsync, what_was_synced_is_not_lost)
{
	EXPECT_EQ(write(*f) + sync(*f), 3);
	inflict(Fault::power_loss);
	EXPECT_EQ(write(*g) + sync_all(), 3);
	inflict(Fault::power_loss);
	EXPECT_EQ(scratch.read("f") + scratch.read("g"), "newnew");
	EXPECT_EQ(sync(*f) + sync(*g) + sync_all(), 0);
}

TEST_F(FsAsync, syncfs_goes_on_through_a_fault_that_loses_nothing)
{
	for (const Fault fault :
	     { Fault::cut, Fault::restart, Fault::crash, Fault::reboot }) {
		EXPECT_EQ(write(*f), 3);
		inflict(fault);
		EXPECT_EQ(sync_all(), 0) << int(fault);
	}
}

TEST_F(FsAsync, syncfs_tells_of_a_loss_once_whenever_that_is_noticed)
{
	for (const u32 idle_ms : { 0, 2000 }) {
		EXPECT_EQ(write(*f), 3);
		inflict(Fault::power_loss);
		if (idle_ms)
			idle(idle_ms);
		EXPECT_EQ(sync_all(), -EIO) << idle_ms;
		EXPECT_EQ(sync_all(), 0);
		EXPECT_EQ(sync(*f), -EIO);
	}
}
