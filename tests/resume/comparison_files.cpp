// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Opening and closing, and the operations on an open file's data. */
#include <sys/uio.h>

#include "comparison.hpp"

using p9rdmad::Fd;
using std::to_string;

namespace
{

std::string details_of(const Descriptor &file, u64 offset = 0, u64 length = 0)
{
	return "file " + to_string(file.inode) + ' ' + to_string(offset) + '+' +
	       to_string(length);
}

int move(FakeFs &fs, const Descriptor &file, FakeIo &io, bool submits)
{
	if (!submits)
		return fs.run(file.remote, io);
	fs.ask(p9rdma_fs_submit_io, file.remote, &io);
	fs.ask(p9rdma_fs_await_io, file.remote, &io);
	return io.error ? io.error : static_cast<int>(io.moved);
}

/* So is what lies beyond its end. */
bool is_zeros(const Fd &file, u64 from, u64 to)
{
	Data data(to - from);

	REQUIRE(pread(file.get(), data.data(), data.size(), off_t(from)) >= 0);
	return data == Data(data.size());
}

bool is_temporary(u32 flags)
{
	return flags & P9RDMA_OPEN_TEMPORARY;
}

} // namespace

/* It leaves alone what the server does, which is for the VFS to open or refuse. */
std::string Comparison::open_locally(const Path &path, mode_t mode,
				     Descriptor &file) const
{
	const bool has_name = !is_temporary(file.flags);
	const Fd in = find_locally(has_name ? parent_of(path) : path);
	const char *name = has_name && !path.empty() ? name_of(path).data() :
						       ".";
	int flags = int(file.flags) | (has_name ? 0 : O_TMPFILE);
	struct stat status;

	if (has_name && !(flags & O_EXCL) &&
	    !fstatat(in.get(), name, &status, AT_SYMLINK_NOFOLLOW)) {
		if (!S_ISREG(status.st_mode) &&
		    (!S_ISDIR(status.st_mode) || flags))
			return "not opened: " + text_for(status);
		flags &= ~O_CREAT; /* for fs.protected_regular */
	}
	file.local = Fd(int(sys(openat(in.get(), name, flags, mode))));
	status = status_of(file.local);
	file.inode = status.st_ino;
	file.has_had_name = has_name;
	return text_for(status);
}

int Comparison::open(Process &who, const Path &path, u32 flags, mode_t mode)
{
	const long losses = losses_;
	Descriptor file = { who, flags };
	const auto remote = [&] {
		const bool has_name = !is_temporary(flags);

		must(fs_of(who).open(find(who,
					  has_name ? parent_of(path) : path),
				     has_name ? name_of(path) : "", flags,
				     file.remote, mode, who.umask));
		return (file.remote.file ? "" : "not opened: ") +
		       text_for(file.remote.entry.status);
	};
	const auto local = [&] { return open_locally(path, mode, file); };
	const auto keep = [&] {
		file.may_be_lost = losses != losses_;
		if (file.remote.file && file.local)
			descriptors.push_back(std::move(file));
		else if (file.remote.file)
			fs_of(who).close(file.remote);
	};

	try {
		const int error = compare(
			{ is_temporary(flags) ? "open temporary" : "open",
			  path + ' ' + to_string(flags), who, remote, local,
			  bool(flags & O_CREAT) });

		keep();
		return error;
	} catch (const std::runtime_error &) {
		keep();
		throw;
	}
}

void Comparison::close(Descriptor &file)
{
	history_.push_back("close " + details_of(file));
	unlock_all(file);
	fs_of(file.process).close(file.remote, !status_of(file.local).st_nlink);
	descriptors.remove_if(
		[&](const Descriptor &each) { return &each == &file; });
}

int Comparison::stat(Descriptor &file)
{
	const auto remote = [&] {
		p9rdma_status status;

		must(fs_of(file.process)
			     .ask(p9rdma_fs_getattr, file.remote, &status));
		return with_links(status);
	};
	const auto local = [&] {
		const struct stat status = status_of(file.local);

		return text_for(status) + " links " +
		       to_string(status.st_nlink);
	};

	return compare({ "fstat",
			 details_of(file),
			 file.process,
			 remote,
			 local,
			 false,
			 { &file } });
}

int Comparison::read(Descriptor &file, u64 offset, u32 size, bool submits)
{
	const long losses = losses_;
	const auto remote = [&] {
		FakeIo io(offset, size);
		const Data data = io.memory.front(
			must(move(fs_of(file.process), file, io, submits)));

		file.may_be_lost = losses != losses_;
		return digest_of(std::string(data.begin(), data.end()));
	};
	const auto local = [&] {
		std::string data(size, 0);

		data.resize(sys(pread(file.local.get(), data.data(), size,
				      off_t(offset))));
		return digest_of(data);
	};

	return compare(
		{ status_of(file.local).st_nlink ? "read" : "read unlinked",
		  details_of(file, offset, size),
		  file.process,
		  remote,
		  local,
		  false,
		  { &file } });
}

int Comparison::write(Descriptor &file, u64 offset, const Data &data,
		      bool submits)
{
	const auto remote = [&] {
		FakeIo io(P9RDMA_WRITE, offset, data);

		return to_string(
			must(move(fs_of(file.process), file, io, submits)));
	};
	const auto local = [&] {
		return to_string(sys(pwrite(file.local.get(), data.data(),
					    data.size(), off_t(offset))));
	};

	return compare({ "write",
			 details_of(file, offset, data.size()),
			 file.process,
			 remote,
			 local,
			 false,
			 { &file } });
}

