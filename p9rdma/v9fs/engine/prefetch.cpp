// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "prefetch.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 no_such_attribute = 61; /* ENODATA */

template <size_t Size> bool is_text(p9::String name, const char (&text)[Size])
{
	return name.bytes.size() == Size - 1 &&
	       !__builtin_memcmp(name.bytes.data(), text, Size - 1);
}

} // namespace

void Prefetch::fill(u32 task, const Request &request)
{
	const Folding &folding = *request.folding;
	const p9::Summary &summary = request.summary;

	task_ = task;
	fid_ = summary.second_fid;
	unused_ = getattr |
		  (folding.has_no_acls ? no_default_acl | no_access_acl : 0);
	is_old_ = false;
	attributes_ = folding.attributes;
	if (folding.made == no_fid)
		return;
	fid_ = folding.made;
	unused_ |= walk;
	link_ = link_hash(summary.type == tlcreate ? folding.clones[0].source :
						     summary.fid,
			  p9::name_made_by(request.message).bytes);
}

u32 Prefetch::clear()
{
	return take(unused_) & walk ? fid_ : no_fid;
}

bool Prefetch::answer_walk(p9rdma_mount *mount, p9rdma_call &call)
{
	ConstBytes message(call.request, call.request_length);
	const auto request = p9::decode_message<p9::Twalk>(message).value();
	const auto name = p9::Decoder(request.names.bytes).next<p9::Name>();
	p9::Decoder attributes(attributes_.bytes);

	attributes.next<decltype(p9::Rgetattr::valid)>();
	if (request.names.count != 1 || request.second_fid == request.fid ||
	    link_hash(request.fid, name.bytes) != link_ ||
	    !give_reply(call, p9::Rwalk::type,
			p9::Rwalk{ { 1, attributes.take(
						p9::SizeOf()(p9::Qid{})) } }))
		return false;
	p9rdma_renumber_fid(mount, request.second_fid, fid_);
	unused_ &= ~walk;
	return true;
}

bool Prefetch::answer_acl(p9rdma_call &call)
{
	ConstBytes message(call.request, call.request_length);
	const p9::String name =
		p9::decode_message<p9::Txattrwalk>(message).value().name;
	const u8 asked = is_text(name, p9::default_acl) ? no_default_acl :
			 is_text(name, p9::access_acl)	? no_access_acl :
							  0;

	if (!(unused_ & asked))
		return false;
	unused_ &= ~asked;
	return give_reply(call, rlerror, p9::Rlerror{ no_such_attribute });
}

bool Prefetch::answer(p9rdma_mount *mount, p9rdma_call &call,
		      const p9::Summary &summary)
{
	if (unused_ & walk)
		return summary.type == twalk && answer_walk(mount, call);
	if (summary.fid != fid_)
		return false;
	if (!(unused_ & getattr))
		return summary.type == txattrwalk && answer_acl(call);
	unused_ &= ~getattr;
	return summary.type == tgetattr &&
	       give_reply(call, p9::Rgetattr::type, attributes_);
}

} // namespace p9rdma
