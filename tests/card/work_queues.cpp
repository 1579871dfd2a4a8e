// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "work_queues.hpp"

#include "ifc.hpp"

namespace card
{
namespace
{

constexpr u32 block_size = MLX5_SEND_WQE_BB, segment_size = 16;

} // namespace

Payload::Payload(ConstBytes list)
{
	if (!list.empty() && get(list, 0, 4) & MLX5_INLINE_SEG)
		append(inline_data,
		       slice(list, 4, get(list, 0, 4) & ~MLX5_INLINE_SEG));
	else
		segments = parse_segments(list);
	length = inline_data.size() + length_of(segments);
}

bool Payload::read(Keys &keys, u32 pd, u64 offset, Bytes bytes) const
{
	if (inline_data.empty())
		return keys.copy(pd, local_read, segments, offset, bytes);
	std::ranges::copy(slice(ConstBytes(inline_data), offset, bytes.size()),
			  bytes.begin());
	return true;
}

SendRing::SendRing(Host &host, u32 number, Pages pages, u64 offset,
		   u32 log_size, u64 doorbell_record)
	: host_(host), number_(number), pages_(std::move(pages)),
	  offset_(offset), size_(1 << log_size),
	  doorbell_record_(doorbell_record + sizeof(u32) * MLX5_SND_DBR)
{
}

SendEntry SendRing::fetch_one()
{
	const u16 index = fetched_;
	Data bytes;
	size_t length;

	do {
		bytes.resize(bytes.size() + block_size);
		host_.read(pages_.address(offset_ + u64{ fetched_++ % size_ } *
							    block_size),
			   Bytes(bytes).last(block_size));
		length = size_t{ bytes[7] & 0x3fU } * segment_size;
	} while (bytes.size() < length);

	const auto control = peek<mlx5_wqe_ctrl_seg>(bytes);
	SendEntry entry = { bytes[3], control.fm_ce_se,	    index,
			    fetched_, be32toh(control.imm), {} };

	if (get(bytes, 1, 2) != index || get(bytes, 4, 3) != number_ || !length)
		throw Fault("entry {} of send queue {:#x} is not its own",
			    index, number_);
	append(entry.body,
	       from(ConstBytes(bytes).first(length), sizeof(control)));
	return entry;
}

std::vector<SendEntry> SendRing::fetch()
{
	const u16 posted = host_.read_word(doorbell_record_);
	std::vector<SendEntry> entries;

	if (static_cast<u16>(posted - retired_) > size_)
		throw Fault("send queue {:#x} has overrun", number_);
	while (static_cast<u16>(posted - fetched_ - 1) < size_)
		entries.push_back(fetch_one());
	return entries;
}

Pages pages_of(ConstBytes wq)
{
	return { PART(wq, wq, pas), static_cast<u32>(GET(wq, wq, log_wq_pg_sz)),
		 static_cast<u32>(GET(wq, wq, page_offset)) };
}

ReceiveRing::ReceiveRing(Host &host, Pages pages, u32 log_size, u32 log_stride,
			 u64 doorbell_record, bool linked)
	: host_(host), pages_(std::move(pages)), size_(1 << log_size),
	  stride_(1 << log_stride), doorbell_record_(doorbell_record),
	  linked_(linked)
{
}

ReceiveRing::ReceiveRing(Host &host, ConstBytes wq, bool linked)
	: ReceiveRing(host, pages_of(wq), GET(wq, wq, log_wq_sz),
		      GET(wq, wq, log_wq_stride), GET(wq, wq, dbr_addr), linked)
{
}

u16 ReceiveRing::available()
{
	const u16 count = host_.read_word(doorbell_record_) - taken_;

	if (count > size_)
		throw Fault("a receive queue of {} entries has overrun", size_);
	return count;
}

std::optional<ReceiveEntry> ReceiveRing::take()
{
	if (!available())
		return {};

	const u16 index = linked_ ? head_ : taken_;
	Data bytes(stride_);

	host_.read(pages_.address(u64{ index % size_ } * stride_), bytes);
	taken_++;
	if (linked_)
		head_ = be16toh(
			peek<mlx5_wqe_srq_next_seg>(bytes).next_wqe_index);
	return ReceiveEntry{ index,
			     parse_segments(from(ConstBytes(bytes),
						 linked_ ? segment_size : 0)) };
}

SharedReceiveQueue::SharedReceiveQueue(Host &host, ConstBytes wq)
	: ring(host, wq, true), pd(GET(wq, wq, pd))
{
}

} // namespace card
