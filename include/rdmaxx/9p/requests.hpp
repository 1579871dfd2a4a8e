/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What each request does, as far as a client or a server has to allow for it. */
#pragma once

#include <rdmaxx/9p/folding.hpp>
#include <rdmaxx/9p/fs_messages.hpp>

namespace p9rdma::p9
{

/* What a request has to do with a fid that it names. */
enum class FidUse : u8 {
	none, /* it has no such field */
	any, /* it needs it, open or not */
	open,
	unopened,
	made, /* if it succeeds; a walk may give the number that it starts from */
	restored, /* the client has had it all along */
	ended, /* even if it fails */
};

/* What becomes of a request if its caller is killed and the server is slow. */
enum class OnKill : u8 {
	abandon, /* it changes nothing, so its caller need not wait */
	flush, /* it may be withdrawn, but must not outlive its caller */
	finish, /* to withdraw it would lose data, or leave a lock */
};

enum Trait : u8 {
	/* A read-only export refuses it. */
	modifies = 1 << 0,
	/* It leaves nothing on the server, not even a fid, and needs no Sequence. */
	idempotent = 1 << 1,
	/* It must not be done if a server that crashed may have done it too. */
	only_once = 1 << 2,
	/* In a mount that resumes, its reply ends in a handle and its length. */
	gives_handle = 1 << 3,
	/* Only a mount that resumes has it. */
	needs_resuming = 1 << 4,
};

struct RequestInfo {
	static constexpr u16 any_size = 0xffff;

	constexpr bool has(Trait trait) const
	{
		return traits & trait;
	}

	bool operator==(const RequestInfo &) const = default;

	u8 type;
	FidUse fid_use, second_fid_use;
	OnKill on_kill;
	u8 traits;
	/*
	 * The most that its own reply takes, with the header, but without data,
	 * OpenFacts or a handle. It is any_size if that has a string.
	 */
	u16 reply_size;
};

class RequestTable {
	static constexpr size_t size = placed_bit / 2;

	template <typename Request, typename Reply>
	constexpr void add(FidUse fid, FidUse second_fid, OnKill on_kill,
			   u8 traits)
	{
		constexpr u16 reply_size =
			min<size_t>(sizeof(Header) + SizeOf<true>()(Reply{}),
				    RequestInfo::any_size);

		static_assert(Reply::type == reply_to(Request::type));
		rows_[Request::type / 2] = { Request::type, fid,    second_fid,
					     on_kill,	    traits, reply_size };
	}

