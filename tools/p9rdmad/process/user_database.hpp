/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Users and their groups, from this machine's name service. */
#pragma once

#include <tools/p9rdmad/files/services.hpp>

namespace p9rdmad
{

/* As Services::look_up_user(), for a process with one thread. */
int find_user(uint32_t uid, const std::string &name, Credentials &found,
	      Outages &outages);

} // namespace p9rdmad
