// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Where messages go: the program's function, or else syslog and stderr. */
#include "log.hpp"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <ctime>
#include <syslog.h>
#include <unistd.h>

namespace rpma
{

constinit std::atomic<int> log_threshold = RPMA_LOG_LEVEL_WARNING;

namespace
{

constinit std::atomic<int> stderr_threshold = RPMA_LOG_DISABLED;
constinit std::atomic<rpma_log_function *> program_function = nullptr;

constexpr struct {
	const char *name;
	int priority;
} levels[] = {
	{ "fatal", LOG_CRIT },	    { "error", LOG_ERR },
	{ "warning", LOG_WARNING }, { "notice", LOG_NOTICE },
	{ "info", LOG_INFO },	    { "debug", LOG_DEBUG },
};

/* No openlog(): the name in the system log is the program's to choose. */
void log_by_default(rpma_log_level level, const char *message)
{
	const auto [name, priority] = levels[level];
	timespec now;

	syslog(LOG_LOCAL7 | priority, "rpma: %s: %s", name, message);
	if (level > stderr_threshold)
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	fprintf(stderr, "%lld.%06ld rpma[%d]: %s: %s\n",
		static_cast<long long>(now.tv_sec), now.tv_nsec / 1000,
		gettid(), name, message);
}

/* An address from the program's user must not forge a line of the log. */
void mask_controls(char *text)
{
	for (; *text; text++)
		if (static_cast<unsigned char>(*text) < ' ' || *text == '\x7f')
			*text = '?';
}

std::atomic<int> *threshold(int which)
{
	switch (which) {
	case RPMA_LOG_THRESHOLD:
		return &log_threshold;
	case RPMA_LOG_THRESHOLD_AUX:
		return &stderr_threshold;
	default:
		return nullptr;
	}
}

} // namespace

void write_log(rpma_log_level level, const char *file, int line,
	       const char *function, const char *format, ...)
{
	const int error = errno;
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	mask_controls(message);

	if (rpma_log_function *const chosen = program_function)
		chosen(level, file, line, function, "%s\n", message);
	else
		log_by_default(level, message);
	errno = error;
}

} // namespace rpma

using namespace rpma;

int rpma_log_set_function(rpma_log_function *function)
{
	program_function = function;
	return 0;
}

int rpma_log_set_threshold(rpma_log_threshold which, rpma_log_level level)
{
	std::atomic<int> *const setting = threshold(as_int(which));
	const int value = as_int(level);

	if (!setting || value < RPMA_LOG_DISABLED ||
	    value > RPMA_LOG_LEVEL_DEBUG)
		return RPMA_E_INVAL;
	*setting = value;
	return 0;
}

int rpma_log_get_threshold(rpma_log_threshold which, rpma_log_level *level)
{
	const std::atomic<int> *const setting = threshold(as_int(which));

	if (!setting || !level)
		return RPMA_E_INVAL;
	*level = static_cast<rpma_log_level>(setting->load());
	return 0;
}
