/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* NFS's upper-layer binding (RFC 8267): which arguments may be Read chunks. */
#pragma once

#include "boundary.h"
#include "header.hpp"

namespace svcrdma
{

/*
 * RFC 8166 6.1. @message is the whole call that came with @header. Fails with
 * not_eligible or truncated, and never for a legal call.
 */
Error check_read_chunks(const Header &header, const svcrdma_message &message);

} // namespace svcrdma
