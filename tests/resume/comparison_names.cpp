// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The operations that name a file by its path. */
#include <dirent.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include <sstream>

#include "comparison.hpp"

using p9rdmad::Fd;
using p9rdmad::ProcPath;
using std::to_string;

namespace
{

std::string sorted(std::vector<std::string> items)
{
	std::string text;

	std::ranges::sort(items);
	for (const std::string &item : items)
		text += item + ' ';
	return text;
}

/* A disk that has lost its power may list them in another order. */
std::string text_for_xattr(const std::string &name, const std::string &value)
{
	std::istringstream in(value);
	std::vector<std::string> names;

	if (!name.empty())
		return digest_of(value);
	for (std::string each; std::getline(in, each, '\0');)
		names.push_back(each);
	return sorted(names);
}

int apply(const Fd &file, const p9rdma_changes &changes)
{
	const ProcPath path(file.get());
	const timespec times[] = { { 0, UTIME_OMIT },
				   { changes.mtime.seconds,
				     changes.mtime.nanoseconds } };

	if (changes.valid & P9RDMA_SET_MODE)
		return chmod(path.get(), changes.mode);
	if (changes.valid & P9RDMA_SET_SIZE)
		return truncate(path.get(), off_t(changes.size));
	if (changes.valid & P9RDMA_SET_MTIME)
		return utimensat(AT_FDCWD, path.get(),
				 changes.valid & P9RDMA_GIVEN_MTIME ? times :
								      nullptr,
				 0);
	return chown(path.get(),
		     changes.valid & P9RDMA_SET_UID ? changes.uid : -1,
		     changes.gid);
}

} // namespace

int Comparison::make(Process &who, const Path &path, mode_t mode,
		     const std::string &target)
{
	const std::string_view name = name_of(path);
	const auto remote = [&] {
		const p9rdma_new_file file = { text_of(target), mode, who.umask,
					       0, 0 };
		p9rdma_entry made;

		must(fs_of(who).ask(p9rdma_fs_make, find(who, parent_of(path)),
				    text_of(name), &file, &made));
		return text_for(made.status);
	};
	const auto local = [&] {
		const Fd in = find_locally(parent_of(path));

		if (S_ISLNK(mode))
			sys(symlinkat(target.c_str(), in.get(), name.data()));
		else if (S_ISDIR(mode))
			sys(mkdirat(in.get(), name.data(), mode & ALLPERMS));
		else
			sys(mknodat(in.get(), name.data(), mode, 0));
		return text_for(status_of(find_locally(path)));
	};

	return compare({ "make", path, who, remote, local, true });
}

int Comparison::link(Process &who, const Path &from, const Path &to)
{
	const auto remote = [&] {
		const p9rdma_entry file = find(who, from);
		const p9rdma_entry in = find(who, parent_of(to));
		const p9rdma_link link = { &in.handle, text_of(name_of(to)),
					   &file.handle };
		p9rdma_status status;

		must(fs_of(who).ask(p9rdma_fs_link, file, &link, &status));
		return text_for(status);
	};
	const auto local = [&] {
		const Fd file = find_locally(from);

		sys(linkat(AT_FDCWD, ProcPath(file.get()).get(),
			   find_locally(parent_of(to)).get(),
			   name_of(to).data(), AT_SYMLINK_FOLLOW));
		return text_for(status_of(file));
	};

	return compare({ "link", from + ' ' + to, who, remote, local, true });
}

int Comparison::link(Descriptor &file, const Path &to)
{
	Process &who = file.process;
	const auto remote = [&] {
		const p9rdma_entry in = find(who, parent_of(to));
		const p9rdma_link link = { &in.handle, text_of(name_of(to)),
					   &file.remote.entry.handle };
		p9rdma_status status;

		must(fs_of(who).ask(p9rdma_fs_link, file.remote.entry, &link,
				    &status));
		return text_for(status);
	};
	const auto local = [&] {
		sys(linkat(AT_FDCWD, ProcPath(file.local.get()).get(),
			   find_locally(parent_of(to)).get(),
			   name_of(to).data(), AT_SYMLINK_FOLLOW));
		file.has_had_name = true;
		return text_for(status_of(file.local));
	};

	return compare({ "name", to, who, remote, local, true, { &file } });
}

