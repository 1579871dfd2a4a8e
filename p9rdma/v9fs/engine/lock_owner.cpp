// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Whose a lock is. The 9P client names the calling process for each, though one from
 * flock() or F_OFD_SETLK is an open file description's, and processes share those.
 * But the VFS has applied the request by now, with its true owner. So we look there,
 * and give a description's locks an owner of their own on the server.
 */
#include <p9rdma/session/caller.hpp>

#include "client.hpp"

namespace p9rdma
{
namespace
{

/* With a fid's number. No process ID has it. */
constexpr u32 description_bit = 1U << 31;

bool holds_any(const p9rdma_locked &locked)
{
	return locked.shared_bytes || locked.exclusive_bytes;
}

/* One Tlock or Tgetlock of the 9P core. */
class LockCall : Immovable {
public:
	LockCall(Client &client, p9rdma_call &call, const p9::Summary &summary)
		: client_(client), session_(client.session), call_(call),
		  summary_(summary), range_(turn_.range)
	{
	}

	~LockCall()
	{
		end_turn();
	}

	Error run();

private:
	Error read_request();
	Result<bool> begin_turn();
	void end_turn();
	void look();
	bool server_may_hold(u32 owner);
	bool has_all(const p9rdma_locked &locked) const;
	Error lock();
	Error unlock();
	Error release(u32 owner);
	Error test();
	template <typename Message> Error send(const Message &fields);
	Error send_lock(u32 owner, u8 type);
	bool is_granted() const;

	u32 process() const
	{
		return range_.owner;
	}

	u32 description() const
	{
		return description_bit | range_.fid;
	}

