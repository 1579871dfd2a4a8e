/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* User memory with a chosen physical layout. Failing to get it throws. */
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace hfi1
{

inline constexpr size_t page = 4096;
inline constexpr size_t huge_page = 2 << 20;

enum class Layout {
	any, /* small pages, not yet touched */
	scattered, /* no page follows the one before it */
	contiguous, /* small pages, adjacent within each 2 MiB */
	huge, /* transparent huge pages */
	hugetlb,
	shared, /* shmem */
};

class Buffer {
public:
	explicit Buffer(size_t size, Layout layout = Layout::any);
	Buffer(const Buffer &) = delete;
	~Buffer();

	/* Leaves a hole that no other mapping will take. */
	void unmap(size_t offset, size_t length) const;

	uint64_t address(size_t offset = 0) const
	{
		return reinterpret_cast<uintptr_t>(bytes.data()) + offset;
	}

	std::span<uint8_t> bytes;

private:
	void scatter() const;
	void make_huge(bool split) const;

	std::span<uint8_t> reserved_;
};

/* Throws with errno's text unless @ok. */
void require(bool ok, const char *what);

/* Writes a file of /proc or /sys. */
void set(const std::string &path, const std::string &value);
/* The number after @key in a file of /proc. */
long proc_number(const char *path, const std::string &key);

/* What the tests send: every 8 bytes differ, by @seed and by position. */
void fill_pattern(std::span<uint8_t> bytes, uint64_t seed, size_t position = 0);
bool has_pattern(std::span<const uint8_t> bytes, uint64_t seed,
		 size_t position = 0);

} // namespace hfi1
