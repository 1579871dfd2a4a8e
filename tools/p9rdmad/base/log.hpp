/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Lines on standard error, from any thread. */
#pragma once

#include <string>
#include <string_view>

namespace p9rdmad
{

/* Escapes all but printable ASCII, as @line may hold a peer's text. */
void log(std::string_view line);
/* For what a client can cause again and again: ten lines in five seconds. */
void log_limited(std::string_view line);

} // namespace p9rdmad