	Client &client_;
	Session &session_;
	p9rdma_call &call_;
	const p9::Summary &summary_;
	p9::Tlock fields_{}; /* or those of a Tgetlock, with no client's name */
	u16 tag_ = 0;
	LockOrder::Turn turn_;
	LockRange &range_;
	p9rdma_local_locks local_{};
	file *file_ =
		nullptr; /* null if it is being closed, and never locked */
	bool has_turn_ = false;
};

Error LockCall::run()
{
	/* Only p9rdmad is known to end a description's locks with its fid. */
	if (!TRY(begin_turn()))
		return send_and_wait(client_, call_,
				     { call_.request, call_.request_length },
				     summary_);
	look();
	if (summary_.type == tgetlock)
		return test();
	return range_.type == p9::FileLock::unlocked ? unlock() : lock();
}

Error LockCall::read_request()
{
	ConstBytes message(call_.request, call_.request_length);

	tag_ = p9::Decoder(message).next<Header>().tag.get();
	if (summary_.type == tlock) {
		fields_ = TRY(p9::decode_message<p9::Tlock>(message));
		fields_.client = {};
	} else {
		fields_.fid = summary_.fid;
		fields_.lock =
			TRY(p9::decode_message<p9::Tgetlock>(message)).lock;
	}
	return Error::none;
}

/* False if the mount keeps no record of the fid. An unlock never waits. */
Result<bool> LockCall::begin_turn()
{
	Caller caller(session_, call_.caller);
	const FidRecord *record = session_.recovery.find(summary_.fid);

	if (!record || !record->is_open || session_.phase == MountPhase::ended)
		return false;
	CHECK(read_request());
	range_ = LockRange::of(fields_.fid, fields_.lock, record->file);
	file_ = record->description;
	if (summary_.type == tgetlock)
		return true;
	client_.lock_order.enter(turn_);
	has_turn_ = true;
	if (range_.type == p9::FileLock::unlocked)
		return true;
	turn_.waiter = call_.caller;

	const bool is_first = caller.wait_for_server(summary_, [&] {
		return client_.lock_order.is_first(turn_);
	});

	turn_.waiter = nullptr;
	if (!is_first)
		return Error::interrupted;
	return true;
}

void LockCall::end_turn()
{
	if (!take(has_turn_))
		return;

	const Lock lock(session_);

	client_.lock_order.leave(turn_);
}

/* The description is remembered for its close, when it has no descriptor left. */
void LockCall::look()
{
	if (!file_) {
		file_ = p9rdma_find_file(session_.mount, range_.fid);

		const Lock lock(session_);

		session_.recovery.note_description(range_.fid, file_);
	}
	local_ = { .first = range_.first, .last = range_.last };
	if (file_)
		p9rdma_count_locks(file_, &local_);
}

/* Any lock of @owner in the range. */
bool LockCall::server_may_hold(u32 owner)
{
	const Lock lock(session_);
	LockRange range = range_;

	range.owner = owner;
	return !session_.recovery.is_complete() ||
	       session_.recovery.locks.has_any(range);
}

bool LockCall::has_all(const p9rdma_locked &locked) const
{
	return (range_.type == p9::FileLock::shared ?
			locked.shared_bytes :
			locked.exclusive_bytes) > range_.last - range_.first;
}

/* If neither has it all, the owner's other task has changed it since. */
Error LockCall::lock()
{
	const bool is_process = has_all(local_.process),
		   is_description = has_all(local_.description);

	if (!is_process || !is_description) {
		const bool is_described = is_description ||
					  (holds_any(local_.description) &&
					   !holds_any(local_.process));

		end_turn();
		return send_lock(is_described ? description() : process(),
				 range_.type);
	}
	/* One had it before, and may be giving it up while we ask for both. */
	CHECK(send_lock(description(), range_.type));
	if (is_granted())
		CHECK(send_lock(process(), range_.type));
	if (!is_granted())
		return Error::none;
	look();
	return unlock();
}

/*
 * For each of the two that has nothing left in the range. A close unlocks the whole
 * file for its process, and the last one does so again for the description.
 */
Error LockCall::unlock()
{
	const Bytes reply =
		TRY(p9::encode_message({ call_.reply, call_.reply_capacity },
				       tag_, p9::Rlock{ p9::Rlock::granted }));
	Error error = Error::none;

	call_.reply_length = reply.size();
	if (file_ && !holds_any(local_.description) &&
	    server_may_hold(description()))
		error = release(description());
	if (holds_any(local_.process) || !server_may_hold(process()) ||
	    (!file_ && p9rdma_process_has_locks(session_.mount, range_.file)))
		return error;
	CHECK(release(process()));
	return error;
}

/* The 9P client would let the next holder in before its cached writes are sent. */
Error LockCall::release(u32 owner)
{
	if (file_)
		p9rdma_write_back(file_);
	return send_lock(owner, p9::FileLock::unlocked);
}

/*
 * The VFS found nothing in the caller's way, and the 9P client has forgotten what
 * type it was asked about. So a lock here is the caller's, or the type was shared.
 */
Error LockCall::test()
{
	const bool by_process = holds_any(local_.process),
		   by_description = holds_any(local_.description);
	const bool is_shared = local_.has_others ||
			       (by_process && by_description);
	p9::FileLock lock = fields_.lock;

	if (is_shared)
		lock.type = p9::FileLock::shared;
	lock.process = by_description ? description() : process();
	return send(p9::Tgetlock{ fields_.fid, lock, {} });
}

/* In place of the core's message, and with the core's room for the reply. */
template <typename Message> Error LockCall::send(const Message &fields)
{
	u8 room[p9::size_of(Message{})];
	const Bytes message = TRY(p9::encode_message(room, tag_, fields));

	return send_and_wait(client_, call_, message, p9::summary_of(fields));
}

[[gnu::noinline]] Error LockCall::send_lock(u32 owner, u8 type)
{
	p9::Tlock fields = fields_;

	fields.lock.type = type;
	fields.lock.process = owner;
	return send(fields);
}

bool LockCall::is_granted() const
{
	ConstBytes bytes(call_.reply, call_.reply_length);
	Result<p9::Rlock> reply = p9::decode_message<p9::Rlock>(bytes);

	return reply.error() == Error::none &&
	       reply.value().status == p9::Rlock::granted;
}

} // namespace

[[gnu::noinline]] Error send_as_owner(Client &client, p9rdma_call &call,
				      const p9::Summary &summary)
{
	return LockCall(client, call, summary).run();
}

} // namespace p9rdma
