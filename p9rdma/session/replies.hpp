/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Which replies a mount that resumes must remember. */
#pragma once

#include "recovery_state.hpp"

namespace p9rdma
{

/*
 * For @reply, which is no error, to the request in @message. Needs the session's
 * lock. Returns what the request must fail with, if anything.
 */
Error note_reply(RecoveryState &recovery, const p9::Summary &summary,
		 ConstBytes message, const Reply &reply, const Sent &sent);

} // namespace p9rdma
