// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "opening.hpp"

#include "client.hpp"

namespace p9rdma
{
namespace
{

u16 tag_of(ConstBytes message)
{
	return decode<Header>(message).value().tag.get();
}

Error fail_as_stale(p9rdma_call &call)
{
	const Bytes room(call.reply, call.reply_capacity);

	call.reply_length =
		TRY(p9::encode_message(room, tag_of(room),
				       p9::Rlerror{ RDMAXX_ESTALE }))
			.size();
	return Error::none;
}

/*
 * A mount that caches writes sends its pages through any fid that is open for
 * reading and writing, and a server would append them. So none of those may append:
 * the kernel has chosen the offset, as it does for a file that is only written.
 */
template <typename Open> Error adjust(const Client &client, Bytes message)
{
	constexpr u32 read_and_write = 2;
	ConstBytes in = message;
	Open open = TRY(p9::decode_message<Open>(in));
	const u32 asked = open.flags;

	if (client.caches_writes && (asked & open_access) == read_and_write)
		open.flags &= ~open_append;
	if (client.session.resumes && p9rdma_caller_is_32_bit())
		open.flags |= open_32_bit_offsets;
	if (open.flags == asked)
		return Error::none;
	return p9::encode_message(message, tag_of(message), open).error();
}

} // namespace

[[gnu::noinline]] Error adjust_open_flags(const Client &client, Bytes message,
					  u8 type)
{
	return type == tlopen ? adjust<p9::Tlopen>(client, message) :
				adjust<p9::Tlcreate>(client, message);
}

/*
 * The VFS never looks up again a name that is in use. With that name dropped, ESTALE
 * makes it. An open that then reaches the same file came by no name, as one of
 * /proc/self/fd does.
 */
[[gnu::noinline]] Error check_opened_name(Client &client, p9rdma_call &call,
					  u32 fid)
{
	p9rdma_mount *mount = client.session.mount;
	const ConstBytes reply(call.reply, call.reply_length);
	ConstBytes rest = reply;
	const u32 error = p9::decode_message<p9::Rlerror>(rest).value().error;
	const Lock lock(client.session);

	if (error == RDMAXX_ESTALE)
		(void)p9rdma_keep_only_name(mount, fid, OpenFacts::no_link);
	/* A mount that caches asks again, for the fid that we left open. */
	if (error == RDMAXX_EBADF && client.retries.is_expected())
		return fail_as_stale(call);
	if (error || !client.session.is_extended)
		return Error::none;

	/* One that is too short is the core's to refuse. */
	const Opened opened = describe_opened(reply).value();

	if (client.retries.finish(opened.file) ||
	    !(opened.facts.flags & OpenFacts::has_link) ||
	    p9rdma_keep_only_name(mount, fid, opened.facts.link.get()))
		return Error::none;
	client.retries.expect(opened.file);
	return fail_as_stale(call);
}

} // namespace p9rdma

u64 p9rdma_link_hash(u64 directory, const u8 *name, u32 length)
{
	return p9rdma::link_hash(directory, { name, length });
}