int Comparison::remove(Process &who, const Path &path, bool is_directory)
{
	const auto remote = [&] {
		const p9rdma_entry in = find(who, parent_of(path));
		const p9rdma_link link = { &in.handle, text_of(name_of(path)),
					   nullptr };

		return to_string(must(fs_of(who).ask(p9rdma_fs_unlink, in,
						     &link, is_directory)));
	};
	const auto local = [&] {
		return to_string(
			sys(unlinkat(find_locally(parent_of(path)).get(),
				     name_of(path).data(),
				     is_directory ? AT_REMOVEDIR : 0)));
	};

	return compare({ is_directory ? "rmdir" : "unlink", path, who, remote,
			 local, true });
}

int Comparison::rename(Process &who, const Path &from, const Path &to,
		       u32 flags)
{
	const ino_t moved = scratch.status(from).st_ino;
	const auto remote = [&] {
		const p9rdma_entry out = find(who, parent_of(from));
		const p9rdma_entry in = find(who, parent_of(to));
		const p9rdma_link links[] = {
			{ &out.handle, text_of(name_of(from)), nullptr },
			{ &in.handle, text_of(name_of(to)), nullptr }
		};

		return to_string(must(fs_of(who).ask(p9rdma_fs_rename, out,
						     links, links + 1, flags)));
	};
	const auto local = [&] {
		const Fd out = find_locally(parent_of(from));

		return to_string(
			sys(renameat2(out.get(), name_of(from).data(),
				      find_locally(parent_of(to)).get(),
				      name_of(to).data(), flags)));
	};
	/* Two files that were exchanged may look alike. */
	const auto catch_up = [&] {
		return moved && scratch.status(to).st_ino == moved &&
		       !attempt_locally(who, local).first;
	};

	return compare({ "rename " + to_string(flags),
			 from + ' ' + to,
			 who,
			 remote,
			 local,
			 true,
			 {},
			 catch_up });
}

int Comparison::read_link(Process &who, const Path &path)
{
	const auto remote = [&] {
		char *target;

		must(fs_of(who).ask(p9rdma_fs_readlink, find(who, path),
				    &target));

		const std::string text = target;

		rdmaxx_free(target);
		return digest_of(text);
	};
	const auto local = [&] {
		char target[PATH_MAX];
		const size_t length = sys(readlinkat(
			find_locally(parent_of(path)).get(),
			name_of(path).data(), target, sizeof(target)));

		return digest_of({ target, length });
	};

	return compare({ "readlink", path, who, remote, local });
}

int Comparison::list(Process &who, const Path &path)
{
	const auto remote = [&] {
		FakeFs &fs = fs_of(who);
		std::vector<std::string> names;
		p9rdma_opening opened;
		p9rdma_dirent it{};
		Memory room(100);
		int size;

		must(fs.open(find(who, path), "", O_DIRECTORY, opened));
		must(opened.file ? 0 : -ENOTDIR);
		while ((size = fs.ask(p9rdma_fs_readdir, opened, it.next,
				      &room.cursor, 100)) > 0) {
			const Data bytes = room.front(size);

			for (p9rdma_text rest = { bytes.data(), u32(size) };
			     rest.length;) {
				REQUIRE(!p9rdma_fs_next_dirent(&rest, &it));
				names.emplace_back(it.name.bytes,
						   it.name.bytes +
							   it.name.length) +=
					':' + to_string(it.type);
			}
		}
		fs.close(opened);
		must(size);
		return sorted(names);
	};
	const auto local = [&] {
		DIR *directory =
			opendir(ProcPath(find_locally(path).get()).get());
		std::vector<std::string> names;

		sys(directory ? 0 : -1);
		while (const dirent *it = readdir(directory))
			names.push_back(it->d_name +
					(':' + to_string(it->d_type)));
		closedir(directory);
		return sorted(names);
	};

	return compare({ "list", path, who, remote, local });
}

