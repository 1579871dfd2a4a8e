/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* 9P messages for tests, written without the product's wire header. */
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ninep
{

using Data = std::vector<uint8_t>;

enum : uint8_t {
	Rlerror = 7,
	Tstatfs = 8,
	Tlopen = 12,
	Tlcreate = 14,
	Tsymlink = 16,
	Tmknod = 18,
	Trename = 20,
	Treadlink = 22,
	Tgetattr = 24,
	Tsetattr = 26,
	Txattrwalk = 30,
	Txattrcreate = 32,
	Treaddir = 40,
	Tfsync = 50,
	Tlock = 52,
	Tgetlock = 54,
	Tlink = 70,
	Tmkdir = 72,
	Trenameat = 74,
	Tunlinkat = 76,
	Tversion = 100,
	Tattach = 104,
	Tflush = 108,
	Twalk = 110,
	Topen = 112,
	Tread = 116,
	Twrite = 118,
	Tclunk = 120,
	Tremove = 122,

	/* The extension's. */
	Placed = 0x80,
	Twriteback = 10,
	Treadfile = 28,
	Tlookup = 34,
	Topenat = 36,
	Tmknodat = 38,
	Tlinkat = 42,
	Trenameat2 = 44,
	Tunlink = 46,
	Treadlinkat = 48,
	Tstatx = 56,
	Tsetstat = 58,
	Taccess = 60,
	Tfstatfs = 62,
	Tgetxattr = 64,
	Tsetxattr = 66,
	Tnotify = 68,
	Tpread = 78,
	Tappend = 80,
	Tfallocate = 82,
	Tlseek = 84,
	Tcopy = 86,
	Tlistdir = 88,
	Trestore = 90,
	Treclaimed = 92,
	Rmissing = 95,
	Rlater = 97,
	Tsyncfs = 98,
};

struct Message : Data {
	Message() = default;

	Message(Data bytes) : Data(std::move(bytes))
	{
	}

	Message(int type, int tag) : Data(4)
	{
		add(type, 1).add(tag, 2);
	}

	uint64_t get(size_t offset, size_t width) const
	{
		uint64_t value = 0;

		while (width--)
			value = value << 8 | at(offset + width);
		return value;
	}

	Message &set(size_t offset, size_t width, uint64_t value)
	{
		for (size_t i = 0; i < width; i++)
			at(offset + i) = value >> 8 * i;
		return *this;
	}

	/* These keep the size field right. */
	Message &add(uint64_t value, size_t width = 4)
	{
		resize(size() + width);
		return set(size() - width, width, value).set(0, 4, size());
	}

	Message &append(const Data &bytes)
	{
		insert(end(), bytes.begin(), bytes.end());
		return set(0, 4, size());
	}

	Message &text(const std::string &string)
	{
		return add(string.size(), 2)
			.append({ string.begin(), string.end() });
	}

	Data from(size_t offset) const
	{
		return { begin() + static_cast<long>(offset), end() };
	}

	int type() const
	{
		return at(4);
	}

	int tag() const
	{
		return static_cast<int>(get(5, 2));
	}

	/* A request's fid; a reply's count or error; a Tversion's msize. */
	uint32_t word() const
	{
		return get(7, 4);
	}

	/* Of a read or a write. */
	uint32_t count() const
	{
		return get(19, 4);
	}

	/* Of one that is placed. */
	uint32_t key() const
	{
		return get(get(0, 4) - 12, 4);
	}

	uint64_t address() const
	{
		return get(get(0, 4) - 8, 8);
	}
};

inline Message version(uint32_t msize, int type = Tversion)
{
	return Message(type, 0xffff).add(msize).text("9P2000.L");
}

inline Message attach(int tag, uint32_t uid, const std::string &path)
{
	return Message(Tattach, tag).add(0).add(~0U).text("").text(path).add(uid);
}

inline Message walk(int tag, uint32_t fid, uint32_t new_fid,
		    const std::vector<std::string> &names = {})
{
	Message message = Message(Twalk, tag).add(fid).add(new_fid);

	message.add(names.size(), 2);
	for (const std::string &name : names)
		message.text(name);
	return message;
}

inline Message transfer(int type, int tag, uint32_t fid, uint64_t offset,
			uint32_t count)
{
	return Message(type, tag).add(fid).add(offset, 8).add(count);
}

/* No two stretches of it are alike. */
inline Data pattern(size_t size, uint32_t seed = 1)
{
	Data bytes(size);

	for (uint8_t &byte : bytes)
		byte = (seed = seed * 1664525 + 1013904223) >> 24;
	return bytes;
}

inline Data greeting(char mark, int credits = 0, int refusal = 0,
		     int version = 1)
{
	Message bytes(Data{ '9', 'P', 'R', 0, 0, 0, 0, 0 });

	return bytes.set(3, 1, mark)
		.set(4, 1, version)
		.set(5, 1, refusal)
		.set(6, 2, credits);
}

} // namespace ninep
