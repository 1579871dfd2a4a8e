// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The filter of system calls leaves the file system's requests all that they need. */
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <tools/p9rdmad/process/confinement.hpp>

#include "fs_client.hpp"

namespace
{

/* The errors of a request of each kind that has a call of its own. */
std::vector<int> try_requests(FsClient &client)
{
	const auto file = client.open("f", O_RDWR | O_CREAT);
	const u32 fid = file.fid;
	const p9::Attributes all = {
		.valid = 0x7f, .mode = 0600, .uid = ~0U, .gid = ~0U
	};

	return { file.error,
		 client.set(file.handle, all),
		 client.append(fid, "data").error,
		 client.fails(p9::Tpread{ { fid, 0, 9 } }),
		 client.fails(p9::Tfallocate{ fid, {}, 0, 0, 9 }),
		 client.fails(p9::Tlseek{ fid, 0, 0 }),
		 client.fails(p9::Tcopy{ fid, fid, {}, 5, 0, 2, 0 }),
		 client.fails(p9::Tcopy{ fid, fid, {}, 0, 0, 0, 1 }),
		 client.fails(p9::Taccess{ client.about(file.handle), R_OK }),
		 client.set_xattr(file.handle, "user.a", "b"),
		 client.lock(fid, p9::FileLock::exclusive),
		 client.link(file.handle, "g"),
		 client.make("d", S_IFDIR | 0777).error,
		 client.rename("g", "d", p9::Trenameat2::exchange),
		 client.unlink("g", AT_REMOVEDIR),
		 client.unlink("d"),
		 client.unlink("f"),
		 client.close(fid) };
}

} // namespace

TEST(SystemCalls, that_are_filtered_change_no_answer)
{
	FsServer server;
	FsClient client(server);
	const std::vector<int> expected = try_requests(client);

	/* Before _exit(), the sanitizer would make a call that is refused. */
	EXPECT_EXIT(
		{
			p9rdmad::filter_system_calls();
			syscall(SYS_exit_group,
				try_requests(client) != expected);
		},
		testing::ExitedWithCode(0), "");
}
