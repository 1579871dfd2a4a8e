// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <cstdarg>
#include <poll.h>
#include <utility>

#include "test.hpp"

static std::string messages;

static void collect(rpma_log_level, const char *, int, const char *,
		    const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	messages += message;
}

Log::Log()
{
	messages.clear();
	MUST(rpma_log_set_function(collect));
}

Log::~Log()
{
	rpma_log_set_function(RPMA_LOG_USE_DEFAULT_FUNCTION);
}

testing::AssertionResult Log::said(const std::string &words)
{
	const std::string all = std::exchange(messages, "");

	return testing::AssertionResult(all.find(words) != std::string::npos)
	       << "the log has: " << all;
}

void fill(Side &side)
{
	const bool server = is_server();

	for (size_t at = 0; at < side.bytes.size(); at++)
		side.bytes[at] = pattern(server, at);
}

bool holds_theirs(const Side &side, size_t at, size_t from, size_t len)
{
	const bool server = !is_server();

	for (size_t i = 0; i < len; i++)
		if (side.bytes.at(at + i) != pattern(server, from + i))
			return false;
	return true;
}

bool is_empty(rpma_cq *cq)
{
	ibv_wc wc;

	return rpma_cq_get_wc(cq, 1, &wc, nullptr) == RPMA_E_NO_COMPLETION;
}

bool is_readable(int fd, int timeout_ms)
{
	pollfd wanted = { fd, POLLIN, 0 };

	return poll(&wanted, 1, timeout_ms) == 1;
}

/* The sides start each case together, and stop at a failure or a hang. */
class Pacer : public testing::EmptyTestEventListener {
	void OnTestStart(const testing::TestInfo &) override
	{
		alarm(120);
		meet();
	}

	void OnTestEnd(const testing::TestInfo &test) override
	{
		if (test.result()->Failed())
			_exit(1);
	}
};

int main(int argc, char **argv)
{
	testing::InitGoogleTest(&argc, argv);
	testing::UnitTest::GetInstance()->listeners().Append(new Pacer);
	check_library();
	MUST(rpma_log_set_threshold(RPMA_LOG_THRESHOLD_AUX,
				    RPMA_LOG_LEVEL_WARNING));
	return RUN_ALL_TESTS();
}
