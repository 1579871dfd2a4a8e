// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "buffer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <system_error>
#include <vector>

namespace hfi1
{

namespace
{

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

size_t whole_huge_pages(size_t size)
{
	return (size + huge_page - 1) / huge_page * huge_page;
}

uint8_t *map(void *at, size_t size, int protection, int flags)
{
	void *memory = mmap(at, size, protection, flags, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	return static_cast<uint8_t *>(memory);
}

/* The offsets of the pages that physically follow the one before. */
std::vector<size_t> followers(const uint8_t *start, size_t size)
{
	constexpr uint64_t frame_mask = (1ULL << 55) - 1;
	std::vector<uint64_t> words(size / page);
	const auto length = static_cast<ssize_t>(8 * words.size());
	const auto first = reinterpret_cast<uintptr_t>(start) / page;
	const int file = open("/proc/self/pagemap", O_RDONLY);
	std::vector<size_t> found;

	require(pread(file, words.data(), length,
		      static_cast<off_t>(8 * first)) == length &&
			words[0] & frame_mask,
		"reading pagemap");
	close(file);
	for (size_t i = 1; i < words.size(); i++)
		if ((words[i] & frame_mask) == (words[i - 1] & frame_mask) + 1)
			found.push_back(i * page);
	return found;
}

uint64_t pattern_word(uint64_t seed, size_t position)
{
	return (seed + 1) << 32 | position;
}

} // namespace

void require(bool ok, const char *what)
{
	if (!ok)
		throw std::system_error(errno, std::generic_category(), what);
}

void set(const std::string &path, const std::string &value)
{
	require(!(std::ofstream(path) << value << std::flush).fail(),
		path.c_str());
}

long proc_number(const char *path, const std::string &key)
{
	std::ifstream file(path);
	std::string line;

	while (std::getline(file, line))
		if (line.starts_with(key))
			return std::stol(line.substr(key.size()));
	throw std::runtime_error(key + " is not in " + path);
}

Buffer::Buffer(size_t size, Layout layout)
{
	const bool large = layout == Layout::contiguous ||
			   layout == Layout::huge || layout == Layout::hugetlb;
	const size_t mapped = large ? whole_huge_pages(size) : size;
	const size_t slack = large ? huge_page : page;
	int flags = anonymous;

	/* With no access, so that what follows the buffer is a bad address. */
	reserved_ = { map(nullptr, mapped + slack, PROT_NONE, anonymous),
		      mapped + slack };

	uint8_t *start = reserved_.data() +
			 -reinterpret_cast<uintptr_t>(reserved_.data()) % slack;

	if (layout == Layout::hugetlb)
		flags |= MAP_HUGETLB;
	if (layout == Layout::shared)
		flags = MAP_SHARED | MAP_ANONYMOUS;
	bytes = { map(start, mapped, PROT_READ | PROT_WRITE, flags | MAP_FIXED),
		  size };

	if (layout == Layout::contiguous || layout == Layout::huge)
		make_huge(layout == Layout::contiguous);
	else if (!large)
		madvise(start, mapped, MADV_NOHUGEPAGE);
	if (layout == Layout::scattered)
		scatter();
}

Buffer::~Buffer()
{
	munmap(reserved_.data(), reserved_.size());
}

void Buffer::unmap(size_t offset, size_t length) const
{
	map(bytes.data() + offset, length, PROT_NONE, anonymous | MAP_FIXED);
}

/* Touches pages out of order, then trades those that still follow another. */
void Buffer::scatter() const
{
	const Buffer spare(bytes.size() + 64 * page);
	size_t taken = 0;

	for (size_t phase = 0; phase < 2 * page; phase += page)
		for (size_t at = phase; at < bytes.size(); at += 2 * page)
			bytes[at] = 1;
	for (;;) {
		const auto offsets = followers(bytes.data(), bytes.size());

		if (offsets.empty())
			return;
		for (const size_t at : offsets) {
			require(taken < spare.bytes.size(), "scattering pages");
			madvise(&bytes[at], page, MADV_DONTNEED);
			spare.bytes[taken] = 1;
			bytes[at] = 1;
			taken += page;
		}
	}
}

/* Advice on a part of a huge page splits it, and leaves the parts in place. */
void Buffer::make_huge(bool split) const
{
	const size_t size = whole_huge_pages(bytes.size());
	uint8_t *const start = bytes.data();
	const long splits = proc_number("/proc/vmstat", "thp_split_page ");

	madvise(start, size, MADV_HUGEPAGE);
	std::memset(start, 1, size);
	for (uint8_t *at = start; at < start + size; at += huge_page) {
		if (split)
			madvise(at, page, MADV_COLD);
		require(followers(at, huge_page).size() == huge_page / page - 1,
			"getting a huge page");
	}
	if (!split)
		return;
	madvise(start, size, MADV_NOHUGEPAGE);
	require(proc_number("/proc/vmstat", "thp_split_page ") - splits >=
			static_cast<long>(size / huge_page),
		"splitting a huge page");
}

void fill_pattern(std::span<uint8_t> bytes, uint64_t seed, size_t position)
{
	for (size_t at = 0; at < bytes.size(); at += 8) {
		const uint64_t word = pattern_word(seed, position + at);

		std::memcpy(bytes.data() + at, &word, 8);
	}
}

bool has_pattern(std::span<const uint8_t> bytes, uint64_t seed, size_t position)
{
	for (size_t at = 0; at < bytes.size(); at += 8) {
		const uint64_t word = pattern_word(seed, position + at);

		if (std::memcmp(bytes.data() + at, &word, 8) != 0)
			return false;
	}
	return true;
}

} // namespace hfi1
