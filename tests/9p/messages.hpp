/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Every message, for checks that hold for all. */
#pragma once

#include <type_traits>

#include <rdmaxx/9p/requests.hpp>

namespace p9rdma::p9
{

template <typename... Messages> struct Each {
	template <typename Visit> static void visit(Visit visit)
	{
		(visit(Messages{}), ...);
	}

	template <typename Message>
	static constexpr bool has = (std::is_same_v<Message, Messages> || ...);
};

using Requests =
	Each<Tversion, Tflush, Tauth, Tattach, Twalk, Tclunk, Tlopen, Tlcreate,
	     Tread, Treaddir, Twrite, Tfsync, Tsymlink, Tmknod, Tmkdir, Tlink,
	     Trename, Trenameat, Tunlinkat, Tremove, Treadlink, Tgetattr,
	     Tsetattr, Tstatfs, Txattrwalk, Txattrcreate, Tlock, Tgetlock,
	     Trestore, Treclaimed, Tsyncfs, Topen, Tstat>;

/* summarize() is not for these, as only a client that has their structs sends them. */
using FsRequests =
	Each<Tlookup, Topenat, Tmknodat, Tlinkat, Trenameat2, Tunlink,
	     Treadlinkat, Tstatx, Tsetstat, Taccess, Tfstatfs, Tgetxattr,
	     Tsetxattr, Tnotify, Tpread, Tappend, Tfallocate, Tlseek, Tcopy,
	     Treadfile, Tlistdir, Twriteback>;

/* One of each shape. */
using Replies = Each<Rlerror, Rversion, Rflush, Rattach, Rwalk, Rlopen, Rread,
		     Rreadlink, Rgetattr, Rstatfs, Rxattrwalk, Rlock, Rgetlock,
		     Rmissing, Rstat, Rlookup, Ropenat, Rstatx, Rgetxattr,
		     Rpread, Rappend, Rlseek, Rcopy, Rnotify, Rwriteback>;

} // namespace p9rdma::p9
