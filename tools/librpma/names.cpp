// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Programs print these and scripts match them, so they are part of the ABI. */
#include "log.hpp"

namespace
{

struct Name {
	int value;
	const char *text;
};

constexpr Name error_names[] = {
	{ 0, "Success" },
	{ RPMA_E_NOSUPP, "Not supported" },
	{ RPMA_E_PROVIDER, "Provider error occurred" },
	{ RPMA_E_NOMEM, "Out of memory" },
	{ RPMA_E_INVAL, "Invalid argument" },
	{ RPMA_E_NO_COMPLETION, "No next completion available" },
	{ RPMA_E_NO_EVENT, "No next event available" },
	{ RPMA_E_AGAIN, "Temporary error, try again" },
	{ RPMA_E_SHARED_CHANNEL, "Completion channel is shared" },
	{ RPMA_E_NOT_SHARED_CHNL, "Completion channel is not shared" },
};

constexpr Name event_names[] = {
	{ RPMA_CONN_UNDEFINED, "Undefined connection event" },
	{ RPMA_CONN_ESTABLISHED, "Connection established" },
	{ RPMA_CONN_CLOSED, "Connection closed" },
	{ RPMA_CONN_LOST, "Connection lost" },
	{ RPMA_CONN_REJECTED, "Connection rejected" },
	{ RPMA_CONN_UNREACHABLE, "Connection unreachable" },
};

const char *look_up(const auto &names, int value, const char *otherwise)
{
	for (const Name &name : names)
		if (name.value == value)
			return name.text;
	return otherwise;
}

} // namespace

const char *rpma_err_2str(int code)
{
	return look_up(error_names, code, "Unknown error");
}

const char *rpma_utils_conn_event_2str(rpma_conn_event event)
{
	return look_up(event_names, rpma::as_int(event),
		       "Unsupported connection event");
}
