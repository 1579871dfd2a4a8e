/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Integers as they lie on the wire, at any alignment. */
#pragma once

#include <rdmaxx/span.hpp>

namespace rdmaxx
{

template <typename T, int Order> class WireInteger {
public:
	WireInteger() = default;

	WireInteger(T value)
	{
		value = swapped(value);
		__builtin_memcpy(bytes_, &value, sizeof(T));
	}

	T get() const
	{
		T value;

		__builtin_memcpy(&value, bytes_, sizeof(T));
		return swapped(value);
	}

private:
	static T swapped(T value)
	{
		if constexpr (__BYTE_ORDER__ == Order)
			return value;
		else if constexpr (sizeof(T) == sizeof(u16))
			return __builtin_bswap16(value);
		else if constexpr (sizeof(T) == sizeof(u32))
			return __builtin_bswap32(value);
		else
			return __builtin_bswap64(value);
	}

	u8 bytes_[sizeof(T)]{};
};

using Be32 = WireInteger<u32, __ORDER_BIG_ENDIAN__>;
using Be64 = WireInteger<u64, __ORDER_BIG_ENDIAN__>;
using Le16 = WireInteger<u16, __ORDER_LITTLE_ENDIAN__>;
using Le32 = WireInteger<u32, __ORDER_LITTLE_ENDIAN__>;
using Le64 = WireInteger<u64, __ORDER_LITTLE_ENDIAN__>;

/* Takes a wire struct off the front of @in. Error::truncated if it is short. */
template <typename T>
[[gnu::always_inline]] inline Result<T> decode(ConstBytes &in)
{
	static_assert(alignof(T) == 1, "a wire struct has no padding");

	const ConstBytes bytes = TRY(in.take_front(sizeof(T)));
	T value;

	__builtin_memcpy(&value, bytes.data(), sizeof(T));
	return value;
}

/* Puts a wire struct at the front of @out, and moves @out past it. */
template <typename T>
[[gnu::always_inline]] inline Error encode(Bytes &out, const T &value)
{
	static_assert(alignof(T) == 1, "a wire struct has no padding");

	const Bytes bytes = TRY(out.take_front(sizeof(T)));

	__builtin_memcpy(bytes.data(), &value, sizeof(T));
	return Error::none;
}

} // namespace rdmaxx
