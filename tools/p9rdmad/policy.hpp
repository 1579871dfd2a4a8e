/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The parser of clients' requests, and what it lets them do. */
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <p9rdma/wire.hpp>

namespace p9rdmad
{

using namespace p9rdma;

/* A peer broke the protocol. Its connection is closed. */
struct Violation : std::runtime_error {
	using std::runtime_error::runtime_error;
};

template <typename T> T must(Result<T> result)
{
	if (result.error() != Error::none)
		throw Violation(describe(result.error()));
	return result.value();
}

/* The wire struct at the front of @bytes. */
template <typename T> T peek(ConstBytes bytes)
{
	return must(decode<T>(bytes));
}

template <typename T> void poke(Bytes bytes, const T &value)
{
	if (encode(bytes, value) != Error::none)
		throw Violation("no room for a message");
}

struct Policy {
	/* The user and group that a squashed root becomes. */
	static constexpr u32 anonymous = 65534;

	std::vector<std::string> exports; /* none: the back end decides */
	bool read_only = false;
	bool squash_root = true;
};

/* The one spelling in which exports and the names of attaches are compared. */
std::string normal_path(std::string_view text);

struct Verdict {
	u32 error = 0; /* to answer with, instead of asking the back end */
	u32 length = 0; /* of the request, as it now stands */
	std::string reason; /* for the log, if an administrator would want it */
};

/*
 * Checks the request in the first @length bytes of @buffer, and rewrites it for
 * the back end. Throws Violation unless it is well formed.
 */
Verdict screen(Bytes buffer, u32 length, const Policy &policy);

} // namespace p9rdmad
