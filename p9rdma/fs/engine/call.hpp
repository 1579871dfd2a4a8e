/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One request of the file system, for which its caller waits. */
#pragma once

#include <p9rdma/session/caller.hpp>

#include "file_system.hpp"

/* Returns @expression from the caller, if it is a negative errno. */
#define PASS(expression)                          \
	do {                                      \
		const int result_ = (expression); \
		if (result_ < 0)                  \
			return result_;           \
	} while (0)

namespace p9rdma
{

constexpr u32 type_bits = 0170000; /* of a mode */
constexpr u32 regular_type = 0100000, directory_type = 0040000;

inline bool can_be_open(u32 mode)
{
	return (mode & type_bits) == regular_type ||
	       (mode & type_bits) == directory_type;
}

inline bool has_byte(ConstBytes text, u8 wanted)
{
	for (const u8 byte : text) {
		if (byte == wanted)
			return true;
	}
	return false;
}

inline ConstBytes bytes_of(p9rdma_text text)
{
	return { text.bytes, text.length };
}

inline ConstBytes bytes_of(const p9rdma_handle *handle)
{
	return handle ? ConstBytes(handle->bytes, handle->length) :
			ConstBytes();
}

/* 0 if there is no @handle. */
inline u64 inode_in(ConstBytes handle)
{
	return decode<HandleStart>(handle).value().inode.get();
}

p9::Attributes attributes_of(const p9rdma_changes &changes);
p9::User user_of(const p9rdma_op &op);
/* Of a file by its handle; or of the op's own, through its fid if it has one. */
p9::AboutAFile about(const p9rdma_op &op, const p9rdma_handle *handle);
p9::AboutAFile about(const p9rdma_op &op);

/* These check what the server has said, and are false if it is impossible. */
bool take_status(const p9::Status &said, p9rdma_status &status);
bool take_entry(const p9::Entry &said, p9rdma_entry &entry);
bool take_dirent(p9::String name, u64 inode, u64 next, u8 type,
		 p9rdma_dirent &dirent);

/* With the lock. Of one that is done: 0, or its own or the server's negative errno. */
int errno_of(Session &session, const Request &request);

/* It holds the session's lock for life. The calls return a negative errno, or 0. */
class Call : Immovable {
public:
	static constexpr size_t usual_room =
		p9::size_of(p9::Ropenat{}) + max_handle_size + 32;

	explicit Call(const p9rdma_op &op)
		: request(op.fs->session), caller(op.fs->session, op.caller),
		  op_(op), fs_(*op.fs)
	{
	}

	/* Once. @reply may point into this call. */
	template <typename Message, typename Answer>
	int ask(const Message &message, Answer &reply, size_t reply_size = 0)
	{
		PASS(run(message, reply_size));
		return decode(reply);
	}

	/* For a reply that is only a status. */
	template <typename Message>
	int ask_for_status(const Message &message, p9rdma_status &status)
	{
		PASS(run(message));
		return take_status_in<p9::OnlyStatus<reply_to(Message::type)>>(
			status);
	}

	/* For a reply that has no fields. */
	template <typename Message> int ask(const Message &message)
	{
		p9::Empty<reply_to(Message::type)> reply;

		return ask(message, reply);
	}

	/* These check what the server has said. */
	int take(const p9::Status &said, p9rdma_status &status);
	int take(const p9::Entry &said, p9rdma_entry &entry);

	/* Has the server open @file, if that was deferred. */
	int need_fid(p9rdma_file &file)
	{
		return file.state == p9rdma_file::State::open ?
			       0 :
			       fs_.files.finish_opening(caller, op_.caller,
							file);
	}

	/* Both count the cause. */
	int fail(Error cause)
	{
		return to_errno(counted(fs_.session, cause));
	}

	int reject()
	{
		return fail(Error::impossible_reply);
	}

	Request request;
	Caller caller;
	bool was_only_change = false; /* to its file, while it ran */

private:
	int make_room(size_t size);
	int open_changed_files();
	int send();
	int run();

	template <typename Message>
	int run(const Message &message, size_t reply_size = 0)
	{
		PASS(make_room(max(p9::size_of(message), reply_size)));
		PASS(fail(request.compose(request.reply_room, message)));
		return run();
	}

	template <typename Answer>
	[[gnu::noinline]] int take_status_in(p9rdma_status &status)
	{
		Answer reply;

		PASS(decode(reply));
		return take(reply.status, status);
	}

	/* Its copies of the reply would outgrow a caller's stack frame. */
	template <typename Answer> [[gnu::noinline]] int decode(Answer &reply)
	{
		Result<Answer> decoded = request.reply<Answer>();

		reply = decoded.value();
		return decoded.error() == Error::none ? 0 : reject();
	}

	const p9rdma_op &op_;
	p9rdma_fs &fs_;
	Box<u8> large_room_; /* an Array would be cleared, byte by byte */
	/* For the message, and then for its reply. */
	u8 room_[usual_room];
};

} // namespace p9rdma
