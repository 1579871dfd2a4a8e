// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "folded.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <utility>

namespace p9rdmad
{

FoldedRequests::FoldedRequests(Mount &mount, Job &job)
	: mount_(mount), job_(job), folded_(job.request.folded)
{
	if (folded_ && folded_->made != no_fid)
		made_name_ = text_in(p9::name_made_by(job.message));
}

template <typename Message> int FoldedRequests::serve(const Message &fields)
{
	Job job;

	static_cast<p9::Summary &>(job.request) =
		p9::summary_of(job.request.fields.emplace<Message>(fields));
	job.request.tag = no_tag;
	job.reply = Encoder(room_);
	job.is_extended = true;
	PASS(mount_.serve(job));
	reply_ = job.reply.written();
	return job.reply.overflowed() ? EMSGSIZE : 0;
}

/* A job that is parked comes here again. */
void FoldedRequests::clunk()
{
	if (!folded_)
		return;
	for (p9::Decoder fids(std::exchange(folded_->clunks, {}).bytes);
	     !fids.rest().empty();)
		serve(p9::Tclunk{ fids.next<u32>() });
}

int FoldedRequests::clone(u32 source, u32 fid)
{
	Resumable &files = *mount_.files().resumable();

	if (source == no_fid || !files.has_fid(source) || files.has_fid(fid))
		return 0;

	const int error = serve(p9::Twalk{ source, fid, {} });

	return error == EBADF ? 0 : error;
}

int FoldedRequests::clone()
{
	if (!folded_)
		return 0;
	PASS(clone(folded_->source, job_.request.fid));
	return clone(folded_->second_source, job_.request.second_fid);
}

/* The fid of a Tlcreate is the directory no longer, but its source is. */
int FoldedRequests::walk_to_made(std::string &handle)
{
	const Request &request = job_.request;
	std::vector<u8> name(sizeof(u16) + made_name_.size());

	Encoder({ name.data(), name.size() })
		.put(p9::Name{ bytes_in(made_name_) });
	PASS(serve(p9::Twalk{ request.type == tlcreate ? folded_->source :
							 request.fid,
			      folded_->made,
			      { 1, { name.data(), name.size() } } }));

	p9::Decoder in(reply_);

	in.next<p9::Rwalk>();
	handle.assign(in.rest().begin(), in.rest().end() - sizeof(u8));
	return 0;
}

/* With no fid to give it, one that is there fails too, but otherwise. */
bool FoldedRequests::lacks(u32 fid, std::string_view acl)
{
	const int error =
		serve(p9::Txattrwalk{ fid, no_fid, { bytes_in(acl) } });

	return error == ENODATA || error == EOPNOTSUPP;
}

void FoldedRequests::append_prefetched()
{
	const bool is_walk = job_.request.type == twalk;
	const u32 fid = is_walk ? job_.request.second_fid : folded_->made;
	std::string handle;

	if ((!is_walk && (made_name_.empty() || walk_to_made(handle))) ||
	    serve(p9::Tgetattr{ fid, p9::Rgetattr::has_basic }))
		return;

	const u32 mode = p9::Decoder(reply_).next<p9::Rgetattr>().mode;
	p9::Prefetched found = { 0,
				 peek<p9::AttributeBytes>(reply_),
				 { bytes_in(handle) } };

	if (folded_->flags & p9::Folded::wants_acls &&
	    lacks(fid, p9::access_acl) &&
	    (!S_ISDIR(mode) || lacks(fid, p9::default_acl)))
		found.flags = p9::Prefetched::no_acls;
	job_.prefetched_length = p9::SizeOf()(found);
	job_.reply.put(found);
}

/* The job is done, and must not fail for this. */
void FoldedRequests::prefetch()
{
	try {
		if (folded_ && folded_->flags & p9::Folded::wants_attributes)
			append_prefetched();
	} catch (const std::bad_alloc &) {
		return;
	}
}

} // namespace p9rdmad
