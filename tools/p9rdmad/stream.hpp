/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* 9P messages on the byte stream to and from a back end. Does no I/O itself. */
#pragma once

#include <sys/uio.h>

#include <deque>
#include <span>

#include "policy.hpp"

namespace p9rdmad
{

class Stream {
public:
	/* A reply's first bytes. The word is 0 if the reply has none. */
	using Head = WordMessage;

	struct Reader {
		/* Where the @length bytes after @head are to go. */
		virtual Bytes room_for(const Head &head, u32 length) = 0;
		virtual void on_reply(const Head &head) = 0;

	protected:
		~Reader() = default;
	};

	/* The bytes must stay as they are until has_written() the result. */
	u64 queue(ConstBytes bytes);
	bool has_written(u64 position) const;
	bool has_output() const;
	/* Returns the part of @vectors that it filled. */
	std::span<iovec> output(std::span<iovec> vectors) const;
	void wrote(size_t length);
	void drop_output();

	/* Long replies are read straight to where they belong. */
	Bytes input_room();
	/* Throws Violation. */
	void received(size_t length, Reader &reader);

private:
	bool take_head(ConstBytes &in, Reader &reader);

	std::deque<ConstBytes> output_;
	u64 queued_ = 0;
	u64 written_ = 0;

	u8 scratch_[inline_size]{};
	size_t scratch_used_ = 0;
	Head head_{};
	Bytes body_; /* what is still to come of the reply with @head_ */
};

} // namespace p9rdmad
