// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Reads and writes, cut to the back end's size. The pieces go to it in turn, so
 * an append keeps its order and nothing is written after a failure. While it
 * has one piece, RDMA moves another. That is a round trip and a wake-up for
 * each. So if its stage can hold all of it, a write is fetched whole, and a read
 * is placed in batches.
 */
#include <cerrno>

#include "relay.hpp"

namespace p9rdmad
{
namespace
{

constexpr u32 page_size = 4096;
/*
 * Each batch wakes both machines, but one for the whole of the largest read would
 * leave the link idle until the back end had finished.
 */
constexpr u32 batch_size = Relay::max_data / 2;

/* Where a piece is in a stage that cannot hold the whole transfer. */
u32 small_offset(u32 piece)
{
	return piece % Stage::pieces * Stage::piece_size;
}

} // namespace

Stage Stages::take(Fabric &fabric)
{
	Stage stage;

	if (!spare_.empty()) {
		stage = spare_.back();
		spare_.pop_back();
	} else if (unmade_) {
		stage = fabric.make_stage(size_);
		unmade_ -= !stage.bytes.empty();
	}
	return stage;
}

void Stages::give_back(Stage stage)
{
	if (stage.bytes.size() == size_)
		spare_.push_back(stage);
}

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
	}
	/* A directory's next offset is known only to the client. */
	if (call.type == treaddir)
		most = min(most, backend_room_);
	progress.count = min(progress.asked.count.get(), most);
}

/*
 * If none is spare and no other can be made, then one is in use, and the call
 * waits for on_sent(). To fail a write would lose the client's cached data.
 */
void Relay::take_stage(Call &call)
{
	Progress &progress = call.progress;

	if (progress.count > Stage::small_size)
		progress.stage = large_stages_.take(fabric_);
	if (progress.lacks_stage())
		progress.stage = small_stages_.take(fabric_);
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
	if (!progress.fits_stage())
		offset = small_offset(piece);
	return { must(progress.stage.bytes.slice(offset, length)),
		 progress.stage.key };
}

/* Starts RDMA between @memory and the next of the client's bytes. */
void Relay::move_next(Call &call, Stage memory)
{
	Progress &progress = call.progress;

	fabric_.move(number(call), call.type != twrite, memory,
		     { progress.remote->address + progress.moved,
		       progress.remote->key });
	progress.moved += memory.bytes.size();
	progress.moving++;
}

/* True once the next piece is here. RDMA operations complete in order. */
bool Relay::fetch(Call &call)
{
	Progress &progress = call.progress;

	while (progress.moved < progress.count &&
	       progress.pieces_fetched < progress.pieces_done + Stage::pieces) {
		Stage room = piece_memory(call, progress.pieces_fetched++,
					  progress.moved);

		if (progress.fits_stage())
			room.bytes = must(
				progress.stage.bytes.slice(0, progress.count));
		move_next(call, room);
	}
	return !progress.moving ||
	       progress.pieces_fetched - progress.moving > progress.pieces_done;
}

void Relay::continue_transfer(Call &call)
{
	Progress &progress = call.progress;

	if (progress.lacks_stage())
		take_stage(call);
	if (progress.lacks_stage())
		return;

	const bool ready = call.type == twrite && progress.remote ?
				   fetch(call) :
				   progress.moving < Stage::pieces;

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

/* Sends the client what has been read since the last time. */
void Relay::place(Call &call)
{
	const Progress &progress = call.progress;
	const u32 length = progress.done - progress.moved;
	const u32 start = progress.fits_stage() ?
				  progress.moved :
				  small_offset(progress.pieces_done - 1);

	move_next(call, { must(progress.stage.bytes.slice(start, length)),
			  progress.stage.key });
}

void Relay::on_piece(Call &call, const Stream::Head &head)
{
	Progress &progress = call.progress;
	const u32 count = head.word.get();
	const u32 batch = progress.fits_stage() ? batch_size : 1;

	progress.done += count;
	progress.pieces_done++;
	if (count < progress.piece.count.get() ||
	    progress.done == progress.count)
		call.ended = true;
	if (call.places() && !call.flushed &&
	    progress.done - progress.moved >= batch)
		place(call);
}

void Relay::finish_placing(Call &call)
{
	Progress &progress = call.progress;

	/* The client may be about to take its pages back. */
	if (call.flushed)
		progress.done = progress.moved;
	if (progress.done > progress.moved)
		place(call);
}

} // namespace p9rdmad