	RequestInfo rows_[size]{};

public:
	constexpr RequestTable()
	{
		using enum FidUse;
		using enum OnKill;
		constexpr u8 changes = modifies | only_once;

		/* clang-format off */
		/*				fid	  second on kill  traits */
		add<Tversion, Rversion>(	none,	  none,	abandon, idempotent);
		add<Tflush, Rflush>(		none,	  none,	abandon, 0);
		add<Tauth, Rauth>(		any,	  none,	abandon, 0);
		add<Tattach, Rattach>(		made,	  none,	abandon, gives_handle);
		add<Twalk, Rwalk>(		any,	  made,	abandon, gives_handle);
		add<Tclunk, Rclunk>(		ended,	  none,	abandon, 0);
		add<Tlopen, Rlopen>(		unopened, none,	abandon, gives_handle);
		add<Tlcreate, Rlcreate>(	unopened, none,	flush,	 changes | gives_handle);
		add<Tread, Rread>(		open,	  none,	abandon, idempotent);
		add<Treaddir, Rreaddir>(	open,	  none,	abandon, idempotent);
		/* Any task may write back the page cache, and a failure discards it. */
		add<Twrite, Rwrite>(		open,	  none,	finish,	 modifies);
		add<Tfsync, Rfsync>(		open,	  none,	abandon, 0);
		add<Tsymlink, Rsymlink>(	any,	  none,	flush,	 changes);
		add<Tmknod, Rmknod>(		any,	  none,	flush,	 changes);
		add<Tmkdir, Rmkdir>(		any,	  none,	flush,	 changes);
		add<Tlink, Rlink>(		any,	  any,	flush,	 changes);
		add<Trename, Rrename>(		any,	  any,	flush,	 changes);
		add<Trenameat, Rrenameat>(	any,	  any,	flush,	 changes);
		add<Tunlinkat, Runlinkat>(	any,	  none,	flush,	 changes);
		add<Tremove, Rremove>(		ended,	  none,	flush,	 changes);
		add<Treadlink, Rreadlink>(	any,	  none,	abandon, idempotent);
		add<Tgetattr, Rgetattr>(	any,	  none,	abandon, idempotent);
		add<Tsetattr, Rsetattr>(	any,	  none,	flush,	 modifies);
		add<Tstatfs, Rstatfs>(		any,	  none,	abandon, idempotent);
		add<Txattrwalk, Rxattrwalk>(	any,	  made,	abandon, 0);
		add<Txattrcreate, Rxattrcreate>(unopened, none,	flush,	 modifies);
		add<Tlock, Rlock>(		open,	  none,	flush,	 0);
		add<Tgetlock, Rgetlock>(	open,	  none,	abandon, idempotent);
		add<Trestore, Rrestore>(	restored, none,	flush,	 needs_resuming);
		add<Treclaimed, Rreclaimed>(	none,	  none,	flush,	 needs_resuming);
		add<Tsyncfs, Rsyncfs>(		none,	  none,	flush,	 needs_resuming | idempotent);
		add<Topen, Ropen>(		unopened, none,	abandon, 0);
		add<Tstat, Rstat>(		any,	  none,	abandon, 0);

		constexpr u8 query = needs_resuming | idempotent;
		constexpr u8 update = needs_resuming | modifies;

		add<Tlookup, Rlookup>(		any,	  none,	abandon, query);
		add<Topenat, Ropenat>(		any,	  made,	abandon, needs_resuming | gives_handle);
		add<Tmknodat, Rmknodat>(	any,	  none,	flush,	 update | only_once);
		add<Tlinkat, Rlinkat>(		any,	  none,	flush,	 update | only_once);
		add<Trenameat2, Rrenameat2>(	any,	  none,	flush,	 update | only_once);
		add<Tunlink, Runlink>(		any,	  none,	flush,	 update | only_once);
		add<Treadlinkat, Rreadlinkat>(	any,	  none,	abandon, query);
		add<Tstatx, Rstatx>(		any,	  none,	abandon, query);
		add<Tsetstat, Rsetstat>(	any,	  none,	flush,	 update);
		add<Taccess, Raccess>(		any,	  none,	abandon, query);
		add<Tfstatfs, Rfstatfs>(	any,	  none,	abandon, query);
		add<Tgetxattr, Rgetxattr>(	any,	  none,	abandon, query);
		add<Tsetxattr, Rsetxattr>(	any,	  none,	flush,	 update);
		add<Tnotify, Rnotify>(		any,	  none,	abandon, query);
		add<Tpread, Rpread>(		open,	  none,	abandon, query);
		add<Tappend, Rappend>(		open,	  none,	finish,	 update | only_once);
		add<Tfallocate, Rfallocate>(	open,	  none,	flush,	 update);
		add<Tlseek, Rlseek>(		open,	  none,	abandon, query);
		add<Tcopy, Rcopy>(		open,	  open,	flush,	 update);
		add<Treadfile, Rreadfile>(	any,	  none,	abandon, query);
		add<Tlistdir, Rlistdir>(	any,	  none,	abandon, query);
		add<Twriteback, Rwriteback>(	open,	  none,	finish,	 update);
		/* clang-format on */
	}

