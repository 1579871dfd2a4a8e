// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Random operations by several processes on two mounts, through random faults, beside
 * a local directory. SEEDS=N in the environment runs more of it.
 */
#include <gtest/gtest.h>
#include <sys/xattr.h>

#include <random>

#include "comparison.hpp"

namespace
{

class Differential : public Comparison {
public:
	Differential(unsigned seed, bool switches)
		: Comparison(switches), random_(seed),
		  owners_bits_(switches ? 0 : S_IRWXU)
	{
		const p9rdmad::Credentials users[] = { { 0, 0, {} },
						       { 1001, 1001, { 2000 } },
						       { 1002, 2000, { 1001 } },
						       { 1003, 1003, {} } };

		/* A server that has restarted has only these groups for an open file. */
		for (const auto &user : users)
			scratch.accounts[user.uid] = user;
		for (const int who : { 0, 1, 1, 0, 2, 3 })
			processes.push_back(
				{ int(processes.size() % 2),
				  switches ? users[who] :
					     p9rdmad::Credentials{
						     geteuid(), getegid(), {} },
				  one_of<mode_t>({ 0, 0, 002, 027 }) });
	}

	void run(int steps, bool has_faults)
	{
		if (has_faults)
			choose_fault = [this](const Message &request,
					      Step step) {
				return maybe_fault(request, step);
			};
		while (steps--) {
			const long before = losses();

			if (has_faults && !below(60))
				inflict(noted(Fault(below(5)), Step::sent));
			else if (descriptors.empty() || below(5) < 2)
				use_name(processes[below(processes.size())]);
			else
				use_descriptor(any_descriptor());
			settle();
			if (before != losses() || !(steps % 50))
				compare_trees();
		}
	}

private:
	u32 below(size_t bound)
	{
		return random_() % bound;
	}

	template <typename T> T one_of(std::initializer_list<T> all)
	{
		return all.begin()[below(all.size())];
	}

	long losses()
	{
		return tally["fault " + std::to_string(int(Fault::power_loss))];
	}

	Fault noted(Fault fault, Step step)
	{
		note_fault(fault, step);
		return fault;
	}

	std::optional<Fault> maybe_fault(const Message &request, Step step)
	{
		const bool is_within = step == Step::started ||
				       step == Step::committing ||
				       step == Step::done;

		/* One that must not be done twice has a Sequence after it. */
		const bool has_sequence = request.size() > request.get(0, 4);

		if (below(is_within && has_sequence ? 40 : 200))
			return {};
		return noted(is_within ? one_of({ Fault::crash,
						  Fault::power_loss }) :
					 Fault(below(5)),
			     step);
	}

	/* Of that type if there is one, or with none of any but the top. */
	Path old_path(mode_t type = 0)
	{
		auto all = paths();

		std::erase_if(all, [&](const auto &each) {
			return type ? each.second != type : each.first.empty();
		});
		return all.empty() ? "a" : all[below(all.size())].first;
	}

	Path any_path()
	{
		const Path in = below(2) ? "" :
					   old_path(below(9) ? S_IFDIR : 0);

		return (in.empty() ? "" : in + '/') + char('a' + below(4));
	}

	Path likely_path(mode_t type = 0)
	{
		return below(9) ? old_path(type) : any_path();
	}

	/* One who is not root must be able to look at all that is there. */
	mode_t any_mode()
	{
		return owners_bits_ | (below(4) ? 0777 : below(010000));
	}

	u32 any_size()
	{
		return 1 + below(one_of({ 100, 9000, 40000 }));
	}

	Data any_acl()
	{
		Message acl(Data(4));

		for (const int tag : { 1, 2, 4, 8, 0x10, 0x20 })
			acl.add(tag, 2)
				.add(below(8) |
					     (tag == 1 ? owners_bits_ >> 6 : 0),
				     2)
				.add(tag == 2 ? any_user().uid :
						any_user().gid);
		return acl.set(0, 4, 2);
	}

	const p9rdmad::Credentials &any_user()
	{
		return processes[below(processes.size())].user;
	}

	Descriptor &any_descriptor()
	{
		return *std::next(descriptors.begin(),
				  below(descriptors.size()));
	}

