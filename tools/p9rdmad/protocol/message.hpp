/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* 9P's messages, for a program that has strings and exceptions. */
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include <rdmaxx/9p/requests.hpp>

namespace p9rdmad
{

using namespace p9rdma;
using p9::Attributes, p9::Encoder, p9::FileLock, p9::Qid, p9::Remote;

constexpr std::string_view dialect = "9P2000.L";
constexpr u32 min_msize = 4096;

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

template <typename Kind> std::string_view text_in(p9::Counted<Kind> field)
{
	return { reinterpret_cast<const char *>(field.bytes.data()),
		 field.bytes.size() };
}

inline ConstBytes bytes_in(std::string_view text)
{
	return { reinterpret_cast<const u8 *>(text.data()), text.size() };
}

} // namespace p9rdmad