	/* For any byte. A type that has no row may change anything. */
	constexpr RequestInfo operator[](u8 type) const
	{
		const RequestInfo &row = rows_[type / 2 % size];

		if (type && row.type == type) [[likely]]
			return row;
		return { type,
			 FidUse::any,
			 FidUse::none,
			 OnKill::flush,
			 modifies | only_once,
			 RequestInfo::any_size };
	}
};

inline constexpr RequestTable request_table;

/* Its row, with what its fields add to that. */
template <typename Request> constexpr RequestInfo info_of(const Request &)
{
	return request_table[Request::type];
}

constexpr RequestInfo info_of_open(u8 type, bool writes, bool changes)
{
	RequestInfo info = request_table[type];

	if (writes)
		info.traits |= modifies;
	if (changes) {
		info.traits |= modifies | only_once;
		info.on_kill = OnKill::flush;
	}
	return info;
}

constexpr RequestInfo info_of(const Tlopen &request)
{
	return info_of_open(tlopen, request.flags & open_access,
			    request.flags & open_truncate);
}

constexpr RequestInfo info_of(const Topen &request)
{
	const u8 access = request.mode & open_access;

	return info_of_open(topen, access && access != Topen::execute,
			    request.mode & Topen::truncate);
}

constexpr RequestInfo info_of(const Topenat &request)
{
	return info_of_open(topenat, request.flags & open_access,
			    request.flags & (open_create | open_temporary));
}

constexpr RequestInfo only_once_if(u8 type, bool condition)
{
	RequestInfo info = request_table[type];

	if (condition)
		info.traits |= only_once;
	return info;
}

constexpr RequestInfo info_of(const Tsetattr &request)
{
	return only_once_if(tsetattr,
			    request.attributes.valid & Attributes::has_size);
}

constexpr RequestInfo info_of(const Tsetstat &request)
{
	return only_once_if(tsetstat,
			    request.attributes.valid & Attributes::has_size);
}

/* A second creation or removal would fail because of the first. */
constexpr RequestInfo info_of(const Tsetxattr &request)
{
	return only_once_if(tsetxattr, request.flags & ~Tsetxattr::replace);
}

constexpr RequestInfo info_of(const Tfallocate &request)
{
	return only_once_if(tfallocate,
			    request.mode & (Tfallocate::collapse_range |
					    Tfallocate::insert_range));
}

constexpr RequestInfo info_of(const Tlock &request)
{
	RequestInfo info = request_table[tlock];

	if (request.lock.type == FileLock::unlocked)
		info.on_kill = OnKill::finish;
	return info;
}

/* For code that handles requests of every type alike. */
struct Summary : RequestInfo {
	bool operator==(const Summary &) const = default;

	/* The fid that it brings into being on the server, or no_fid. */
	constexpr u32 creates() const
	{
		if (fid_use == FidUse::made)
			return fid;
		return second_fid_use == FidUse::made && second_fid != fid ?
			       second_fid :
			       no_fid;
	}

	/* The one that it ends. */
	constexpr u32 destroys() const
	{
		return fid_use == FidUse::ended ? fid : no_fid;
	}

	u32 fid = no_fid, second_fid = no_fid;
	u32 count = 0; /* of a transfer's data */
};

template <typename Request> constexpr Summary summary_of(const Request &request)
{
	Summary summary = { info_of(request) };

	if constexpr (requires { request.fid; })
		summary.fid = request.fid;
	if constexpr (requires { request.second_fid; })
		summary.second_fid = request.second_fid;
	if constexpr (is_transfer(Request::type))
		summary.count = request.count;
	return summary;
}

/*
 * The same, of a whole @message that is not placed. It reads no more than it needs,
 * so it also serves for the older dialects, whose requests begin alike.
 */
inline Result<Summary> summarize(ConstBytes message)
{
	Decoder in(message);
	Summary summary = { request_table[in.next<Header>().type] };

	switch (summary.type) {
	case tlopen:
		summary = summary_of(in.next<Tlopen>());
		break;
	case topen:
		summary = summary_of(in.next<Topen>());
		break;
	case tsetattr:
		summary = summary_of(in.next<Tsetattr>());
		break;
	case tlock:
		summary = summary_of(in.next<Tlock>());
		break;
	case trenameat:
		summary = summary_of(in.next<Trenameat>());
		break;
	case tread:
	case treaddir:
	case twrite: {
		const auto transfer = in.next<TransferFields>();

		summary.fid = transfer.fid;
		summary.count = transfer.count;
		break;
	}
	default:
		if (summary.fid_use != FidUse::none)
			in.get(summary.fid);
		if (summary.second_fid_use != FidUse::none)
			in.get(summary.second_fid);
	}
	CHECK(in.error());
	return summary;
}

} // namespace p9rdma::p9
