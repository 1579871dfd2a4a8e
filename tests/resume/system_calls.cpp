// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "system_calls.hpp"

class SystemCalls::Fids {
public:
	explicit Fids(SystemCalls &calls) : calls_(calls)
	{
	}

	Fids(const Fids &) = delete;

	~Fids()
	{
		while (last)
			calls_.fails(clunk(last--));
	}

	u32 last = 0;

private:
	SystemCalls &calls_;
};

SystemCalls::SystemCalls(FakeMount &mount) : mount_(mount)
{
	REQUIRE(!fails(attach(1, 0, "")));
}

int SystemCalls::fails(const Message &request)
{
	const Answer answer = mount_.call(request);

	reply = answer.reply;
	if (answer.error || reply.type() != Rlerror)
		return -answer.error;
	return static_cast<int>(reply.word());
}

int SystemCalls::get_attributes(u32 fid)
{
	PASS(fails(getattr(fid)));

	const u64 mode = reply.get(28, 4), size = reply.get(56, 8);

	seen += std::to_string(mode) + ":" +
		std::to_string(S_ISDIR(mode) ? 0 : size) + " ";
	return 0;
}

/* Changes @fid from a directory to that entry of it. */
int SystemCalls::look_up(Fids &fids, u32 &fid, const std::string &name)
{
	PASS(fails(walk(1, fid, fids.last + 1, { name })));
	fid = ++fids.last;

	const u64 path = reply.get(14, 8);

	PASS(get_attributes(fid));
	REQUIRE(reply.get(20, 8) == path);
	for (const char *acl :
	     { "system.posix_acl_default", "system.posix_acl_access" }) {
		if (!mount_.has_acls ||
		    fails(Message(Txattrwalk, 1).add(fid).add(99).text(acl)))
			continue;
		seen += acl;
		fails(clunk(99));
	}
	return 0;
}

int SystemCalls::find(Fids &fids, u32 &fid, const Path &path, size_t left_out)
{
	fid = 0;
	for (size_t step = 0; step + left_out < path.size(); step++)
		PASS(look_up(fids, fid, path[step]));
	return 0;
}

int SystemCalls::clone(Fids &fids, u32 &fid)
{
	PASS(fails(walk(1, fid, fids.last + 1)));
	fid = ++fids.last;
	return 0;
}

int SystemCalls::stat(const Path &path)
{
	Fids fids(*this);
	u32 fid;

	PASS(find(fids, fid, path));
	return get_attributes(fid);
}

int SystemCalls::read(const Path &path)
{
	Fids fids(*this);
	u32 fid;

	PASS(find(fids, fid, path));
	PASS(clone(fids, fid));
	PASS(fails(Message(Tlopen, 1).add(fid).add(O_RDONLY)));
	PASS(fails(transfer(Tread, 1, fid, 0, 1000)));
	seen.append(reply.begin() + 11, reply.end());
	return 0;
}

int SystemCalls::append(const Path &path, const std::string &text)
{
	constexpr u32 flags = O_WRONLY | O_APPEND;
	Fids fids(*this);
	u32 directory;

	PASS(find(fids, directory, path, 1));

	u32 fid = directory;
	const int error = look_up(fids, fid, path.back());

	PASS(error == ENOENT ? 0 : error);
	PASS(clone(fids, fid));
	if (error) {
		PASS(fails(Message(Tlcreate, 1)
				   .add(fid)
				   .text(path.back())
				   .add(flags | O_EXCL)
				   .add(0644)
				   .add(0)));
		PASS(look_up(fids, directory, path.back()));
	} else {
		PASS(fails(Message(Tlopen, 1).add(fid).add(flags)));
	}
	return fails(transfer(Twrite, 1, fid, 0, text.size())
			     .append({ text.begin(), text.end() }));
}

int SystemCalls::make(int type, const Path &path, const Data &fields)
{
	Fids fids(*this);
	u32 fid;

	PASS(find(fids, fid, path, 1));
	PASS(fails(Message(type, 1).add(fid).text(path.back()).append(fields)));
	PASS(look_up(fids, fid, path.back()));
	return get_attributes(fid);
}

int SystemCalls::mkdir(const Path &path)
{
	return make(Tmkdir, path, Message(0, 0).add(0755).add(0).from(7));
}

int SystemCalls::mkfifo(const Path &path)
{
	return make(Tmknod, path,
		    Message(0, 0).add(S_IFIFO | 0600).append(Data(12)).from(7));
}

int SystemCalls::rename(const Path &from, const Path &to)
{
	Fids fids(*this);
	u32 old_directory, new_directory;

	PASS(find(fids, old_directory, from, 1));
	PASS(find(fids, new_directory, to, 1));
	PASS(clone(fids, old_directory));
	PASS(clone(fids, new_directory));
	return fails(Message(Trenameat, 1)
			     .add(old_directory)
			     .text(from.back())
			     .add(new_directory)
			     .text(to.back()));
}

int SystemCalls::remove(const Path &path, u32 flags)
{
	Fids fids(*this);
	u32 fid;

	PASS(find(fids, fid, path, 1));
	return fails(
		Message(Tunlinkat, 1).add(fid).text(path.back()).add(flags));
}

int SystemCalls::set_xattr(const Path &path, const std::string &value)
{
	Fids fids(*this);
	u32 fid;

	PASS(find(fids, fid, path));
	PASS(clone(fids, fid));
	PASS(fails(Message(Txattrcreate, 1)
			   .add(fid)
			   .text("user.x")
			   .add(value.size(), 8)
			   .add(0)));
	PASS(fails(transfer(Twrite, 1, fid, 0, value.size())
			   .append({ value.begin(), value.end() })));
	return fails(clunk(fids.last--));
}
