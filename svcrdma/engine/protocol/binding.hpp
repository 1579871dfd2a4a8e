/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* NFS's upper-layer binding (RFC 8267): what a transport must know of a call. */
#pragma once

#include <svcrdma/boundary.h>

#include "header.hpp"

namespace svcrdma
{

/*
 * RFC 8166 6.1. @message is the whole call that came with @header. Fails with
 * not_eligible or truncated, and never for a legal call.
 */
Error check_read_chunks(const Header &header, const svcrdma_message &message);

/* Whether @message, a whole call, is NFSv4's. */
bool is_nfs4(const svcrdma_message &message);

/* Whether it is an RPCSEC_GSS call. Of a Long Call, we cannot tell yet. */
bool may_be_gss(const Header &header);

} // namespace svcrdma
