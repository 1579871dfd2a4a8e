// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "opening.hpp"

#include <p9rdma/session/session.hpp>

namespace p9rdma
{
namespace
{

Error fail_as_stale(p9rdma_call &call, Le16 tag)
{
	Bytes out(call.reply, call.reply_capacity);

	call.reply_length = sizeof(WordMessage);
	return encode(out, WordMessage{ { sizeof(WordMessage), rlerror, tag },
					RDMAXX_ESTALE });
}

} // namespace

/*
 * A mount that caches writes sends its pages through any fid that is open for
 * reading and writing, and a server would append them. So none of those may append:
 * the kernel has chosen the offset, as it does for a file that is only written.
 */
[[gnu::noinline]] Error adjust_open_flags(Bytes message,
					  const p9rdma_options &options,
					  const ConnParams &params)
{
	constexpr u32 read_and_write = 2;
	const size_t offset = TRY(open_flags_offset(message));
	Bytes field = TRY(message.slice(offset, sizeof(Le32)));
	ConstBytes old = field;
	u32 flags = TRY(decode<Le32>(old)).get();

	if (options.caches_writes && (flags & open_access) == read_and_write)
		flags &= ~open_append;
	if (params.resumes && p9rdma_caller_is_32_bit())
		flags |= open_32_bit_offsets;
	return encode(field, Le32(flags));
}

/*
 * The VFS never looks up again a name that is in use. With that name dropped, ESTALE
 * makes it. An open that then reaches the same file came by no name, as one of
 * /proc/self/fd does.
 */
[[gnu::noinline]] Error check_opened_name(Session &session, p9rdma_call &call,
					  u32 fid)
{
	const ConstBytes reply(call.reply, call.reply_length);
	ConstBytes rest = reply;
	/* One that is too short is the core's to refuse. */
	const WordMessage start = decode<WordMessage>(rest).value();
	const Lock lock(session);

	if (start.header.type == rlerror) {
		if (start.word.get() == RDMAXX_ESTALE)
			(void)p9rdma_keep_only_name(session.mount, fid,
						    OpenFacts::no_link);
		/* A mount that caches asks again, for the fid that we left open. */
		if (start.word.get() == RDMAXX_EBADF &&
		    session.retries.is_expected())
			return fail_as_stale(call, start.header.tag);
		return Error::none;
	}
	if (!session.connection->params().extended)
		return Error::none;

	const Opened opened = describe_opened(reply).value();

	if (session.retries.finish(opened.file) ||
	    !(opened.facts.flags & OpenFacts::has_link) ||
	    p9rdma_keep_only_name(session.mount, fid, opened.facts.link.get()))
		return Error::none;
	session.retries.expect(opened.file);
	return fail_as_stale(call, start.header.tag);
}

} // namespace p9rdma

u64 p9rdma_link_hash(u64 directory, const u8 *name, u32 length)
{
	return p9rdma::link_hash(directory, { name, length });
}
