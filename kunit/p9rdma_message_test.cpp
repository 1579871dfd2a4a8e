// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* p9rdma's parsers. */
#include <p9rdma/link/message.hpp>

#include "test.hpp"

using namespace p9rdma;

namespace
{

// clang-format off
constexpr struct {
	const char *name;
	u8 asked;
	bool placed;
	u8 bytes[16];
	Error error;
} replies[] = {
	{ "data", tread, false, { 13, 0, 0, 0, 117, 0, 0, 2 }, Error::none },
	{ "end of file", tread, false, { 11, 0, 0, 0, 117 }, Error::none },
	{ "placed", tread, true, { 11, 0, 0, 0, 245, 0, 0, 4 }, Error::none },
	{ "inline after all", tread, true, { 12, 0, 0, 0, 117, 0, 0, 1 }, Error::none },
	{ "placed unasked", tread, false, { 11, 0, 0, 0, 245 }, Error::reply_type },
	{ "placed write", twrite, true, { 11, 0, 0, 0, 247 }, Error::reply_type },
	{ "placed and inline", tread, true, { 12, 0, 0, 0, 245, 0, 0, 1 }, Error::reply_size },
	{ "less than said", tread, false, { 12, 0, 0, 0, 117, 0, 0, 2 }, Error::reply_size },
	{ "read more", tread, true, { 11, 0, 0, 0, 245, 0, 0, 5 }, Error::reply_too_large },
	{ "wrote more", twrite, false, { 11, 0, 0, 0, 119, 0, 0, 5 }, Error::reply_too_large },
	{ "no count", tread, false, { 9, 0, 0, 0, 117 }, Error::truncated },
	{ "error", tclunk, false, { 11, 0, 0, 0, 7, 0, 0, 2 }, Error::none },
	{ "error 0", tclunk, false, { 11, 0, 0, 0, 7 }, Error::reply_errno },
	{ "error 4096", tclunk, false, { 11, 0, 0, 0, 7, 0, 0, 0, 16 }, Error::reply_errno },
	{ "another dialect's", tclunk, false, { 11, 0, 0, 0, 107 }, Error::reply_type },
	{ "a long error", tclunk, false, { 12, 0, 0, 0, 7, 0, 0, 2 }, Error::reply_size },
	{ "entries", treaddir, false, { 13, 0, 0, 0, 41, 0, 0, 2 }, Error::none },
	{ "too long", tclunk, false, { 16, 0, 0, 0, 121 }, Error::reply_too_large },
};
// clang-format on

} // namespace

TEST(P9Reply, must_fit_its_request)
{
	for (const auto &c : replies) {
		ROW(c.name);
		const ConstBytes message(c.bytes, c.bytes[0]);
		Tmessage request{};

		request.type = c.asked;
		request.placed = request.has_data = c.placed;
		request.count = 4;
		request.reply_size = 11;
		request.reply_capacity = 15;
		request.dotl = true;
		EXPECT_EQ(check_frame(message).error(), Error::none);
		EXPECT_EQ(check_frame({ c.bytes, c.bytes[0] - 1U }).error(),
			  Error::reply_size);
		EXPECT_EQ(check_reply(message, request).error(), c.error);
	}
}

TEST(P9Request, says_which_fids_it_makes_and_ends)
{
	static constexpr struct {
		const char *name;
		u8 bytes[21];
		u32 creates, destroys, also_names;
	} cases[] = {
		{ "attach", { 0, 0, 0, 0, tattach, 0, 0, 5 }, 5, no_fid, 5 },
		{ "walk",
		  { 0, 0, 0, 0, twalk, 0, 0, 5, 0, 0, 0, 6 },
		  6,
		  no_fid,
		  6 },
		{ "walk in place",
		  { 0, 0, 0, 0, twalk, 0, 0, 5, 0, 0, 0, 5 },
		  no_fid,
		  no_fid,
		  5 },
		{ "xattrwalk",
		  { 0, 0, 0, 0, txattrwalk, 0, 0, 5, 0, 0, 0, 6 },
		  6,
		  no_fid,
		  6 },
		{ "link",
		  { 0, 0, 0, 0, tlink, 0, 0, 5, 0, 0, 0, 6 },
		  no_fid,
		  no_fid,
		  6 },
		{ "rename",
		  { 0, 0, 0, 0, trename, 0, 0, 5, 0, 0, 0, 6 },
		  no_fid,
		  no_fid,
		  6 },
		{ "remove", { 0, 0, 0, 0, tremove, 0, 0, 5 }, no_fid, 5, 5 },
		{ "renameat",
		  { 0, 0, 0, 0, trenameat, 0, 0, 5, 0, 0, 0, 1, 0, 'a', 8 },
		  no_fid,
		  no_fid,
		  8 },
	};

	for (const auto &c : cases) {
		ROW(c.name);
		const Tmessage request = { p9::summarize(c.bytes).value() };

		EXPECT_EQ(request.creates(), c.creates);
		EXPECT_EQ(request.destroys(), c.destroys);
		EXPECT_TRUE(request.names(5) && request.names(c.also_names));
		EXPECT_FALSE(request.names(7));
	}
}

TEST(P9Reply, needs_a_whole_header)
{
	const ConstBytes cut(replies[0].bytes, sizeof(Header) - 1);

	EXPECT_EQ(check_frame(cut).error(), Error::truncated);
	EXPECT_EQ(check_reply(cut, {}).error(), Error::truncated);
}

TEST(P9Reply, to_an_older_dialect_has_its_error_as_text)
{
	static constexpr u8 text[] = { 10, 0, 0, 0, rerror, 0, 0, 1, 0, 'x' };
	static constexpr u8 code[] = { 11, 0, 0, 0, rlerror, 0, 0, 2, 0, 0, 0 };
	Tmessage request{};

	request.type = tclunk;
	request.reply_capacity = 15;
	request.dotl = false;
	EXPECT_EQ(check_reply(text, request).error(), Error::none);
	EXPECT_EQ(check_reply(code, request).error(), Error::reply_type);
}

TEST(P9Request, is_refused_if_cut_short_of_what_we_read)
{
	static constexpr struct {
		const char *name;
		u8 bytes[23];
		u32 needed;
	} cases[] = {
		{ "version", { 0, 0, 0, 0, tversion }, 7 },
		{ "flush", { 0, 0, 0, 0, tflush }, 7 },
		{ "read", { 0, 0, 0, 0, tread }, 23 },
		{ "renameat",
		  { 0, 0, 0, 0, trenameat, 0, 0, 5, 0, 0, 0, 2 },
		  21 },
	};

	for (const auto &c : cases) {
		ROW(c.name);
		for (u32 length = 0; length <= c.needed; length++)
			EXPECT_EQ(p9::summarize({ c.bytes, length }).error(),
				  length < c.needed ? Error::truncated :
						      Error::none);
	}
}
