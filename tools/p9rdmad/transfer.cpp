// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Reads and writes, cut to the back end's size. The pieces go to it in turn, so
 * an append keeps its order and nothing is written after a failure. While it
 * has one piece, RDMA moves another.
 */
#include <cerrno>

#include "relay.hpp"

namespace p9rdmad
{
namespace
{

constexpr u32 page_size = 4096;
constexpr u32 stage_pieces = 2;

} // namespace

void Relay::start_transfer(Call &call, bool placed)
{
	Progress &progress = call.progress;
	const Bytes message = buffer(call);
	u32 most = min<u32>(msize_, message.size()) - sizeof(WordMessage);

	progress.asked = peek<Transfer>(message);
	if (placed) {
		const auto request = peek<PlacedTransfer>(message);

		progress.remote = { request.address.get(), request.key.get() };
		most = max_data;
		if (stages_.empty())
			stages_.push_back(fabric_.make_stage());
		progress.stage = stages_.back();
		stages_.pop_back();
	}
	/* A directory's next offset is known only to the client. */
	if (call.type == treaddir)
		most = min(most, backend_room_);
	progress.count = min(progress.asked.count.get(), most);
	if (placed && progress.stage.bytes.empty()) {
		call.error = ENOMEM;
		call.ended = true;
	}
}

/* Whole pages where there is a choice, for the back end's page cache. */
u32 Relay::piece_length(const Call &call, u32 offset) const
{
	const u32 left = call.progress.count - offset;

	if (left <= backend_room_)
		return left;
	return backend_room_ < page_size ?
		       backend_room_ :
		       backend_room_ - backend_room_ % page_size;
}

Stage Relay::piece_memory(Call &call, u32 piece, u32 offset)
{
	const Progress &progress = call.progress;
	const u32 length = piece_length(call, offset);
	const u32 header = call.type == twrite ? sizeof(Transfer) :
						 sizeof(WordMessage);

	if (!progress.remote)
		return { must(buffer(call).slice(header + offset, length)), 0 };
	return { must(progress.stage.bytes.slice(
			 size_t{ piece % stage_pieces } * Stage::piece_size,
			 length)),
		 progress.stage.key };
}

void Relay::continue_transfer(Call &call)
{
	Progress &progress = call.progress;
	const bool fetches = call.type == twrite && progress.remote &&
			     progress.count;

	while (fetches && progress.fetched < progress.count &&
	       progress.pieces_fetched < progress.pieces_done + stage_pieces) {
		const Stage piece = piece_memory(
			call, progress.pieces_fetched++, progress.fetched);

		fabric_.move(number(call), false, piece,
			     { progress.remote->address + progress.fetched,
			       progress.remote->key });
		progress.fetched += piece.bytes.size();
		progress.moving++;
	}

	/* RDMA operations complete in order. */
	const bool ready = fetches ? progress.pieces_fetched - progress.moving >
					     progress.pieces_done :
				     progress.moving < stage_pieces;

	if (call.at_backend || !ready)
		return;

	const Bytes memory =
		piece_memory(call, progress.pieces_done, progress.done).bytes;
	const ConstBytes data = call.type == twrite ? memory : Bytes();

	progress.piece = { { static_cast<u32>(sizeof(Transfer) + data.size()),
			     call.type, number(call) },
			   progress.asked.fid,
			   progress.asked.offset.get() + progress.done,
			   static_cast<u32>(memory.size()) };
	stream_.queue(
		{ reinterpret_cast<u8 *>(&progress.piece), sizeof(Transfer) });
	call.written_at = stream_.queue(data);
	call.at_backend = true;
}

Bytes Relay::room_for_piece(Call &call, const Stream::Head &head, u32 length)
{
	const Progress &progress = call.progress;
	const u32 count = head.word.get();

	if (head.header.size.get() < sizeof(head) ||
	    count > progress.piece.count.get() ||
	    length != (call.type == twrite ? 0 : count))
		throw Violation("a reply has the wrong count");
	return must(piece_memory(call, progress.pieces_done, progress.done)
			    .bytes.slice(0, length));
}

void Relay::on_piece(Call &call, const Stream::Head &head)
{
	Progress &progress = call.progress;
	const u32 count = head.word.get();

	if (call.type != twrite && progress.remote && count) {
		/* The client may be about to take its pages back. */
		if (call.flushed)
			return;

		Stage piece =
			piece_memory(call, progress.pieces_done, progress.done);

		piece.bytes = must(piece.bytes.slice(0, count));
		fabric_.move(number(call), true, piece,
			     { progress.remote->address + progress.done,
			       progress.remote->key });
		progress.moving++;
	}
	progress.done += count;
	progress.pieces_done++;
	if (count < progress.piece.count.get() ||
	    progress.done == progress.count)
		call.ended = true;
}

} // namespace p9rdmad
