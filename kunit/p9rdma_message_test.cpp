// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* p9rdma's parsers. */
#include <p9rdma/message.hpp>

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
	{ "too long", tclunk, false, { 16, 0, 0, 0, 121 }, Error::reply_too_large },
};
// clang-format on

} // namespace

TEST(P9Reply, must_fit_its_request)
{
	for (const auto &c : replies) {
		ROW(c.name);
		const ConstBytes message(c.bytes, c.bytes[0]);
		Request request;

		request.type = c.asked;
		request.placed = request.has_data = c.placed;
		request.count = 4;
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
		u8 bytes[20];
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
		{ "remove", { 0, 0, 0, 0, tremove, 0, 0, 5 }, no_fid, 5, 5 },
		{ "renameat",
		  { 0, 0, 0, 0, trenameat, 0, 0, 5, 0, 0, 0, 1, 0, 'a', 8 },
		  no_fid,
		  no_fid,
		  8 },
	};

	for (const auto &c : cases) {
		ROW(c.name);
		const Request request = describe_request(c.bytes).value();

		EXPECT_EQ(request.creates(), c.creates);
		EXPECT_EQ(request.destroys(), c.destroys);
		EXPECT_TRUE(request.names(5) && request.names(c.also_names));
		EXPECT_FALSE(request.names(7));
	}
}
