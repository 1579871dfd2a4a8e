/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The host's fake of the file system's adaptor, on a FakeMount. */
#pragma once

#include "fake_mount.hpp"

inline p9rdma_text text_of(std::string_view text)
{
	return { reinterpret_cast<const u8 *>(text.data()),
		 static_cast<u32>(text.size()) };
}

inline std::string string_of(const p9rdma_handle &handle)
{
	return { handle.bytes, handle.bytes + handle.length };
}

/* A caller's memory, which is to be sent or else to be filled. */
struct Memory {
	explicit Memory(const Data &source);
	explicit Memory(u32 size);

	Data front(size_t size) const;

	Buffer buffer;
	p9rdma_data cursor;
};

struct FakeIo : p9rdma_io {
	/* A read. */
	FakeIo(u64 from, u32 size);
	FakeIo(p9rdma_io_kind how, u64 to, const Data &source);

	Memory memory;
	int completions = 0;
};

struct FakeWaiter : p9rdma_lock_waiter {
	FakeWaiter() : p9rdma_lock_waiter{}
	{
	}

	int wakes = 0;
};

/* What a call is about. */
struct Subject {
	Subject(const p9rdma_entry &entry) : handle(&entry.handle)
	{
	}

	Subject(const p9rdma_opening &opened)
		: handle(&opened.entry.handle), file(opened.file)
	{
	}

	const p9rdma_handle *handle;
	p9rdma_file *file = nullptr;
};

struct FakeUser {
	u32 uid, gid;
	std::vector<u32> groups;
};

struct FakeFs {
	explicit FakeFs(FakeMount &mount) : mount(mount)
	{
	}

	/* Connects first. The msize, or an errno. */
	int attach(std::string_view path = "");

	/* Calls any of the engine's entries that takes an op. */
	template <typename Entry, typename... Arguments>
	auto ask(Entry entry, Subject subject, Arguments... arguments)
	{
		const Op op(*this, subject);

		return entry(&op, arguments...);
	}

	/* These return as the engine does. */

	int look_up(Subject directory, std::string_view name,
		    p9rdma_entry &entry);
	int open(Subject directory, std::string_view name, u32 flags,
		 p9rdma_opening &opened, u32 mode = 0644, u32 umask = 0);
	void close(const p9rdma_opening &opened, bool waits = false);
	/* The error, or else how much has moved. */
	int run(const p9rdma_opening &opened, FakeIo &io);
	int lock(const p9rdma_opening &opened, const p9rdma_lock &lock,
		 FakeWaiter *waiter = nullptr);

	FakeMount &mount;
	FakeUser user{};
	p9rdma_entry root{};

private:
	struct Op : p9rdma_op {
		Op(FakeFs &from, Subject subject);
		~Op();

		const FakeMount::Chosen chosen;
		p9rdma_caller task{};
	};
};
