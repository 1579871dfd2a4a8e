// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* RFC 8166 6.1 and RFC 8267: the arguments that a Read chunk may hold. */
#include <gtest/gtest.h>

#include "traffic.hpp"

using namespace client;

namespace
{

Data start(u32 version, u32 procedure, u32 program = 100003)
{
	return words({ 1, 0, 2, program, version, procedure, 0, 0, 0, 0 });
}

Data with_gss(u32 service)
{
	return words(
		{ 1, 0, 2, 100003, 3, 7, 6, 20, 1, 0, 1, service, 0, 0, 0 });
}

struct Row {
	const char *name;
	Data before;
	size_t after;
	bool eligible;
};

} // namespace

TEST(Binding, allows_only_the_data_of_writes_and_symlinks)
{
	const Data write4 = words({ 38 }) + Data(28);
	const Row rows[] = {
		{ "v2 WRITE", start(2, 8), 0, true },
		{ "v2 SYMLINK", start(2, 13), 32, true },
		{ "v3 WRITE", start(3, 7), 0, true },
		{ "v3 WRITE, padded inline", start(3, 7), 4, true },
		{ "v3 WRITE's handle", start(3, 7), 20, false },
		{ "v3 SYMLINK", start(3, 10), 0, true },
		{ "v3 GETATTR", start(3, 1), 0, false },
		{ "ACL", start(3, 7, 100227), 0, false },
		{ "krb5", with_gss(1), 0, true },
		{ "krb5i", with_gss(2), 0, false },
		{ "v4 WRITE", start(4, 1) + write4, 100, true },
		{ "v4 CREATE of a link", start(4, 1) + words({ 6, 5 }), 40,
		  true },
		{ "v4 CREATE of a directory", start(4, 1) + words({ 6, 2 }), 8,
		  false },
		{ "v4 LOOKUP", start(4, 1) + words({ 15 }), 0, false },
		{ "in the RPC header", words({ 1, 0 }), 0, false },
	};

	for (const Row &row : rows) {
		FakeNfsd nfsd;
		const Data data(row.before.size() > 8 ? 5001 : 4);
		const Data head = counted(row.before, data);
		const auto request =
			nfsd.send({ .reads = { { static_cast<u32>(head.size()),
						 nfsd.device.expose(data) } },
				    .body = head + Data(row.after) });

		EXPECT_EQ(request.has_value(), row.eligible) << row.name;
		EXPECT_EQ(nfsd.refusal.empty(), row.eligible) << row.name;
	}
}

TEST(Binding, finds_an_opcode_that_lies_in_the_pages)
{
	for (const u32 second : { 38, 15 }) {
		FakeNfsd nfsd;
		const Data data(8000);
		const Data head =
			counted(start(4, 1) + words({ 38 }) + Data(28), data);
		const auto request = nfsd.send(
			{ .reads = { { 76, nfsd.device.expose(data) },
				     { 76 + 8000 + 36,
				       nfsd.device.expose(data) } },
			  .body = counted(head + words({ second }) + Data(28),
					  data) });

		EXPECT_EQ(request.has_value(), second == 38);
	}
}
