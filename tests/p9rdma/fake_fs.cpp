// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fake_fs.hpp"

#include <cerrno>

Memory::Memory(const Data &source) : Memory(source.size())
{
	cursor.is_source = true;
	if (!source.empty())
		buffer.fill(source);
}

Memory::Memory(u32 size)
	: buffer({ { 0, std::max(size, 1U) } }), cursor{ &buffer }
{
}

Data Memory::front(size_t size) const
{
	Data data = buffer.contents();

	REQUIRE(size <= data.size());
	data.resize(size);
	return data;
}

FakeIo::FakeIo(u64 from, u32 size) : p9rdma_io{}, memory(size)
{
	data = &memory.cursor;
	offset = from;
	count = size;
	kind = P9RDMA_READ;
}

FakeIo::FakeIo(p9rdma_io_kind how, u64 to, const Data &source)
	: p9rdma_io{}, memory(source)
{
	data = &memory.cursor;
	offset = to;
	total = count = source.size();
	kind = how;
}

FakeFs::Op::Op(FakeFs &from, Subject subject) : p9rdma_op{}, chosen(from.mount)
{
	fs = from.mount.fs;
	caller = &task;
	handle = subject.handle;
	file = subject.file;
	groups = from.user.groups.data();
	nr_groups = from.user.groups.size();
	uid = from.user.uid;
	gid = from.user.gid;
}

FakeFs::Op::~Op()
{
	REQUIRE(!FakeMount::current->locked && !task.polling);
}

int FakeFs::attach(std::string_view path)
{
	mount.options.needs_handles = true;
	if (const int msize = mount.connect(); msize < 0)
		return msize;
	mount.fs = p9rdma_fs_create(mount.trans);
	return mount.fs ? ask(p9rdma_fs_attach, root, text_of(path), &root) :
			  -ENOMEM;
}

int FakeFs::look_up(Subject directory, std::string_view name,
		    p9rdma_entry &entry)
{
	return ask(p9rdma_fs_lookup, directory, text_of(name), &entry);
}

int FakeFs::open(Subject directory, std::string_view name, u32 flags,
		 p9rdma_opening &opened, u32 mode, u32 umask)
{
	opened = {};
	opened.name = text_of(name);
	opened.flags = flags;
	opened.mode = mode;
	opened.umask = umask;
	return ask(p9rdma_fs_open, directory, &opened);
}

void FakeFs::close(const p9rdma_opening &opened, bool waits)
{
	ask(p9rdma_fs_close, opened, waits);
}

int FakeFs::run(const p9rdma_opening &opened, FakeIo &io)
{
	ask(p9rdma_fs_run_io, opened, &io);
	REQUIRE(io.is_done && !io.completions && io.moved <= io.count);
	return io.error ? io.error : static_cast<int>(io.moved);
}

int FakeFs::lock(const p9rdma_opening &opened, const p9rdma_lock &lock,
		 FakeWaiter *waiter)
{
	return ask(p9rdma_fs_lock, opened, &lock, waiter);
}

void p9rdma_io_done(p9rdma_io *io)
{
	REQUIRE(FakeMount::current->locked && io->is_done &&
		io->moved <= io->count);
	REQUIRE(!static_cast<FakeIo *>(io)->completions++);
}

void p9rdma_wake_lock_waiter(p9rdma_lock_waiter *waiter)
{
	REQUIRE(FakeMount::current->locked);
	static_cast<FakeWaiter *>(waiter)->wakes++;
}

namespace
{

struct Gathered : p9rdma_data {
	explicit Gathered(const Data &bytes) : bytes(bytes), memory(bytes)
	{
		static_cast<p9rdma_data &>(*this) = memory.cursor;
	}

	const Data bytes;
	Memory memory;
};

} // namespace

bool p9rdma_gather(p9rdma_data **to, u32 offset, p9rdma_data *from, u32 length)
{
	const Data more = from->buffer->contents();
	Data bytes = *to ? static_cast<Gathered *>(*to)->bytes : Data();

	REQUIRE(bytes.size() == offset && more.size() == length &&
		offset + length <= P9RDMA_MAX_DATA);
	if (kernel.fails("gather"))
		return false;
	bytes.insert(bytes.end(), more.begin(), more.end());
	delete static_cast<Gathered *>(*to);
	*to = new Gathered(bytes);
	return true;
}

void p9rdma_free_gathered(p9rdma_data *gathered)
{
	delete static_cast<Gathered *>(gathered);
}

u64 p9rdma_lease_clock_ms()
{
	return FakeMount::current->now_ms;
}

void p9rdma_set_lease(p9rdma_mount *mount, u64 end_ms)
{
	REQUIRE(mount->locked && end_ms <= mount->now_ms + 10000);
	mount->lease_end_ms = end_ms;
}

bool p9rdma_take_lease_use(p9rdma_mount *mount)
{
	return std::exchange(mount->is_lease_used, false);
}

void p9rdma_recall(p9rdma_mount *mount, u64 inode)
{
	mount->recalled.push_back(inode);
}

void p9rdma_recall_all(p9rdma_mount *mount)
{
	mount->recalls_of_all++;
}
