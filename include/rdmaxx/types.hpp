/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What C gets from <linux/types.h>. Include <rdmaxx.h> instead of this. */
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using s64 = long long;
using size_t = decltype(sizeof(0));

#define RDMAXX_MUST_CHECK [[nodiscard]]
