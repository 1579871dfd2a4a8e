/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* System calls that throw, and what they return, owned. */
#pragma once

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

/* Returns from the function if @call gives an errno. */
#define PASS(call)                             \
	do {                                   \
		if (const int error_ = (call)) \
			return error_;         \
	} while (0)

namespace p9rdmad
{

[[noreturn]] inline void fail(const std::string &what, int code = errno)
{
	throw std::system_error(code, std::generic_category(), what);
}

/* For calls that give a negative number or null, and set errno. */
template <typename T> T check(T result, const std::string &what)
{
	if constexpr (std::is_pointer_v<T>) {
		if (!result)
			fail(what);
	} else if (result < 0) {
		fail(what);
	}
	return result;
}

template <auto Release> struct Releaser {
	template <typename T> void operator()(T *object) const
	{
		Release(object);
	}
};

template <typename T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

class Fd {
public:
	Fd() = default;

	explicit Fd(int fd) : fd_(fd)
	{
	}

	Fd(Fd &&other) noexcept : fd_(std::exchange(other.fd_, -1))
	{
	}

	Fd &operator=(Fd other) noexcept
	{
		std::swap(fd_, other.fd_);
		return *this;
	}

	~Fd()
	{
		if (fd_ >= 0)
			close(fd_);
	}

	int get() const
	{
		return fd_;
	}

	int release()
	{
		return std::exchange(fd_, -1);
	}

	explicit operator bool() const
	{
		return fd_ >= 0;
	}

private:
	int fd_ = -1;
};

inline void write_all(const Fd &file, std::string_view bytes,
		      const std::string &what)
{
	while (!bytes.empty())
		bytes.remove_prefix(check(
			write(file.get(), bytes.data(), bytes.size()), what));
}

inline void set_nonblocking(int fd)
{
	check(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK), "fcntl");
}

/* Blocks @signals, so that they can be read instead. */
inline Fd catch_signals(std::initializer_list<int> signals)
{
	sigset_t set;

	sigemptyset(&set);
	for (const int signal : signals)
		sigaddset(&set, signal);
	sigprocmask(SIG_BLOCK, &set, nullptr);
	return Fd(check(signalfd(-1, &set, SFD_CLOEXEC), "signalfd"));
}

} // namespace p9rdmad
