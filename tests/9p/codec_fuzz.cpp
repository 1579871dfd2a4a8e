// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input is a message. If it decodes, it must encode as the bytes that were read,
 * and a request's summary must be that of its struct.
 */
#include <algorithm>
#include <vector>

#include <tests/fakes/kernel.hpp>

#include "messages.hpp"

namespace
{

using namespace p9rdma;

template <typename Message> void check(ConstBytes input)
{
	constexpr size_t after_tag = sizeof(Header);
	ConstBytes rest = input;
	Result<Message> decoded = p9::decode_message<Message>(rest);

	if (decoded.error() != Error::none) {
		REQUIRE(rest.size() == input.size());
		return;
	}

	const Message message = decoded.value();
	const size_t read = input.size() - rest.size();
	std::vector<u8> room(p9::size_of(message));

	REQUIRE(p9::encode_message({ room.data(), room.size() }, 0, message)
			.value()
			.size() == room.size());
	/* Only a Tfsync may leave a field out. */
	REQUIRE(read == room.size() || Message::type == tfsync);
	REQUIRE(std::equal(input.data() + after_tag, input.data() + read,
			   room.data() + after_tag));
	if constexpr (p9::Requests::has<Message>)
		REQUIRE(p9::summarize(input).value() ==
			p9::summary_of(message));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	ConstBytes start(data, size);
	const u8 type = decode<Header>(start).value().type;
	const auto check_if_it_is = [&]<typename Message>(const Message &) {
		if (type == Message::type)
			check<Message>({ data, size });
	};

	(void)p9::summarize({ data, size });
	p9::Requests::visit(check_if_it_is);
	p9::FsRequests::visit(check_if_it_is);
	p9::Replies::visit(check_if_it_is);
	return 0;
}
