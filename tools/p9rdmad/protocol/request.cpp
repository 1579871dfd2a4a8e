// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "request.hpp"

#include <array>
#include <cerrno>

namespace p9rdmad
{
namespace
{

template <typename Field> bool is_allowed(const Field &)
{
	return true;
}

bool is_allowed(const p9::String &field)
{
	return text_in(field).find('\0') == std::string_view::npos;
}

/* One step down, or none: so no name leads out of its directory. */
bool is_allowed(const p9::Name &field)
{
	const std::string_view name = text_in(field);

	return is_allowed(p9::String{ field.bytes }) && !name.empty() &&
	       name != ".." && name.find('/') == std::string_view::npos;
}

bool is_allowed(const p9::OptionalName &field)
{
	return field.bytes.empty() || is_allowed(p9::Name{ field.bytes });
}

bool is_allowed(const p9::User &user)
{
	return user.groups.count <= user.most_groups;
}

bool is_allowed(const p9::List<p9::Name> &names)
{
	for (p9::Decoder in(names.bytes); !in.rest().empty();) {
		if (!is_allowed(in.next<p9::Name>()))
			return false;
	}
	return names.count <= names.most;
}

/* @body follows the header. Returns what follows the fields. */
template <typename T>
Result<ConstBytes> decode_as(ConstBytes body, Request &request)
{
	p9::Decoder in(body);
	T &decoded = request.fields.emplace<T>();

	in.get(decoded);
	CHECK(in.error());
	static_cast<p9::Summary &>(request) = p9::summary_of(decoded);
	if constexpr (is_transfer(T::type))
		request.offset = decoded.offset;
	if constexpr (requires { decoded.user; })
		request.user = decoded.user;
	if constexpr (requires { decoded.file; })
		request.file = decoded.file;
	if constexpr (requires { decoded.second_file; })
		request.second_file = decoded.second_file;
	if (!decoded.fields([](const auto &...each) {
		    return (is_allowed(each) && ...);
	    }))
		request.error = EINVAL;
	return in.rest();
}

using Decode = Result<ConstBytes> (*)(ConstBytes, Request &);

template <typename... Served>
constexpr auto decoders_for(const std::variant<std::monostate, Served...> &)
{
	std::array<Decode, 256> by_type{};

	((by_type[Served::type] = decode_as<Served>), ...);
	return by_type;
}

constexpr auto decoders = decoders_for(Request::Fields());

/* @rest ends @body, and must be what its request says: a key, data, or nothing. */
void decode_rest(Bytes body, ConstBytes rest, bool is_placed, Request &request)
{
	p9::Decoder in(rest);

	if (is_placed)
		in.get(request.remote.emplace());
	else if (is_write(request.type))
		request.data = must(body.slice(body.size() - rest.size(),
					       in.take(request.count).size()));
	if (in.error() != Error::none)
		throw Violation(describe(in.error()));
	if (!in.rest().empty())
		throw Violation("a request has bytes after its last field");
}

/* What its size omits. */
void decode_trailer(ConstBytes trailer, Request &request)
{
	p9::Decoder in(trailer);

	in.get(request.sequence.emplace());
	if (request.sequence->slot >= Sequence::slots)
		throw Violation("a request names no slot of the reply cache");
	if (in.rest().empty())
		return;
	if (!request.sequence->number.get())
		request.sequence.reset();
	in.get(request.folded.emplace());
	if (in.error() != Error::none || !in.rest().empty() ||
	    request.folded->clunks.count > p9::List<u32>::most ||
	    request.type == tflush || request.type == tversion)
		throw Violation("what is folded into a request is malformed");
}

} // namespace

void Request::turn_into_clunk()
{
	static_cast<p9::Summary &>(*this) =
		p9::summary_of(fields.emplace<p9::Tclunk>(p9::Tclunk{ fid }));
}

void decode_request(Bytes message, Request &request, bool resumes, bool folds)
{
	const Header header = peek<Header>(message);
	const size_t size = header.size.get();
	const u8 plain = header.type & ~placed_bit;
	const u8 type = is_transfer(plain) ? plain : header.type;

	if (size != message.size() &&
	    (!folds || size + sizeof(Sequence) > message.size()) &&
	    (!resumes || size + sizeof(Sequence) != message.size()))
		throw Violation("a request's size is not what arrived");

	Bytes body = must(message.take_front(size));

	must(body.take_front(sizeof(Header)));
	request = {};
	request.tag = header.tag.get();
	request.type = type;
	if (!message.empty())
		decode_trailer(message, request);
	if (!decoders[type] ||
	    (!resumes && p9::request_table[type].has(p9::needs_resuming)))
		request.error = EOPNOTSUPP;
	else
		decode_rest(body, must(decoders[type](body, request)),
			    type != header.type, request);
}

} // namespace p9rdmad
