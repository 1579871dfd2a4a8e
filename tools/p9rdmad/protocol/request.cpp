// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "request.hpp"

#include <cerrno>

namespace p9rdmad
{
namespace
{

/* Assigns each field in turn, by the width of its type. */
class Decoder {
public:
	struct Name {
		std::string_view &text;
	};
	struct Group {};

	Decoder(Reader &in, Request &request) : in_(in), request_(request)
	{
	}

	template <typename... Fields> void operator()(Fields &&...fields)
	{
		(get(fields), ...);
	}

	void walk()
	{
		(*this)(request_.fid, request_.other_fid);

		const u32 count = in_.number<Le16>();

		for (u32 i = 0; i < count; i++)
			get(Name{ request_.names.at(i % Request::max_names) });
		if (count > Request::max_names)
			request_.error = EINVAL;
		else
			request_.count = count;
	}

	void transfer(bool placed)
	{
		(*this)(request_.fid, request_.offset);
		request_.count = in_.number<Le32>();
		if (placed) {
			Remote &remote = request_.remote.emplace();

			(*this)(remote.key, remote.address);
		} else if (request_.type == twrite) {
			request_.data = in_.take(request_.count);
		}
	}

private:
	void get(u8 &field)
	{
		field = *in_.take(1).data();
	}

	void get(u16 &field)
	{
		field = in_.number<Le16>();
	}

	void get(u32 &field)
	{
		field = in_.number<Le32>();
	}

	void get(u64 &field)
	{
		field = in_.number<Le64>();
	}

	void get(Attributes::Time &time)
	{
		(*this)(time.seconds, time.nanoseconds);
	}

	void get(std::string_view &text)
	{
		text = in_.string();
		if (text.find('\0') != std::string_view::npos)
			request_.error = EINVAL;
	}

	/* One step down, or none: so no name leads out of its directory. */
	void get(Name name)
	{
		get(name.text);
		if (name.text.empty() || name.text == ".." ||
		    name.text.find('/') != std::string_view::npos)
			request_.error = EINVAL;
	}

	void get(Group)
	{
		request_.gid_field = in_.take(sizeof(Le32));
		request_.gid = peek<Le32>(request_.gid_field).get();
	}

	Reader &in_;
	Request &request_;
};

using Name = Decoder::Name;
using Group = Decoder::Group;

/* These return false for a type that is not theirs. */
bool decode_naming(Decoder &get, Request &r)
{
	switch (r.type) {
	case twalk:
		return get.walk(), true;
	case tlcreate:
		return get(r.fid, Name{ r.name }, r.flags, r.mode, Group()),
		       true;
	case tsymlink:
		return get(r.fid, Name{ r.name }, r.other_name, Group()), true;
	case tmknod:
		get(r.fid, Name{ r.name }, r.mode, r.major, r.minor, Group());
		return true;
	case tmkdir:
		return get(r.fid, Name{ r.name }, r.mode, Group()), true;
	case tlink:
		return get(r.fid, r.other_fid, Name{ r.name }), true;
	case trename:
		return get(r.fid, r.other_fid, Name{ r.other_name }), true;
	case trenameat:
		get(r.fid, Name{ r.name }, r.other_fid, Name{ r.other_name });
		return true;
	case tunlinkat:
		return get(r.fid, Name{ r.name }, r.flags), true;
	default:
		return false;
	}
}

bool decode_other(Decoder &get, Reader &in, Request &r)
{
	Attributes &set = r.attributes;
	std::string_view client; /* the connection says more than its name */
	u64 mask;

	switch (r.type) {
	case tstatfs:
	case treadlink:
	case tclunk:
	case tremove:
		return get(r.fid), true;
	case tlopen:
		return get(r.fid, r.flags), true;
	case tgetattr:
		return get(r.fid, mask), true;
	case tsetattr:
		get(r.fid, set.valid, set.mode, set.uid, set.gid, set.size,
		    set.atime, set.mtime);
		return true;
	case txattrwalk:
		return get(r.fid, r.other_fid, r.name), true;
	case txattrcreate:
		return get(r.fid, r.name, r.count, r.flags), true;
	case tfsync:
		get(r.fid);
		if (!in.empty())
			get(r.flags);
		return true;
	case tlock:
	case tgetlock:
		get(r.fid, r.lock.type);
		if (r.type == tlock)
			get(r.flags);
		get(r.lock.start, r.lock.length, r.lock.process, client);
		return true;
	case tversion:
		r.count = in.number<Le32>();
		return get(r.name), true;
	case tattach:
		return get(r.fid, r.other_fid, r.other_name, r.name, r.uid),
		       true;
	case tflush:
		return get(r.old_tag), true;
	default:
		return false;
	}
}

bool decode_resuming(Decoder &get, Reader &in, Request &r)
{
	if (r.type == treclaimed || r.type == tsyncfs)
		return get(r.other_fid), true;
	if (r.type != trestore)
		return false;
	get(r.fid);
	r.flags = *in.take(1).data();
	r.name = in.string();
	return true;
}

} // namespace

bool Request::modifies() const
{
	switch (type) {
	case tlopen:
		return flags & (open_access | open_truncate);
	case tlcreate:
	case tsymlink:
	case tmknod:
	case trename:
	case tsetattr:
	case txattrcreate:
	case tlink:
	case tmkdir:
	case trenameat:
	case tunlinkat:
	case twrite:
	case tremove:
		return true;
	default:
		return false;
	}
}

void decode_request(Bytes message, Request &request, bool resumes)
{
	const Header header = peek<Header>(message);
	const size_t size = header.size.get();
	const u8 plain = header.type & ~placed_bit;

	if (size != message.size() &&
	    (!resumes || size + sizeof(Sequence) != message.size()))
		throw Violation("a request's size is not what arrived");

	Reader in(must(message.take_front(size)));
	Decoder get(in, request);

	in.take(sizeof(Header));
	request = {};
	if (!message.empty())
		request.sequence = peek<Sequence>(message);
	if (request.sequence && request.sequence->slot >= Sequence::slots)
		throw Violation("a request names no slot of the reply cache");
	request.tag = header.tag.get();
	request.type = is_transfer(plain) ? plain : header.type;
	if (is_transfer(plain)) {
		get.transfer(plain != header.type);
	} else if (!decode_other(get, in, request) &&
		   !decode_naming(get, request) &&
		   !(resumes && decode_resuming(get, in, request))) {
		request.error = EOPNOTSUPP;
		return;
	}
	if (!in.empty())
		throw Violation("a request has bytes after its last field");
}

} // namespace p9rdmad
