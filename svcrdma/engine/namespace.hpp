/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What svcrdma's engine names without a prefix. */
#pragma once

#include <common/rpcrdma/wire.hpp>

namespace svcrdma
{

using namespace rdmaxx;
using namespace rdmaxx::rpcrdma;

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

} // namespace svcrdma
