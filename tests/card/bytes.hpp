/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Bytes, their big-endian fields, and the one way that the model objects. */
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

namespace card
{

using Bytes = std::span<u8>;
using ConstBytes = std::span<const u8>;
using Data = std::vector<u8>;

/* The guest did what no driver or user of a card should. */
struct Fault : std::runtime_error {
	template <typename... Args>
	explicit Fault(fmt::format_string<Args...> format, Args &&...args)
		: runtime_error(
			  fmt::format(format, std::forward<Args>(args)...))
	{
	}
};

template <typename T>
std::span<T> slice(std::span<T> bytes, size_t at, size_t length)
{
	if (at > bytes.size() || length > bytes.size() - at)
		throw Fault("a structure of {} bytes has none at {}",
			    bytes.size(), at + length);
	return bytes.subspan(at, length);
}

template <typename T> std::span<T> from(std::span<T> bytes, size_t at)
{
	return slice(bytes, at, bytes.size() - std::min(at, bytes.size()));
}

inline u64 get(ConstBytes bytes, size_t at, size_t width)
{
	u64 value = 0;

	for (const u8 byte : slice(bytes, at, width))
		value = value << 8 | byte;
	return value;
}

inline void put(Bytes bytes, size_t at, size_t width, u64 value)
{
	for (u8 &byte : slice(bytes, at, width))
		byte = value >> 8 * --width;
}

inline void append(Data &data, size_t width, u64 value)
{
	while (width--)
		data.push_back(value >> 8 * width);
}

inline void append(Data &data, ConstBytes bytes)
{
	data.insert(data.end(), bytes.begin(), bytes.end());
}

/* Copies a struct or an array out of @bytes. */
template <typename T> T peek(ConstBytes bytes, size_t at = 0)
{
	T value;

	std::memcpy(&value, slice(bytes, at, sizeof(T)).data(), sizeof(T));
	return value;
}

template <typename T> Bytes bytes_of(T &value)
{
	return { reinterpret_cast<u8 *>(&value), sizeof(T) };
}

} // namespace card
