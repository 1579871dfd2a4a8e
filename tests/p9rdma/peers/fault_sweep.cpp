// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage, on the server: 9p-fault-sweep TYPE SOURCE OPTIONS EXPORT
 * Mounts, writes a file and reads it, again and again. Each time, a later one of
 * p9rdma's fault points fails. That may fail the mount, and nothing after it; but our
 * own file system may refuse to open or to lock a file for want of memory.
 * Prints how many there were.
 */
#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include <system_error>

namespace
{

const std::string knobs = "/sys/kernel/debug/fail_p9rdma/";

void require(bool holds, const std::string &what)
{
	if (!holds)
		throw std::system_error(errno, std::generic_category(), what);
}

void set(const char *knob, int value)
{
	require(bool(std::ofstream(knobs + knob) << value << std::flush), knob);
}

std::string contents(const std::string &path)
{
	std::ifstream in(path);

	return { std::istreambuf_iterator<char>(in), {} };
}

/* One fault cannot fail it twice. */
template <typename Call> int twice_if_short(const std::string &type, Call call)
{
	const int result = call();

	return result < 0 && errno == ENOMEM && type == "p9rdma" ? call() :
								   result;
}

/* In the message, apart from it, and placed. Returns what the file must hold. */
std::string use_file(const std::string &type, int round)
{
	const int file = twice_if_short(type, [] {
		return open("/mnt/file", O_RDWR | O_CREAT | O_TRUNC, 0600);
	});
	std::string all;

	require(file >= 0, "open");
	require(!twice_if_short(type, [&] { return lockf(file, F_LOCK, 0); }),
		"lockf");
	for (const size_t size : { 100, 5000, 30000 }) {
		const auto offset = static_cast<off_t>(all.size());
		std::string data(size, 0), back(size, 0);

		for (size_t at = 0; at < size; at++)
			data[at] = static_cast<char>((at + round) % 251);
		require(pwrite(file, data.data(), size, offset) == size,
			"write");
		require(pread(file, back.data(), size, offset) == size, "read");
		require(back == data, "what was read");
		all += data;
	}
	require(!close(file), "close");
	return all;
}

int sweep(const char *type, const char *source, const char *options,
	  const std::string &exported)
{
	set("verbose", 0);
	for (int n = 1;; n++) {
		set("space", n);
		set("times", 1);
		set("probability", 100);

		const bool is_mounted =
			!mount(source, "/mnt", type, 0, options);

		if (is_mounted) {
			const std::string written = use_file(type, n);

			require(written == contents(exported + "/file"),
				"what was stored");
			require(!umount("/mnt"), "umount");
		}
		set("probability", 0);
		if (contents(knobs + "times").at(0) == '1') {
			require(is_mounted, "mount, with no fault");
			return n - 1;
		}
	}
}

} // namespace

int main(int argc, char **argv)
try {
	require(argc == 5, "four arguments");
	std::printf("%d\n", sweep(argv[1], argv[2], argv[3], argv[4]));
	return 0;
} catch (const std::exception &error) {
	std::fprintf(stderr, "9p-fault-sweep: %s\n", error.what());
	return 1;
}
