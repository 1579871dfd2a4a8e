// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A write goes where its caller meant, and is read back from there. */
#include <sys/mman.h>
#include <sys/uio.h>

#include <list>
#include <set>
#include <sstream>

#include "fixture.hpp"

using namespace files;

namespace
{

using Data = Fixture;
using Appends = Fixture;
using Lines = std::multiset<string>;

Lines lines_of(const string &text)
{
	std::istringstream stream(text);
	Lines lines;

	for (string line; std::getline(stream, line);)
		lines.insert(line);
	return lines;
}

TEST_F(Appends, of_several_processes_lose_no_line)
{
	std::list<Child> writers;
	string all;

	for (const string name : { "a", "b", "c", "d" }) {
		const auto line = [&](int i) {
			return name + std::to_string(i) + '\n';
		};

		for (int i = 0; i < 25; i++)
			all += line(i);
		writers.emplace_back([&] {
			const File log(one / "log",
				       O_WRONLY | O_CREAT | O_APPEND);

			for (int i = 0; i < 25; i++)
				log.write(line(i));
			return "ok";
		});
	}
	for (Child &writer : writers)
		EXPECT_EQ(writer.wait(), "ok");
	EXPECT_EQ(lines_of(contents(disk / "log")), lines_of(all));
}

TEST_F(Appends, beside_a_plain_descriptor_overwrite_nothing)
{
	string all;

	put(one / "records", "");

	const File plain(one / "records", O_RDWR);
	File mine(one / "records", O_RDWR | O_APPEND);
	File theirs(two / "records", O_WRONLY | O_APPEND);

	for (int i = 0; i < 40; i++) {
		const string record = std::to_string(i) + '\n';

		(i % 2 ? theirs : mine).write(record);
		all += record;
	}
	mine.close();
	theirs.close();
	EXPECT_EQ(contents(disk / "records"), all);
}

TEST_F(Appends, can_be_asked_for_after_the_open)
{
	put(one / "log", "1");

	File log(one / "log", O_WRONLY);

	MUST(fcntl(log, F_SETFL, O_APPEND));
	append(two / "log", "2");
	log.write("3");
	log.close();
	EXPECT_EQ(contents(disk / "log"), "123");
}

TEST_F(Data, a_mapped_page_stays_in_place_beside_an_appender)
{
	string page(4096, '.');

	put(one / "mapped", page);

	const File plain(one / "mapped", O_RDWR);
	const File appends(one / "mapped", O_RDWR | O_APPEND);
	const Mapping mapping(plain, page.size(), PROT_READ | PROT_WRITE,
			      MAP_SHARED);

	mapping.bytes[0] = page[0] = 'x';
	MUST(msync(mapping.bytes, page.size(), MS_SYNC));
	EXPECT_EQ(contents(disk / "mapped"), page);
}

TEST_F(Data, a_private_mapping_leaves_the_file_alone)
{
	const string text = pattern(70000);

	put(one / "mapped", text);

	const File file(one / "mapped", O_RDWR);
	const Mapping mapping(file, text.size(), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE);

	EXPECT_TRUE(string(mapping.bytes, text.size()) == text);
	mapping.bytes[0] = 'x';
	MUST(fsync(file));
	EXPECT_TRUE(contents(disk / "mapped") == text);
}

TEST_F(Data, vectors_need_not_match)
{
	string out = pattern(50010), in(out.size(), '?');
	const iovec from[] = { { &out[0], 5001 }, { &out[5001], 45009 } };
	const iovec to[] = { { &in[0], 30007 }, { &in[30007], 20003 } };
	File file(one / "file", O_RDWR | O_CREAT);

	EXPECT_EQ(MUST(pwritev(file, from, 2, 3)), out.size());
	EXPECT_EQ(MUST(preadv(file, to, 2, 3)), in.size());
	file.close();
	EXPECT_TRUE(in == out);
	EXPECT_TRUE(contents(disk / "file") == string(3, 0) + out);
}

TEST_F(Data, a_direct_write_is_seen_at_once)
{
	const string text = pattern(65536);
	const Mapping aligned(-1, text.size(), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS);
	const File file(one / "direct", O_WRONLY | O_CREAT | O_DIRECT);

	text.copy(aligned.bytes, text.size());
	EXPECT_EQ(MUST(write(file, aligned.bytes, text.size())), text.size());
	EXPECT_TRUE(contents(two / "direct") == text);
}

TEST_F(Data, what_was_cut_off_comes_back_as_zeros)
{
	File file(one / "file", O_RDWR | O_CREAT);

	file.write("abcdef");
	MUST(ftruncate(file, 2));
	MUST(ftruncate(file, 4));
	file.write("g");
	EXPECT_EQ(file.contents(), "ab" + string(4, 0) + "g");
	file.close();
	EXPECT_EQ(contents(disk / "file"), "ab" + string(4, 0) + "g");
}

TEST_F(Data, space_can_be_allocated)
{
	const File file(one / "file", O_RDWR | O_CREAT);

	MUST(fallocate(file, 0, 0, 1 << 20));
	EXPECT_EQ(file.status().st_size, 1 << 20);
	EXPECT_GE(status(disk / "file").st_blocks * 512, 1 << 20);
}

TEST_F(Data, a_hole_can_be_found)
{
	const File file(one / "sparse", O_RDWR | O_CREAT);

	file.write("start");
	MUST(pwrite(file, "end", 3, 16 << 20));
	MUST(fsync(file));
	EXPECT_LT(MUST(lseek(file, 0, SEEK_HOLE)), 16 << 20);
}

} // namespace
