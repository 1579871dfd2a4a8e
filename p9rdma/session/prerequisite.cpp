// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "prerequisite.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 no_such_name = 2, bad_fid = 9; /* ENOENT and EBADF */

struct Link {
	u32 directory;
	p9::Name name;
};

/* The name that @request could remove, replace or truncate; or its second. */
Result<Link> link_in(const Request &request, bool is_second)
{
	ConstBytes message = request.message;

	switch (request.summary.type) {
	case tlcreate: {
		const auto fields =
			TRY(p9::decode_message<p9::Tlcreate>(message));

		return Link{ fields.fid, fields.name };
	}
	case tunlinkat: {
		const auto fields =
			TRY(p9::decode_message<p9::Tunlinkat>(message));

		return Link{ fields.fid, fields.name };
	}
	case trename: {
		const auto fields =
			TRY(p9::decode_message<p9::Trename>(message));

		return Link{ fields.second_fid, fields.new_name };
	}
	default: {
		const auto fields =
			TRY(p9::decode_message<p9::Trenameat>(message));

		return is_second ? Link{ fields.second_fid, fields.new_name } :
				   Link{ fields.fid, fields.name };
	}
	}
}

} // namespace

Prerequisite::Prerequisite(Session *session, const Request *waiting)
	: request(*session), session_(*session), waiting_(*waiting),
	  instance_(session->recovery.state.instance())
{
	request.reply_room = reply_;
	request.heir = waiting->heir;
	request.origin = waiting->origin == Origin::reclaim ? Origin::reclaim :
							      Origin::own;
}

Error Prerequisite::restore(u32 fid)
{
	const u8 type = waiting_.summary.type;
	const FidRecord *file = session_.recovery.find(fid);
	const XattrRecord *xattr = session_.recovery.find_xattr(fid);

	if (file && file->length && type != trestore)
		return restore_file(fid, *file);
	return xattr && type == tread ? restore_xattr(fid, *xattr) :
					Error::stale;
}

/* It changes no file, so nobody who is killed need wait for it. */
Error Prerequisite::restore_file(u32 fid, const FidRecord &record)
{
	CHECK(request.compose(message_, p9::Trestore{ fid,
						      record.is_open,
						      { record.bytes() } }));
	request.summary.on_kill = p9::OnKill::abandon;
	return Error::none;
}

/* The fid of an attribute has no handle, so it is asked for again, as it first was. */
Error Prerequisite::restore_xattr(u32 fid, const XattrRecord &record)
{
	xattr_size_ = record.size;
	request.origin = Origin::user;
	return request.compose(
		message_, p9::Txattrwalk{ record.file_fid,
					  fid,
					  { { record.name, record.length } } });
}

/*
 * The walk goes on to a second name so that it stops short at any file, and gives
 * its qid without making a fid.
 */
Error Prerequisite::check_name(u8 nth)
{
	static constexpr u8 any[] = { 'x' };
	const Link link = TRY(link_in(waiting_, nth));
	const size_t start = p9::size_of(p9::Twalk{});
	p9::Encoder names({ message_ + start, sizeof(message_) - start });

	names.put(link.name, p9::Name{ any });
	if (names.overflowed())
		return Error::lock_lost;
	return request.compose(message_, p9::Twalk{ link.directory,
						    no_fid,
						    { 2, names.written() } });
}

/* Only a directory can lead to the second name, and so to the bad fid. */
bool Prerequisite::found_another_file() const
{
	const u32 error = request.reply<p9::Rlerror>().value().error;

	if (error)
		return error == no_such_name || error == bad_fid;

	p9::Decoder qids(request.reply<p9::Rwalk>().value().qids.bytes);

	return !session_.recovery.lost_locks.may_have(
		qids.next<p9::Qid>().path);
}

Error Prerequisite::conclude()
{
	CHECK(request.error);
	if (request.summary.type == twalk)
		return found_another_file() ? Error::none : Error::lock_lost;
	/* Its reader has been told its size, and would take a part for the whole. */
	if (request.summary.type == txattrwalk)
		return request.reply<p9::Rxattrwalk>().value().size ==
				       xattr_size_ ?
			       Error::none :
			       Error::stale;
	if (request.reply<p9::Rrestore>().error() != Error::none)
		return Error::stale;
	session_.recovery.note_export_known(instance_);
	p9rdma_count(session_.mount, p9rdma_stat_fids_restored, 1);
	return Error::none;
}

} // namespace p9rdma
