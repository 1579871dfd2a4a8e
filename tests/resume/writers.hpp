/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Two mounts that have leases, and calls as their adaptor would make them. */
#pragma once

#include <gtest/gtest.h>

#include "simulation.hpp"

struct Writers : Simulation {
	/* A file that one of them has open. */
	struct File : p9rdma_opening {
		FakeFs *fs;
	};

	Writers()
		: Simulation(WithNoMount{ .delegates = true }),
		  one(add_mount(16384)), two(add_mount())
	{
		idle(0);
	}

	~Writers() override
	{
		choose_fault = nullptr;
		is_reachable = true;
		for (File &file : files) {
			if (file.file)
				file.fs->close(file);
		}
		idle(2000);
	}

	static FakeFs &used(FakeFs &fs)
	{
		fs.mount.is_lease_used = true;
		return fs;
	}

	File &open(FakeFs &fs, const char *name = "f",
		   u32 flags = O_RDWR | O_CREAT)
	{
		File &file = files.emplace_back(File{ {}, &fs });

		EXPECT_EQ(used(fs).open(fs.root, name,
					flags | P9RDMA_OPEN_WANTS_DELEGATION,
					file),
			  0);
		return file;
	}

	static int close(File &file)
	{
		const int error = file.fs->ask(p9rdma_fs_flush, file, true);

		file.fs->close(file);
		file.file = nullptr;
		return error;
	}

	/* With no @offset, it appends. */
	static int write(File &file, std::optional<u64> offset,
			 const std::string &text)
	{
		FakeIo io(offset ? P9RDMA_WRITE : P9RDMA_APPEND,
			  offset.value_or(0), { text.begin(), text.end() });

		io.may_be_gathered = text.size() <= 65536;
		return std::min(used(*file.fs).run(file, io), 0);
	}

	static std::string read(File &file, u32 most = 100)
	{
		FakeIo io(0, most);
		const int count = file.fs->run(file, io);
		const Data data = io.memory.front(std::max(count, 0));

		return count < 0 ? "error " + std::to_string(-count) :
				   std::string(data.begin(), data.end());
	}

	static int set(File &file, const p9rdma_changes &changes)
	{
		p9rdma_status status;

		return used(*file.fs).ask(p9rdma_fs_setattr, file.entry,
					  &changes, &status);
	}

	static int set_mode(File &file, u32 mode)
	{
		return set(file, { 0, {}, {}, P9RDMA_SET_MODE, mode, 0, 0 });
	}

	static int set_mtime(File &file, s64 seconds)
	{
		return set(file, { 0,
				   {},
				   { seconds, 0 },
				   P9RDMA_SET_MTIME | P9RDMA_GIVEN_MTIME,
				   0,
				   0,
				   0 });
	}

	static p9rdma_status status_of(FakeFs &fs, const File &file)
	{
		p9rdma_status status = {};

		EXPECT_EQ(used(fs).ask(p9rdma_fs_getattr, file.entry, &status),
			  0);
		return status;
	}

	static p9rdma_status look_up(FakeFs &fs, const char *name = "f")
	{
		p9rdma_entry entry = {};

		EXPECT_EQ(used(fs).look_up(fs.root, name, entry), 0);
		return entry.status;
	}

	static int lock(File &file, p9rdma_lock_type type, u64 byte = 0)
	{
		return used(*file.fs).lock(file,
					   { byte, byte, &file, type, false });
	}

	FakeFs &one, &two;
	std::list<File> files;
};
