/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What ties a mount's connections together, as the server knows it. */
#pragma once

#include <p9rdma/link/conn_params.hpp>

namespace p9rdma
{

/* A request's place in the server's reply cache, for as long as it may be resent. */
struct SequenceSlot {
	u64 number = 0; /* 0 if it has none */
	u64 cache = 0; /* that it was first sent to */
	u32 losses = 0; /* by then */
	u8 index = 0;
	bool is_uncertain = false; /* it has been sent to another since */
};

/* Each function needs the mount's lock. */
class SessionState {
public:
	/* What to offer in a request to connect. */
	ResumeOffer offer() const
	{
		return offer_;
	}

	void choose_id()
	{
		rdmaxx_random_bytes(offer_.session, sizeof(offer_.session));
	}

	/* Whether the server will know us again. */
	bool can_resume() const
	{
		return offer_.msize.get();
	}

	void note_version(u32 msize)
	{
		offer_.msize = msize;
	}

	/* Returns whether the server may have lost data that it had not synced. */
	bool note_server(const ServerState &now)
	{
		const u64 verifier = server_.verifier.get();
		/* With no lease, nothing kept the export's file system mounted. */
		const bool had_lease = server_.cache.get() == now.cache.get();

		server_ = now;
		if (!can_resume()) {
			reclaimed_ = instance();
			return false;
		}
		if (had_lease && (verifier == now.verifier.get() ||
				  verifier == now.synced_verifier.get()))
			return false;
		losses_++;
		return true;
	}

	/* It changes when the server has lost our fids and locks. */
	u64 instance() const
	{
		return server_.instance.get();
	}

	/* The count when the request may have been done, if its reply is a repeat. */
	u32 losses_before(const SequenceSlot &slot) const
	{
		return slot.cache == server_.cache.get() ? slot.losses :
							   losses_;
	}

	/* How often note_server() was true. */
	u32 losses() const
	{
		return losses_;
	}

	bool must_reclaim() const
	{
		return reclaimed_ != instance();
	}

	void note_reclaimed()
	{
		reclaimed_ = instance();
	}

	bool has_slot() const
	{
		return ~taken_;
	}

	SequenceSlot take_slot()
	{
		const u8 index = __builtin_ctzll(~taken_);

		taken_ |= 1ULL << index;
		return { .number = ++last_number_, .index = index };
	}

	void put_slot(SequenceSlot &slot)
	{
		if (take(slot.number))
			taken_ &= ~(1ULL << slot.index);
	}

	/* For a request that is being sent. */
	Sequence sequence_for(SequenceSlot &slot) const
	{
		const u64 cache = server_.cache.get();

		if (!slot.cache) {
			slot.cache = cache;
			slot.losses = losses_;
		}
		slot.is_uncertain |= slot.cache != cache;
		return { slot.index, slot.is_uncertain, slot.number };
	}

private:
	static_assert(Sequence::slots == 64);

	ResumeOffer offer_ = { { PrivateData::offer, PrivateData::resuming,
				 PrivateData::none, 0 },
			       {},
			       0 };
	ServerState server_{};
	u64 reclaimed_ = 0; /* the last instance that has had all our locks */
	u64 last_number_ = 0;
	u64 taken_ = 0; /* a bit for each slot */
	u32 losses_ = 0;
};

} // namespace p9rdma