int Comparison::stat(Process &who, const Path &path)
{
	const auto remote = [&] {
		p9rdma_status status;

		must(fs_of(who).ask(p9rdma_fs_getattr, find(who, path),
				    &status));
		return with_links(status);
	};
	const auto local = [&] {
		const struct stat status = status_of(find_locally(path));

		return text_for(status) + " links " +
		       to_string(status.st_nlink);
	};

	return compare({ "stat", path, who, remote, local });
}

int Comparison::statfs(Process &who, const Path &path)
{
	const auto remote = [&] {
		p9rdma_usage usage;

		must(fs_of(who).ask(p9rdma_fs_statfs, find(who, path), &usage));
		return to_string(usage.blocks * usage.block_size);
	};
	const auto local = [&] {
		struct statfs usage;

		sys(fstatfs(find_locally(path).get(), &usage));
		return to_string(usage.f_blocks * usage.f_frsize);
	};

	return compare({ "statfs", path, who, remote, local });
}

int Comparison::access(Process &who, const Path &path, int wanted)
{
	const auto remote = [&] {
		p9rdma_status status;

		must(fs_of(who).ask(p9rdma_fs_access, find(who, path), wanted,
				    &status));
		return text_for(status);
	};
	const auto local = [&] {
		const Fd file = find_locally(path);

		sys(faccessat(file.get(), "", wanted,
			      AT_EACCESS | AT_EMPTY_PATH));
		return text_for(status_of(file));
	};

	return compare({ "access", path + ' ' + to_string(wanted), who, remote,
			 local });
}

int Comparison::change(Process &who, const Path &path,
		       const p9rdma_changes &changes)
{
	const auto remote = [&] {
		p9rdma_status status;

		must(fs_of(who).ask(p9rdma_fs_setattr, find(who, path),
				    &changes, &status));
		return text_for(status);
	};
	const auto local = [&] {
		const Fd file = find_locally(path);

		sys(apply(file, changes));
		return text_for(status_of(file));
	};

	return compare({ "change " + to_string(changes.valid), path, who,
			 remote, local,
			 bool(changes.valid & P9RDMA_SET_SIZE) });
}

int Comparison::get_xattr(Process &who, const Path &path,
			  const std::string &name, u32 room)
{
	const auto remote = [&] {
		Memory value(room);
		const int size = must(
			fs_of(who).ask(p9rdma_fs_getxattr, find(who, path),
				       text_of(name), &value.cursor, room));
		const Data bytes = value.front(room ? size : 0);

		return to_string(size) + ' ' +
		       text_for_xattr(name, { bytes.begin(), bytes.end() });
	};
	const auto local = [&] {
		const Fd file = find_locally(path);
		const ProcPath its(file.get());
		std::string value(room, 0);
		const long size =
			sys(name.empty() ?
				    listxattr(its.get(), value.data(), room) :
				    getxattr(its.get(), name.c_str(),
					     value.data(), room));

		return to_string(size) + ' ' +
		       text_for_xattr(name, value.substr(0, size));
	};

	return compare({ name.empty() ? "listxattr" : "getxattr",
			 path + ' ' + name, who, remote, local });
}

int Comparison::set_xattr(Process &who, const Path &path,
			  const std::string &name,
			  const std::optional<Data> &value, int flags)
{
	const Data bytes = value.value_or(Data());
	const auto remote = [&] {
		Memory source(bytes);

		return to_string(must(fs_of(who).ask(
			p9rdma_fs_setxattr, find(who, path), text_of(name),
			value ? &source.cursor : nullptr, bytes.size(),
			flags)));
	};
	const auto local = [&] {
		const Fd file = find_locally(path);
		const ProcPath its(file.get());

		return to_string(sys(
			value ? setxattr(its.get(), name.c_str(), bytes.data(),
					 bytes.size(), flags) :
				removexattr(its.get(), name.c_str())));
	};

	return compare({ (value ? "set " : "remove ") + name,
			 path + ' ' + to_string(bytes.size()), who, remote,
			 local, !value || flags & XATTR_CREATE });
}