	void use_name(Process &who);
	void open_any(Process &who);
	void use_attributes(Process &who);
	void use_descriptor(Descriptor &file);
	void use_data(Descriptor &file);
	void use_locks(Descriptor &file);

	std::mt19937 random_;
	const mode_t owners_bits_;
};

void Differential::use_name(Process &who)
{
	const Path path = any_path();

	switch (below(20)) {
	case 0:
		make(who, path, S_IFDIR | any_mode());
		break;
	case 1:
		if (below(2))
			make(who, path, S_IFLNK | 0777,
			     std::string(one_of({ 9, 4095 }), 't'));
		else
			make(who, path,
			     one_of({ S_IFREG, S_IFIFO, S_IFSOCK }) | 0766);
		break;
	case 2:
		link(who, likely_path(S_IFREG), path);
		break;
	case 3:
	case 4:
		remove(who, likely_path(), !below(3));
		break;
	case 5:
	case 6: {
		const Path from = likely_path();
		const u32 flags = below(3);

		rename(who, from,
		       flags == RENAME_EXCHANGE ? likely_path() : path, flags);
		break;
	}
	case 7:
		list(who, likely_path(S_IFDIR));
		break;
	case 8 ... 12:
		open_any(who);
		break;
	default:
		use_attributes(who);
	}
}

void Differential::open_any(Process &who)
{
	const u32 access = one_of({ O_RDWR, O_RDWR, O_RDONLY, O_WRONLY });
	const mode_t mode = any_mode();

	if (descriptors.size() > 11)
		close(any_descriptor());
	switch (below(10)) {
	case 0:
		open(who, "", O_RDONLY);
		break;
	case 1:
		open(who, likely_path(S_IFDIR), O_RDWR | P9RDMA_OPEN_TEMPORARY,
		     mode);
		break;
	case 2 ... 4: {
		const u32 flags = access | O_CREAT | one_of({ 0, O_EXCL });

		open(who, any_path(), flags, mode);
		break;
	}
	default:
		/* Most are of one file, so that its locks meet. */
		if (below(3))
			open(who, "a", access | O_CREAT, 0777);
		else
			open(who, likely_path(S_IFREG), access);
	}
}

void Differential::use_attributes(Process &who)
{
	const std::string name =
		one_of({ "user.x", "user.x", "system.posix_acl_access",
			 "system.posix_acl_default" });
	const Path path = likely_path(name.ends_with("default") ? S_IFDIR : 0);
	const u32 kinds[] = { P9RDMA_SET_MODE,
			      P9RDMA_SET_GID,
			      P9RDMA_SET_UID | P9RDMA_SET_GID,
			      P9RDMA_SET_SIZE,
			      P9RDMA_SET_MTIME | P9RDMA_GIVEN_MTIME,
			      P9RDMA_SET_MTIME | P9RDMA_SET_ATIME };
	const p9rdma_changes changes = {
		any_size(),	 {},	     { below(1000), below(1000) },
		kinds[below(6)], any_mode(), any_user().uid,
		any_user().gid
	};
	const u32 room = one_of({ 0, 50, P9RDMA_MAX_XATTR, P9RDMA_MAX_XATTR });
	const Data value = name == "user.x" ? pattern(any_size() - 1, room) :
					      any_acl();

	switch (below(14)) {
	case 0:
		stat(who, path);
		break;
	case 1:
		access(who, path, int(below(8)));
		break;
	case 2:
		read_link(who, old_path(S_IFLNK));
		break;
	case 3 ... 6:
		change(who, path, changes);
		break;
	case 7 ... 9:
		set_xattr(who, path, name, value,
			  one_of<int>({ 0, 0, XATTR_CREATE, XATTR_REPLACE }));
		break;
	case 10:
		set_xattr(who, path, name, {});
		break;
	default:
		get_xattr(who, path, below(3) ? name : "", room);
	}
}

void Differential::use_descriptor(Descriptor &file)
{
	const u32 choice = below(20);

	if (choice < (S_ISDIR(file.remote.entry.status.mode) ? 5 : 1))
		close(file);
	else if (choice == 1)
		below(2) ? stat(file) : sync(file);
	else if (choice < 8 && !file.has_had_name)
		link(file, any_path());
	else if (choice < 10 || S_ISDIR(file.remote.entry.status.mode))
		use_locks(file);
	else
		use_data(file);
}

/* The VFS refuses what the descriptor's mode does not allow. */
void Differential::use_data(Descriptor &file)
{
	const u32 access = file.flags & O_ACCMODE;
	const u32 offset = any_size() - 1, size = any_size();
	const Data data = pattern(size, offset);
	Descriptor &other = any_descriptor();
	const bool either = below(2);

	switch (below(access == O_RDONLY ? 4 : 12)) {
	case 0 ... 2:
		if (access != O_WRONLY)
			read(file, offset, size, either);
		break;
	case 3:
		seek(file, offset, either);
		break;
	case 4 ... 5:
		write(file, offset, data, either);
		break;
	case 6 ... 7:
		append(file, data);
		break;
	case 8:
		truncate(file, offset);
		break;
	case 9:
		allocate(file,
			 one_of({ 0, FALLOC_FL_KEEP_SIZE,
				  FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE }),
			 offset, size);
		break;
	default:
		if (other.process.mount == file.process.mount)
			copy(file, offset, other, any_size(), size);
	}
}

void Differential::use_locks(Descriptor &file)
{
	const bool is_directory = S_ISDIR(file.remote.entry.status.mode);
	LockRequest it = { is_directory ? LockRequest::flock :
					  LockRequest::Kind(below(3)),
			   p9rdma_lock_type(below(3)) };

	if (it.kind != it.flock) {
		it.first = below(10);
		it.last = below(4) ? it.first + below(10) : it.last;
		if (it.type != P9RDMA_UNLOCKED && !below(4)) {
			test_lock(file, it);
			return;
		}
		if ((file.flags & O_ACCMODE) ==
		    (it.type == P9RDMA_SHARED ? O_WRONLY : O_RDONLY))
			it.type = P9RDMA_UNLOCKED;
	}
	lock(file, it, below(4));
}

/* Returns what has happened in all of them. */
std::map<std::string, long> run_seeds(bool switches)
{
	const char *asked = getenv("SEEDS");
	const unsigned seeds = asked ? atoi(asked) : 6;
	std::map<std::string, long> tally;

	for (unsigned seed = 0; seed < seeds; seed++) {
		Differential it(2 * seed + switches, switches);

		try {
			it.run(1000, seed % 6);
		} catch (const std::runtime_error &error) {
			ADD_FAILURE()
				<< "seed " << seed << ": " << error.what();
			return tally;
		}
		for (const auto &[what, count] : it.tally)
			tally[what] += count;
	}
	for (const char *what : { "make",
				  "link",
				  "name",
				  "unlink",
				  "rmdir",
				  "rename 0",
				  "rename 1",
				  "rename 2",
				  "readlink",
				  "list",
				  "stat",
				  "access",
				  "change 1",
				  "change 6",
				  "change 8",
				  "change 288",
				  "listxattr",
				  "getxattr",
				  "set system.posix_acl_access",
				  "set system.posix_acl_default",
				  "open",
				  "open temporary",
				  "read",
				  "read unlinked",
				  "write",
				  "append",
				  "long append",
				  "ftruncate",
				  "fallocate 0",
				  "fallocate 3",
				  "seek hole",
				  "seek data",
				  "copy",
				  "fsync",
				  "record lock",
				  "OFD lock",
				  "flock",
				  "find a lock",
				  "woken",
				  "fault 0",
				  "fault 1",
				  "fault 2",
				  "fault 3",
				  "fault 4",
				  "gone",
				  "cut short, and done",
				  "cut short, and not done" })
		EXPECT_GT(tally[what], 0) << what;
	return tally;
}

} // namespace

TEST(TwoMounts, agree_with_a_local_directory_for_one_user)
{
	EXPECT_GT(run_seeds(false)[strerror(EAGAIN)], 0);
}

TEST(TwoMounts, agree_with_a_local_directory_for_several_users)
{
	if (geteuid())
		GTEST_SKIP() << "only root can be several users";

	auto tally = run_seeds(true);

	EXPECT_GT(tally[strerror(EACCES)], 0);
	EXPECT_GT(tally[strerror(EPERM)], 0);
}
