// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A request's bytes, to its buffers and back. Data is copied without the lock. */
#include "request.hpp"

namespace p9rdma
{

/* All but the header, which is written with the tag, and the Sequence. */
Error Request::write_message(Lock &lock)
{
	Exchange &exchange = buffers().exchange;
	p9::Encoder out(buffers().outgoing);
	ConstBytes in = message;

	exchange.request = { summary };
	exchange.request.earlier_count = earlier_count_;
	exchange.request.reply_capacity =
		reply_room.empty() ? ~0U : reply_room.size();
	exchange.request.has_data = data;
	exchange.request.dotl = dotl;
	exchange.request.resumes = connection().params().resumes;
	if (is_transfer(summary.type))
		CHECK(write_transfer(lock, in, out));
	out.append(in);
	exchange.length = out.length();
	return out.overflowed() ? Error::call_too_large : Error::none;
}

/*
 * What follows the fields that all transfers have is its other fields, or a small
 * write's own data. Leaves in @in what is still to be sent of that.
 */
Error Request::write_transfer(Lock &lock, ConstBytes &in, p9::Encoder &out)
{
	Tmessage &sending = buffers().exchange.request;
	const Placement &placement = buffers().placement;
	p9::Decoder fields(in);
	const Header header = fields.next<Header>();
	auto transfer = fields.next<p9::TransferFields>();
	/* The most data that a Send in either direction has room for. */
	const u32 inline_room = buffers().outgoing.size() - message.size() -
				(slot_.number ? sizeof(Sequence) : 0);

	in = fields.rest();
	sending.count -= data_length;
	if (data && sending.count > inline_room) {
		/* If memory is short, less goes in the message, as 9P allows. */
		sending.placed = session_.is_extended &&
				 counted(session_, place(lock)) == Error::none;
		sending.count = sending.placed ? placement.length() :
						 inline_room;
	}
	transfer.offset += data_length;
	transfer.count = sending.count;
	out.put(header, transfer);
	if (data)
		out.append(take(in));
	if (sending.placed) {
		const rdmaxx_remote &remote = placement.region.remote();

		out.put(p9::Remote{ remote.key, remote.address });
		return Error::none;
	}
	if (!data)
		return in.take_front(data_length).error();
	if (!server_reads())
		return Error::none;

	const Bytes room = TRY(out.rest().slice(0, sending.count));

	out.skip(room.size());
	return copy_data(lock, room);
}

/* After the Sequence, if there is one. It is all left out unless it can go. */
[[gnu::noinline]] void Request::write_folded(p9::Encoder &out)
{
	folding->was_sent = connection().params().folds &&
			    out.rest().size() >= Folding::most_bytes;
	if (!folding->was_sent)
		return;
	if (!slot_.number)
		out.put(Sequence{});
	/* The items of its list follow it. */
	out.put(p9::Folded{ folding->flags,
			    folding->clones[0].source,
			    folding->clones[1].source,
			    folding->made,
			    { static_cast<u16>(folding->clunks.size()), {} } });
	for (const u32 fid : folding->clunks.span())
		out.put(fid);
	buffers().exchange.request.prefetches = folding->flags;
}

[[gnu::noinline]] void Request::read_prefetched(ConstBytes bytes)
{
	p9::Decoder in(bytes);

	folding->has_attributes = true;
	folding->has_no_acls = in.next<u8>() & p9::Prefetched::no_acls &&
			       folding->flags & p9::Folded::wants_acls;
	in.get(folding->attributes);
	if (folding->made != no_fid)
		session_.recovery.note_made(folding->made,
					    in.next<p9::Opaque>().bytes);
}

[[gnu::noinline]] Error Request::place(Lock &lock)
{
	Placement &placement = buffers().placement;

	if (!connection().is_up())
		return Error::link_failed;
	CHECK(connection().prepare_placement(buffers()));
	p9rdma_data_seek(data, data_length);
	if (placement.gather(data, buffers().exchange.request.count) &&
	    placement.map(server_reads()) == Error::none)
		return Error::none;
	/* A device that refused the caller's pages may yet take whole ones. */
	return bounce(lock);
}

Error Request::bounce(Lock &lock)
{
	Placement &placement = buffers().placement;

	p9rdma_data_seek(data, data_length);
	CHECK(lock.without(
		[&] { return placement.bounce(data, server_reads()); }));
	return connection().is_up() ? placement.map(server_reads()) :
				      Error::link_failed;
}

Error Request::copy_data(Lock &lock, Bytes bytes)
{
	p9rdma_data_seek(data, data_length);
	return lock.without([&] {
		return p9rdma_data_copy(data, bytes.data(), bytes.size()) ?
			       Error::none :
			       Error::bad_buffer;
	});
}

/* A server may answer a short read in the reply itself. */
[[gnu::noinline]] void Request::count_placed(const Reply &reply) const
{
	p9rdma_mount *mount = session_.mount;

	p9rdma_count(mount, p9rdma_stat_requests_placed, 1);
	if (!reply.data.empty())
		return;
	p9rdma_count(mount,
		     server_reads() ? p9rdma_stat_rdma_read_bytes :
				      p9rdma_stat_rdma_write_bytes,
		     reply.count);
	if (buffers().placement.is_zero_copy())
		p9rdma_count(mount, p9rdma_stat_zero_copy_bytes, reply.count);
}

Error Request::write_reply_header(u8 type, u32 length)
{
	ConstBytes in = message;
	Bytes out = reply_room;

	if (out.empty())
		return Error::none;
	reply_length = length;
	return encode(out, Header{ length, type, TRY(decode<Header>(in)).tag });
}

/* An Rwrite counts all the data that has moved, from the start. */
Error Request::read_reply(Lock &lock)
{
	const Reply &reply = buffers().exchange.reply;
	Placement &placement = buffers().placement;
	const u32 apart = reply.placed ? reply.count : reply.data.size();

	if (buffers().exchange.request.placed)
		count_placed(reply);
	if (reply.placed && !placement.is_zero_copy()) {
		p9rdma_data_seek(data, data_length);
		CHECK(lock.without(
			[&] { return placement.copy(data, apart); }));
	} else if (!reply.data.empty()) {
		CHECK(copy_data(lock, { const_cast<u8 *>(reply.data.data()),
					apart }));
	}
	data_length += reply.count;
	if (reply_room.empty())
		return Error::none;

	p9::Encoder out(reply_room);

	if (reply.type == p9::Rwrite::type)
		out.put(Header{}, p9::Rwrite{ data_length });
	else
		out.append(reply.head);
	return write_reply_header(reply.type, reply.head.size() + apart);
}

} // namespace p9rdma