int Comparison::append(Descriptor &file, const Data &data)
{
	FakeIo io(P9RDMA_APPEND, 0, data);
	size_t length = data.size();
	const auto remote = [&] {
		must(fs_of(file.process).run(file.remote, io));
		return to_string(io.end);
	};
	const auto local = [&] {
		const iovec part = { const_cast<u8 *>(data.data()), length };

		sys(pwritev2(file.local.get(), &part, 1, 0, RWF_APPEND));
		return to_string(status_of(file.local).st_size);
	};
	/* What was counted is there, and perhaps one request's more. */
	const auto catch_up = [&] {
		const u32 most = file.process.mount ? P9RDMA_MAX_DATA :
						      most_data;
		p9rdma_status status;

		if (is_gone(file))
			return false;
		if (fs_of(file.process)
			    .ask(p9rdma_fs_getattr, file.remote, &status))
			fail("the file of an append cannot be found");
		length = status.size - status_of(file.local).st_size;
		if (length != io.moved &&
		    length != std::min(io.moved + most, io.count))
			fail("an append left " + to_string(length) + " bytes");
		return length && !attempt_locally(file.process, local).first;
	};

	return compare({ !file.process.mount && length > most_data ?
				 "long append" :
				 "append",
			 details_of(file, 0, length),
			 file.process,
			 remote,
			 local,
			 true,
			 { &file },
			 catch_up });
}

int Comparison::truncate(Descriptor &file, u64 size)
{
	const auto remote = [&] {
		const p9rdma_changes changes = {
			size, {}, {}, P9RDMA_SET_SIZE | P9RDMA_SET_MTIME,
			0,    0,  0
		};
		p9rdma_status status;

		must(fs_of(file.process)
			     .ask(p9rdma_fs_setattr, file.remote, &changes,
				  &status));
		return text_for(status);
	};
	const auto local = [&] {
		sys(ftruncate(file.local.get(), off_t(size)));
		return text_for(status_of(file.local));
	};

	return compare({ "ftruncate",
			 details_of(file, size),
			 file.process,
			 remote,
			 local,
			 true,
			 { &file } });
}

int Comparison::allocate(Descriptor &file, int mode, u64 offset, u64 length)
{
	const auto remote = [&] {
		return to_string(
			must(fs_of(file.process)
				     .ask(p9rdma_fs_fallocate, file.remote,
					  mode, offset, length)));
	};
	const auto local = [&] {
		return to_string(sys(fallocate(file.local.get(), mode,
					       off_t(offset), off_t(length))));
	};

	if (!(mode & FALLOC_FL_PUNCH_HOLE))
		allocated_.insert(file.inode);
	return compare({ "fallocate " + to_string(mode),
			 details_of(file, offset, length),
			 file.process,
			 remote,
			 local,
			 false,
			 { &file } });
}

/* What was allocated and not written may count as either, if it is zeros. */
int Comparison::seek(Descriptor &file, u64 offset, bool for_hole)
{
	const u64 size = status_of(file.local).st_size;
	const Fd reader(
		::open(p9rdmad::ProcPath(file.local.get()).get(), O_RDONLY));
	const auto judge = [&](long found) {
		if (!allocated_.contains(file.inode) || offset >= size)
			return to_string(must(int(found)));

		const u64 end = found == -ENXIO && !for_hole ? size :
							       must(int(found));

		return std::string(
			end <= size && (for_hole ?
						is_zeros(reader, end, end + 1) :
						is_zeros(reader, offset, end)) ?
				"possible" :
				"impossible");
	};
	const auto remote = [&] {
		u64 found = offset;
		const int error = fs_of(file.process)
					  .ask(p9rdma_fs_seek, file.remote,
					       for_hole, &found);

		return judge(error ? error : long(found));
	};
	const auto local = [&] {
		const off_t found = lseek(file.local.get(), off_t(offset),
					  for_hole ? SEEK_HOLE : SEEK_DATA);

		return judge(found < 0 ? -errno : found);
	};

	return compare({ for_hole ? "seek hole" : "seek data",
			 details_of(file, offset),
			 file.process,
			 remote,
			 local,
			 false,
			 { &file } });
}

int Comparison::copy(Descriptor &to, u64 offset, Descriptor &from,
		     u64 from_offset, u64 length)
{
	const auto remote = [&] {
		p9rdma_copy copy = { from.remote.file, offset, from_offset,
				     length, false };

		must(fs_of(to.process).ask(p9rdma_fs_copy, to.remote, &copy));
		return to_string(copy.length);
	};
	const auto local = [&] {
		auto in = off_t(from_offset), out = off_t(offset);

		return to_string(
			sys(copy_file_range(from.local.get(), &in,
					    to.local.get(), &out, length, 0)));
	};

	return compare({ "copy",
			 details_of(from, from_offset, length) + " to " +
				 details_of(to, offset),
			 to.process,
			 remote,
			 local,
			 false,
			 { &to, &from } });
}

int Comparison::sync(Descriptor &file)
{
	const auto remote = [&] {
		FakeFs &fs = fs_of(file.process);

		must(fs.ask(p9rdma_fs_flush, file.remote, false));
		return to_string(
			must(fs.ask(p9rdma_fs_fsync, file.remote, false)));
	};

	return compare({ "fsync",
			 details_of(file),
			 file.process,
			 remote,
			 [] { return "0"; },
			 false,
			 { &file } });
}
