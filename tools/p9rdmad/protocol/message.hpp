/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Reading and writing the fields of a 9P message. */
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include <rdmaxx/9p.hpp>

namespace p9rdmad
{

using namespace p9rdma;

constexpr std::string_view dialect = "9P2000.L";
constexpr u32 min_msize = 4096;

/* A peer broke the protocol. Its connection is closed. */
struct Violation : std::runtime_error {
	using std::runtime_error::runtime_error;
};

template <typename T> T must(Result<T> result)
{
	if (result.error() != Error::none)
		throw Violation(describe(result.error()));
	return result.value();
}

/* The wire struct at the front of @bytes. */
template <typename T> T peek(ConstBytes bytes)
{
	return must(decode<T>(bytes));
}

template <typename T> void poke(Bytes bytes, const T &value)
{
	if (encode(bytes, value) != Error::none)
		throw Violation("no room for a message");
}

struct Qid {
	enum Type : u8 { file = 0, symlink = 0x02, directory = 0x80 };

	u8 type = file;
	u32 version = 0;
	u64 path = 0;
};

/* Throws Violation at the end of its bytes. */
class Reader {
public:
	explicit Reader(Bytes bytes) : rest_(bytes)
	{
	}

	Bytes take(size_t length)
	{
		return must(rest_.take_front(length));
	}

	template <typename T> auto number()
	{
		return peek<T>(take(sizeof(T))).get();
	}

	std::string_view string()
	{
		const Bytes text = take(number<Le16>());

		return { reinterpret_cast<char *>(text.data()), text.size() };
	}

	bool empty() const
	{
		return rest_.empty();
	}

private:
	Bytes rest_;
};

/* An integer takes the width of its type. What does not fit is noted. */
class Writer {
public:
	Writer() = default;

	explicit Writer(Bytes room) : room_(room.size()), rest_(room)
	{
	}

	template <typename... Fields> void put(const Fields &...fields)
	{
		(put_one(fields), ...);
	}

	/* With no count in front. */
	void append(ConstBytes bytes)
	{
		overflowed_ |= bytes.size() > rest_.size();
		if (!overflowed_)
			std::ranges::copy(
				bytes,
				must(rest_.take_front(bytes.size())).data());
	}

	void append(std::string_view bytes)
	{
		append(ConstBytes(reinterpret_cast<const u8 *>(bytes.data()),
				  bytes.size()));
	}

	/* Counts bytes that are there already. */
	void skip(size_t length)
	{
		must(rest_.take_front(length));
	}

	Bytes rest() const
	{
		return rest_;
	}

	Bytes written() const
	{
		return { rest_.data() - length(), length() };
	}

	u32 length() const
	{
		return room_ - rest_.size();
	}

	bool overflowed() const
	{
		return overflowed_;
	}

private:
	template <typename T> void put_wire(const T &value)
	{
		overflowed_ |= encode(rest_, value) != Error::none;
	}

	void put_one(u8 value)
	{
		put_wire(value);
	}

	void put_one(u16 value)
	{
		put_wire(Le16(value));
	}

	void put_one(u32 value)
	{
		put_wire(Le32(value));
	}

	void put_one(u64 value)
	{
		put_wire(Le64(value));
	}

	void put_one(const Qid &qid)
	{
		put(qid.type, qid.version, qid.path);
	}

	void put_one(std::string_view text)
	{
		put_one(static_cast<u16>(text.size()));
		overflowed_ |= text.size() > 0xffff;
		append(text);
	}

	size_t room_ = 0;
	Bytes rest_;
	bool overflowed_ = false;
};

} // namespace p9rdmad
