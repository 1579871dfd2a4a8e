// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Files are found again though the kernel opens no handle. */
#include <filesystem>

#include "fixture.hpp"

namespace fs = std::filesystem;

TEST_F(Resume, files_are_searched_for_where_handles_are_refused)
{
	scratch.handle_error = EPERM;
	fs::create_directories(scratch / "a/b");
	fs::rename(scratch / "f", scratch / "a/b/moved");
	fs::remove(scratch / "g");
	scratch.write("f", "other");
	scratch.write("g", "other");
	inflict(Fault::crash);
	EXPECT_EQ(write(2), ESTALE);
	fs::rename(scratch / "a", scratch / "since");
	EXPECT_EQ(write(1), 0);
	EXPECT_EQ(scratch.read("since/b/moved"), "new");
	EXPECT_EQ(scratch.read("f") + scratch.read("g"), "otherother");
}

TEST_F(Resume, a_file_that_moves_during_the_search_is_found)
{
	scratch.handle_error = EPERM;
	inflict(Fault::crash);
	EXPECT_EQ(write(1), 0);
	fs::rename(scratch / "g", scratch / "moved");
	EXPECT_EQ(write(2), 0);
	EXPECT_EQ(scratch.read("moved"), "new");
}
