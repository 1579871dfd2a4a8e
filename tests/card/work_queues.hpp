/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The rings in which a driver posts work queue entries (WQEs). */
#pragma once

#include <optional>

#include <infiniband/mlx5dv.h>

#include "keys.hpp"

namespace card
{

struct SendEntry {
	u8 opcode; /* MLX5_OPCODE_* */
	u8 flags; /* MLX5_WQE_CTRL_* */
	u16 index, end; /* in the ring's blocks */
	u32 immediate;
	Data body; /* what follows the control segment */
};

/* What an entry sends: bytes of its own, or those of its segments. */
struct Payload {
	Payload() = default;
	explicit Payload(ConstBytes list);

	bool read(Keys &keys, u32 pd, u64 offset, Bytes bytes) const;

	Data inline_data;
	Segments segments;
	u64 length = 0;
};

class SendRing {
public:
	/* The ring starts @offset into @pages. */
	SendRing(Host &host, u32 number, Pages pages, u64 offset, u32 log_size,
		 u64 doorbell_record);

	/* The entries that have been posted since the last time. */
	std::vector<SendEntry> fetch();

	/* The driver may use the blocks before @end again. */
	void retire(u16 end)
	{
		retired_ = end;
	}

	void reset()
	{
		fetched_ = retired_ = 0;
	}

private:
	SendEntry fetch_one();

	Host &host_;
	u32 number_;
	Pages pages_;
	u64 offset_;
	u32 size_;
	u64 doorbell_record_;
	u16 fetched_ = 0, retired_ = 0;
};

struct ReceiveEntry {
	u16 index;
	Segments segments;
};

/* There is no doorbell for Receives. The card looks when it needs one. */
class ReceiveRing {
public:
	/* A shared ring's entries are linked, and any other's come in order. */
	ReceiveRing(Host &host, Pages pages, u32 log_size, u32 log_stride,
		    u64 doorbell_record, bool linked);
	/* From a wq context. */
	ReceiveRing(Host &host, ConstBytes wq, bool linked);

	u16 available();
	std::optional<ReceiveEntry> take();

	void reset()
	{
		taken_ = 0;
	}

private:
	Host &host_;
	Pages pages_;
	u32 size_, stride_;
	u64 doorbell_record_;
	bool linked_;
	u16 taken_ = 0;
	u16 head_ = 0; /* of the linked entries */
};

struct SharedReceiveQueue {
	SharedReceiveQueue(Host &host, ConstBytes wq);

	ReceiveRing ring;
	u32 pd;
	u32 limit = 0; /* fewer entries than this raise an event, once */
};

/* The pages that a wq context lists. */
Pages pages_of(ConstBytes wq);

} // namespace card
