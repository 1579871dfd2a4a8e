// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "policy.hpp"

#include <pwd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string_view>

namespace p9rdmad
{
namespace
{

/*
 * A request's fields: a digit is an integer of that many bytes, g a group,
 * o the flags of an open, s a string, n a file's name, w a count of names and
 * the names, d a count of bytes and the bytes. What follows ? may be absent.
 */
struct Shape {
	u8 type;
	bool modifies;
	std::string_view fields;
};

constexpr Shape shapes[] = {
	{ tstatfs, false, "4" },
	{ tlopen, false, "4o" },
	{ tlcreate, true, "4n44g" },
	{ tsymlink, true, "4nsg" },
	{ tmknod, true, "4n444g" },
	{ trename, true, "44n" },
	{ treadlink, false, "4" },
	{ tgetattr, false, "48" },
	{ tsetattr, true, "4444488888" },
	{ txattrwalk, false, "44s" },
	{ txattrcreate, true, "4s84" },
	{ treaddir, false, "484" },
	{ tfsync, false, "4?4" },
	{ tlock, false, "414884s" },
	{ tgetlock, false, "41884s" },
	{ tlink, true, "44n" },
	{ tmkdir, true, "4n4g" },
	{ trenameat, true, "4n4n" },
	{ tunlinkat, true, "4n4" },
	{ tversion, false, "4s" },
	{ tattach, false, "44ss4" },
	{ tflush, false, "2" },
	{ twalk, false, "44w" },
	{ tread, false, "484" },
	{ twrite, true, "48d" },
	{ tclunk, false, "4" },
	{ tremove, true, "4" },
	{ tread | placed_bit, false, "48448" },
	{ treaddir | placed_bit, false, "48448" },
	{ twrite | placed_bit, true, "48448" },
};

constexpr u32 max_walk_names = 16;
constexpr u32 no_uid = ~0U;
/* O_WRONLY, O_RDWR, O_CREAT and O_TRUNC, as 9P2000.L numbers them. */
constexpr u32 modifying_flags = 01 | 02 | 0100 | 01000;

class Fields {
public:
	explicit Fields(Bytes bytes) : rest_(bytes)
	{
	}

	Bytes skip(size_t length)
	{
		return must(rest_.take_front(length));
	}

	template <typename T> auto number()
	{
		return peek<T>(skip(sizeof(T))).get();
	}

	std::string_view string()
	{
		const Bytes text = skip(number<Le16>());

		return { reinterpret_cast<char *>(text.data()), text.size() };
	}

	bool empty() const
	{
		return rest_.empty();
	}

private:
	Bytes rest_;
};

bool has_nul(std::string_view text)
{
	return text.find('\0') != std::string_view::npos;
}

/* diod would append these to its path as they are, and so leave the export. */
bool is_plain_name(std::string_view name)
{
	return !name.empty() && name != ".." && !has_nul(name) &&
	       name.find('/') == std::string_view::npos;
}

/* 0, or why a request with this field is refused. */
u32 check_field(char field, Fields &fields, const Policy &policy)
{
	switch (field) {
	case 'g': {
		const Bytes gid = fields.skip(sizeof(Le32));

		if (policy.squash_root && !peek<Le32>(gid).get())
			poke(gid, Le32(Policy::anonymous));
		return 0;
	}
	case 'o':
		return (fields.number<Le32>() & modifying_flags) &&
				       policy.read_only ?
			       EROFS :
			       0;
	case 's':
		return has_nul(fields.string()) ? EINVAL : 0;
	case 'n':
		return is_plain_name(fields.string()) ? 0 : EINVAL;
	case 'w': {
		const u32 count = fields.number<Le16>();
		bool plain = count <= max_walk_names;

		for (u32 i = 0; i < count; i++)
			plain &= is_plain_name(fields.string());
		return plain ? 0 : EINVAL;
	}
	case 'd':
		fields.skip(fields.number<Le32>());
		return 0;
	default:
		fields.skip(field - '0');
		return 0;
	}
}

u32 check_fields(const Shape &shape, Fields fields, const Policy &policy)
{
	u32 error = shape.modifies && policy.read_only ? EROFS : 0;

	for (const char field : shape.fields) {
		if (field == '?' && fields.empty())
			break;
		if (field != '?')
			error = std::max(error,
					 check_field(field, fields, policy));
	}
	if (!fields.empty())
		throw Violation("a request has bytes after its last field");
	return error;
}

/* The back end is always given a number, so that no name can stand for root. */
u32 user_for(u32 uid, std::string_view name, const Policy &policy)
{
	if (uid == no_uid) {
		char strings[4096];
		passwd entry;
		passwd *found = nullptr;

		getpwnam_r(std::string(name).c_str(), &entry, strings,
			   sizeof(strings), &found);
		uid = found ? found->pw_uid : Policy::anonymous;
	}
	return policy.squash_root && !uid ? Policy::anonymous : uid;
}

/* Empty unless @name is an export, or lies within one. */
std::string exported_path(std::string_view name, const Policy &policy)
{
	if (name.empty() && policy.exports.size() == 1)
		return policy.exports.front();

	std::string path = normal_path(name);

	for (const std::string &root : policy.exports) {
		if (path == root ||
		    path.starts_with(root == "/" ? root : root + '/'))
			return path;
	}
	return {};
}

Verdict rewrite_attach(Bytes buffer, Fields fields, const Policy &policy)
{
	const Le32 fid = fields.number<Le32>();

	fields.skip(sizeof(Le32));

	const std::string_view user = fields.string();
	const std::string name(fields.string());
	const u32 uid = user_for(fields.number<Le32>(), user, policy);
	const std::string path =
		policy.exports.empty() ? name : exported_path(name, policy);

	if (path.empty() && !policy.exports.empty())
		return {
			name.empty() ? u32{ EINVAL } : u32{ EACCES }, 0,
			name.empty() ?
				"there are several exports, and aname= names none" :
				"'" + name + "' is not exported"
		};

	struct Start {
		Header header;
		Le32 fid, auth_fid;
		Le16 user_length, path_length;
	};
	const u32 length = sizeof(Start) + path.size() + sizeof(Le32);
	Header header = peek<Header>(buffer);

	if (length > std::min<size_t>(buffer.size(), inline_size))
		return { ENAMETOOLONG, 0, {} };
	header.size = length;
	poke(must(buffer.take_front(sizeof(Start))),
	     Start{ header, fid, no_fid, 0, static_cast<u16>(path.size()) });
	std::ranges::copy(path, must(buffer.take_front(path.size())).data());
	poke(buffer, Le32(uid));
	return { 0, length, {} };
}

} // namespace

std::string normal_path(std::string_view text)
{
	std::string path = std::filesystem::path(text).lexically_normal();

	if (path.size() > 1 && path.ends_with('/'))
		path.pop_back();
	return path;
}

Verdict screen(Bytes buffer, u32 length, const Policy &policy)
{
	Fields fields(must(buffer.slice(0, length)));
	const Header header = peek<Header>(fields.skip(sizeof(Header)));
	const auto *shape =
		std::ranges::find(shapes, header.type, &Shape::type);

	if (header.size.get() != length)
		throw Violation("a request's size is not what arrived");
	if (shape == std::end(shapes))
		return { EOPNOTSUPP, length, {} };

	const u32 error = check_fields(*shape, fields, policy);

	if (!error && header.type == tattach)
		return rewrite_attach(buffer, fields, policy);
	return { error, length, {} };
}

} // namespace p9rdmad
