// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: file-operations stat|open|read|write BYTES COUNT FILE...
 * Measures about COUNT uncached operations, after more than that to warm up.
 * Each file has a thread, which does one at a time.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <cstring>
#include <string_view>
#include <thread>
#include <vector>

#include "cue.hpp"

namespace
{

/*
 * Adjacent pages are cheaper to register, and a new process gets them by chance.
 * Touching the even pages first makes them rare. hfi1::Buffer makes sure, but only
 * with 4 KiB pages, and this also runs on real hosts.
 */
void *scattered_buffer(long size)
{
	const long page = sysconf(_SC_PAGESIZE);
	void *buffer = mmap(nullptr, size + 1, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffer == MAP_FAILED)
		err(1, "mmap");
	/* It fails only where there are no huge pages. */
	madvise(buffer, size + 1, MADV_NOHUGEPAGE);
	for (const long first : { 0L, page }) {
		for (long at = first; at < size; at += 2 * page)
			static_cast<volatile char *>(buffer)[at] = 1;
	}
	return std::memset(buffer, 1, size);
}

class File {
public:
	File(const char *path, std::string_view kind, long size)
		: path_(path), kind_(kind), size_(size),
		  fd_(open(path, O_RDWR | O_DIRECT)),
		  buffer_(scattered_buffer(size))
	{
		if (fd_ < 0)
			err(1, "%s", path);
	}

	void operate() const
	{
		if (!attempt())
			err(1, "%s: failed or fell short", path_);
	}

private:
	bool attempt() const
	{
		struct statx status;

		if (kind_ == "read")
			return pread(fd_, buffer_, size_, 0) == size_;
		if (kind_ == "write")
			return pwrite(fd_, buffer_, size_, 0) == size_;
		if (kind_ == "open")
			return !close(open(path_, O_RDONLY));
		return !statx(fd_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
			      STATX_BASIC_STATS, &status);
	}

	const char *path_;
	std::string_view kind_;
	long size_;
	int fd_;
	void *buffer_;
};

} // namespace

int main(int argc, char **argv)
{
	const std::string_view kind = argc > 4 ? argv[1] : "";

	if (kind != "stat" && kind != "open" && kind != "read" &&
	    kind != "write")
		errx(2, "usage: stat|open|read|write BYTES COUNT FILE...");

	const long size = std::atol(argv[2]), count = std::atol(argv[3]);
	const long depth = argc - 4;
	/*
	 * Pools grow with the peak of what is in flight, which threads reach by
	 * chance. With a warm-up as long as the count, it falls in either alike.
	 */
	const long warm_up = depth > 1 ? 6 * count : count + 16;
	/* Shared, so that all the threads are busy until the end. */
	std::atomic<long> left = warm_up;
	bool warm = false;
	std::barrier all_idle(depth, [&]() noexcept {
		warm ? bench::report_done(count) : bench::await_cue();
		warm = true;
		left = count;
	});
	std::vector<std::jthread> threads;

	if (size < 0 || count < 1)
		errx(2, "BYTES or COUNT is out of range");
	for (int i = 4; i < argc; i++)
		threads.emplace_back([&, file = File(argv[i], kind, size)] {
			for (int pass = 0; pass < 2; pass++) {
				while (left-- > 0)
					file.operate();
				all_idle.arrive_and_wait();
			}
		});
}
