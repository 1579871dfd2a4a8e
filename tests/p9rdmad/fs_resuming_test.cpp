// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* That each of the file system's requests takes effect once, though it is sent again. */
#include <gtest/gtest.h>

#include "fs_client.hpp"

namespace
{

using p9::Attributes;

struct FsResuming : testing::Test {
	void SetUp() override
	{
		server.write("f", "data");
		file = client.open("f");
	}

	void crash()
	{
		const Message request = client.last_request;

		server.restart(false);
		client.slot++;
		ASSERT_EQ(client.restore(0, client.attach_handle, false), 0);
		client.last_request = request;
	}

	FsServer server;
	FsClient client{ server };
	FsClient::Opened file{};
};

} // namespace

TEST_F(FsResuming, a_reply_is_repeated_whole_even_after_a_crash)
{
	const auto repeats = [&](const Message &reply) {
		EXPECT_EQ(client.error_in(reply), 0);
		crash();
		EXPECT_EQ(client.send_again(), reply) << reply.type();
	};

	repeats(client.append(file.fid, "more").message);
	EXPECT_EQ(server.read("f"), "datamore");
	repeats(client.make("d", S_IFDIR | 0777).message);
	repeats(client.ask<p9::Ropenat>(
			      p9::Topenat{ client.about(""),
					   9,
					   view_of<p9::OptionalName>("new"),
					   {},
					   O_CREAT | O_EXCL,
					   0666,
					   0 })
			.message);
	EXPECT_EQ(client.fails(p9::Tpread{ { 9, 0, 1 } }), FsClient::missing);
}

TEST_F(FsResuming, a_temporary_file_that_went_with_its_server_is_made_again)
{
	const auto made = client.open("", O_RDWR | p9rdma::open_temporary);

	client.connect();
	EXPECT_EQ(client.decode<p9::Ropenat>(client.send_again())
			  .entry.status.inode,
		  made.status.inode);
	crash();
	EXPECT_EQ(client.error_in(client.send_again()), 0);
	EXPECT_EQ(client.write(made.fid, "text"), 0);
}

TEST_F(FsResuming, a_copy_asks_for_each_fid_that_is_missing)
{
	const auto target = client.open("g", O_RDWR | O_CREAT);
	const p9::Tcopy copy = { target.fid, file.fid, {}, 0, 0, 9, 0 };

	crash();
	for (const auto &each : { target, file }) {
		EXPECT_EQ(client.ask<p9::Rcopy>(copy).message,
			  Message(p9rdma::rmissing, 1).add(each.fid));
		ASSERT_EQ(client.restore(each.fid, each.fid_handle), 0);
	}
	EXPECT_EQ(client.ask<p9::Rcopy>(copy).length, 4);
}

TEST_F(FsResuming, what_may_have_been_done_is_done_only_if_that_is_harmless)
{
	client.is_uncertain = true;
	for (const int error :
	     { client.open("new", O_CREAT).error,
	       client.open("f", O_CREAT | O_EXCL).error,
	       client.make("new", S_IFDIR).error, client.unlink("f"),
	       client.link(file.handle, "new"), client.rename("f", "new"),
	       client.append(file.fid, "x").error,
	       client.set(file.handle, { .valid = Attributes::has_size }) })
		EXPECT_EQ(error, EIO);
	EXPECT_EQ(client.open("f", O_RDWR | O_CREAT).handle, file.handle);
	EXPECT_EQ(client.open("", O_RDWR | p9rdma::open_temporary).error, 0);
	EXPECT_EQ(client.write(client.open("f", O_RDWR | O_APPEND).fid, "D"),
		  0);
	EXPECT_EQ(server.read("f"), "Data");
	EXPECT_EQ(server.status("new").st_mode, 0);
}

TEST_F(FsResuming, a_mount_that_cannot_resume_has_none_of_them)
{
	Client other(server);

	EXPECT_EQ(other.fails(client.encode(
			  p9::Tlookup{ client.about(""),
				       view_of<p9::OptionalName>(".") },
			  "")),
		  EOPNOTSUPP);
	EXPECT_EQ(other.fails(placed(p9rdma::tpread, 1, 0, 1)), EOPNOTSUPP);
	EXPECT_EQ(other.fails(client.encode(p9::Tnotify{}, "")), EOPNOTSUPP);
}
