/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The screen that --top has to itself, and its keys. */
#pragma once

#include <termios.h>

#include "text.hpp"

namespace rdmaxx_stat
{

class Terminal {
public:
	static bool is_there();

	Terminal();
	Terminal(const Terminal &) = delete;
	~Terminal();

	static size_t lines();
	static void show(const String &text);
	/* 0 if none came in that time. A signal to end, or a hang-up, gives 'q'. */
	static char await_key(u64 ms);

private:
	termios before_{};
};

} // namespace rdmaxx_stat
