/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Every message, for checks that hold for all. */
#pragma once

#include <rdmaxx/9p/requests.hpp>

namespace p9rdma::p9
{

template <typename... Messages> struct Each {
	template <typename Visit> static void visit(Visit visit)
	{
		(visit(Messages{}), ...);
	}
};

using Requests =
	Each<Tversion, Tflush, Tauth, Tattach, Twalk, Tclunk, Tlopen, Tlcreate,
	     Tread, Treaddir, Twrite, Tfsync, Tsymlink, Tmknod, Tmkdir, Tlink,
	     Trename, Trenameat, Tunlinkat, Tremove, Treadlink, Tgetattr,
	     Tsetattr, Tstatfs, Txattrwalk, Txattrcreate, Tlock, Tgetlock,
	     Trestore, Treclaimed, Tsyncfs, Topen, Tstat>;

/* One of each shape. */
using Replies =
	Each<Rlerror, Rversion, Rflush, Rattach, Rwalk, Rlopen, Rread, Rreadlink,
	     Rgetattr, Rstatfs, Rxattrwalk, Rlock, Rgetlock, Rmissing, Rstat>;

} // namespace p9rdma::p9
