// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace rdmaxx_stat
{
namespace
{

/* The alternate screen, with no cursor, and with long lines cut. */
constexpr char enter_screen[] = "\033[?1049h\033[?25l\033[?7l";
constexpr char leave_screen[] = "\033[?7h\033[?25h\033[?1049l";

volatile std::sig_atomic_t is_told_to_end;

void emit(const String &text)
{
	std::fputs(text.c_str(), stdout);
	std::fflush(stdout);
}

} // namespace

bool Terminal::is_there()
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

Terminal::Terminal()
{
	tcgetattr(STDIN_FILENO, &before_);

	termios raw = before_;

	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_cc[VSUSP] = _POSIX_VDISABLE;
	raw.c_cc[VMIN] = 1;
	for (const int number : { SIGINT, SIGQUIT, SIGTERM, SIGHUP })
		std::signal(number, [](int) { is_told_to_end = 1; });
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	emit(enter_screen);
}

Terminal::~Terminal()
{
	emit(leave_screen);
	tcsetattr(STDIN_FILENO, TCSANOW, &before_);
}

size_t Terminal::lines()
{
	winsize size{};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_row ? size.ws_row : 24;
}

void Terminal::show(const String &text)
{
	emit("\033[H\033[J" + text);
}

char Terminal::await_key(u64 ms)
{
	pollfd input = { STDIN_FILENO, POLLIN, 0 };
	char key = 0;

	if (!is_told_to_end && poll(&input, 1, static_cast<int>(ms)) > 0 &&
	    read(STDIN_FILENO, &key, 1) != 1)
		return 'q';
	return is_told_to_end ? 'q' : key;
}

} // namespace rdmaxx_stat
