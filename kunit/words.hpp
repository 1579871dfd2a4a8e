/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Messages for the svcrdma suites, written as rows of 32-bit words. */
#pragma once

#include <rdmaxx/memory.hpp>
#include <svcrdma/engine/protocol/header.hpp>

#include "test.hpp"

#define XID 0x1234
#define MSG XID, 1, 32, 0
#define NOMSG XID, 1, 32, 1
#define SEGMENT(handle, length) handle, length, 0, 0x1000
#define READ(position, handle, length) 1, position, SEGMENT(handle, length)
#define END 0
/* A whole RPC call header with no credentials: 40 bytes. */
#define CALL XID, 0, 2, 100003, 3, 7, 0, 0, 0, 0

template <u32... Words> inline constexpr u32 words_of[] = { Words... };

#define WORDS(...) rdmaxx::Span<const u32>(words_of<__VA_ARGS__>)

/* On the heap and of the exact size, so that a read past its end is caught. */
struct Parsed {
	Parsed(rdmaxx::Span<const u32> words, u32 cut)
		: bytes(rdmaxx::Array<u8>::make(words.size() * 4 - cut).value())
	{
		u32 at = 0;

		for (u8 &byte : bytes.span()) {
			byte = words.data()[at / 4] >> (24 - at % 4 * 8);
			at++;
		}
		error = parse_header(bytes.span(), header);
	}

	rdmaxx::Array<u8> bytes;
	svcrdma::Header header{};
	rdmaxx::Error error;
};

/* Parses all but the last @cut bytes. */
inline rdmaxx::Box<Parsed> parse(rdmaxx::Span<const u32> words, u32 cut = 0)
{
	return rdmaxx::make_box<Parsed>(words, cut).value();
}
