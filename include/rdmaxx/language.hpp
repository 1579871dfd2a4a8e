/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The pieces of <utility> and <new> that a freestanding build lacks. */
#pragma once

#include <rdmaxx.h>

#if __STDC_HOSTED__
#include <new>
#else
inline void *operator new(size_t, void *place) noexcept
{
	return place;
}
#endif

/* gcc does not align a cold function, and arm64's ftrace needs each one aligned. */
#ifdef __aarch64__
#define RDMAXX_COLD
#else
#define RDMAXX_COLD gnu::cold
#endif

namespace rdmaxx
{

template <typename T> constexpr T &&move(T &value)
{
	return static_cast<T &&>(value);
}

/* Returns @value and leaves it as if newly made. */
template <typename T> constexpr T take(T &value)
{
	T old = rdmaxx::move(value);

	value = T{};
	return old;
}

/* For a word that is read without the lock that it is written under. No order. */
template <typename T> T read_once(const T &value)
{
	return __atomic_load_n(&value, __ATOMIC_RELAXED);
}

template <typename T> void write_once(T &place, T value)
{
	__atomic_store_n(&place, value, __ATOMIC_RELAXED);
}

template <typename T> constexpr void swap(T &a, T &b)
{
	T old = rdmaxx::move(a);

	a = rdmaxx::move(b);
	b = rdmaxx::move(old);
}

/* A base for types that others point to, or that must be released once. */
struct Immovable {
	Immovable() = default;
	Immovable(const Immovable &) = delete;
	Immovable &operator=(const Immovable &) = delete;
};

} // namespace rdmaxx
