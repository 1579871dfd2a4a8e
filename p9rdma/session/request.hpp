/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A 9P request, from its submission through as many sendings as it takes. */
#pragma once

#include "folding.hpp"
#include "lock.hpp"

namespace p9rdma
{

class Prerequisite;

enum class Origin : u8 {
	user,
	own, /* the mount's: it goes ahead of users', and is safe to repeat */
	reclaim, /* it goes during an outage, and on one connection alone */
};

/* What the server has done about it. */
enum class Outcome : u8 { unsent, unknown, replied };

enum class RequestState : u8 {
	starting,
	queued, /* for a credit */
	sent,
	flushing, /* it is cancelled, and could still do harm */
	paused, /* until the server's grace period may be over */
	preparing, /* for its prerequisite */
	done,
};

/*
 * Its submitter keeps it, and all that it points to, until it is done. By then it
 * changes no file, and the device touches no page that a living process can see.
 * Each function but the first three needs the session's lock.
 */
class Request : public Task {
public:
	explicit Request(Session &session) : session_(session)
	{
	}

	/* Sets the message, which is written to @room, and its summary. */
	template <typename Message>
	Error compose(Bytes room, const Message &fields)
	{
		message = TRY(p9::encode_message(room, 0, fields));
		summary = p9::summary_of(fields);
		return Error::none;
	}

	/* Once it is done. Fails as it did, or if the reply is of another type. */
	template <typename Message> Result<Message> reply() const
	{
		ConstBytes bytes(reply_room.data(),
				 min<size_t>(reply_length, reply_room.size()));

		CHECK(error);
		return p9::decode_message<Message>(bytes);
	}

	/*
	 * Starts it, with no caller. @on_done is called with the lock, which it must
	 * not drop, in whichever task has that. It may free or submit requests.
	 */
	void submit(void (*on_done)(void *context), void *context);
	/* It ends with Error::interrupted once that is safe, unless it is answered. */
	void cancel();
	/* By the killed submitter of a read that is cancelled: as if it ran it itself. */
	void leave_pages_behind();
	/* For the Caller that waits for it: does all that it now can. */
	void advance(Lock &lock);

	bool is_done() const
	{
		return state_ == RequestState::done;
	}

	bool is_cancelled() const
	{
		return is_cancelled_;
	}

	bool lacks_credit() const
	{
		return state_ == RequestState::queued && !waiter_.buffers;
	}

	/* The submitter sets these. */

	ConstBytes message;
	p9::Summary summary{};
	/* A Tnotify fails once the session has lost more. */
	u32 connections_lost = 0;
	/* It gets the message's tag, and a size that counts any data. May be empty. */
	Bytes reply_room;
	p9rdma_data *data = nullptr; /* if that is apart from the messages */
	Folding *folding = nullptr; /* the session changes it */
	/* Woken when the server is done with it, if it has ended before that. */
	Task *heir = nullptr;
	/* The handles of those that it may change, and that it names by no fid. */
	ConstBytes changed_files[2];
	Origin origin = Origin::user;
	bool dotl = true; /* the dialect is 9P2000.L */
	bool sets_xattr = false; /* as a Tclunk */

	/* The session sets these. */

	Outcome outcome = Outcome::unsent;
	Error error = Error::none;
	u32 reply_length = 0;
	/* Of the summary's count, what has moved. A transfer starts from here. */
	u32 data_length = 0;

private:
	/* request.cpp */

	bool step(Lock &lock);
	void enqueue();
	void stall();
	bool leave_queue(Lock &lock);
	bool is_held_back();
	void send(Lock &lock);
	bool is_over() const;
	void flush();
	bool may_leave();
	void conclude(Lock &lock);
	void take_reply(Lock &lock);
	void take_detour(const Reply &reply);
	bool restores_clone(const Reply &reply);
	void pause();
	bool end_pause();
	void prepare(u32 missing_fid);
	bool end_preparing();
	void resend();
	void finish(Error cause);
	void release_buffers();

	/* marshal.cpp */

	Error write_message(Lock &lock);
	void write_folded(p9::Encoder &out);
	void read_prefetched(ConstBytes bytes);
	Error place(Lock &lock);
	Error bounce(Lock &lock);
	Error write_transfer(Lock &lock, ConstBytes &in, p9::Encoder &out);
	Error copy_data(Lock &lock, Bytes bytes);
	Error read_reply(Lock &lock);
	void count_placed(const Reply &reply) const;
	Error write_reply_header(u8 type, u32 length);

	Connection &connection() const
	{
		return *waiter_.connection;
	}

	RequestBuffers &buffers() const
	{
		return *waiter_.buffers;
	}

	bool server_reads() const
	{
		return is_write(summary.type);
	}

	Session &session_;
	void (*on_done_)(void *context) = nullptr;
	void *context_ = nullptr;
	Waiter waiter_;
	SequenceSlot slot_;
	Sent sent_;
	Prerequisite *prerequisite_ = nullptr; /* ours, while preparing */
	CheckedNames checked_names_;
	u32 earlier_count_ = 0;
	u8 sendings_ = 0;
	RequestState state_ = RequestState::starting;
	bool is_cancelled_ = false;
};

} // namespace p9rdma
