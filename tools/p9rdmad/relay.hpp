/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * One mount's requests, between a client's Sends and a back end's stream.
 * Every request brings the buffer that its reply needs. So the back end's
 * replies can always be taken, and a client that stalls holds up only itself.
 */
#pragma once

#include <optional>

#include "stream.hpp"

namespace p9rdmad
{

/* Registered memory, for two pieces of a transfer or for all of it. */
struct Stage {
	static constexpr u32 piece_size = 65536;
	static constexpr u32 pieces = 2;
	static constexpr u32 small_size = pieces * piece_size;

	Bytes bytes;
	u32 key = 0;
};

/* The client's memory. */
struct Remote {
	u64 address = 0;
	u32 key = 0;
};

/* The RDMA side. Calls are numbered, and each has one buffer. */
struct Fabric {
	virtual Bytes buffer(u16 call) = 0;
	/* Empty if there is no memory. It lasts as long as the fabric. */
	virtual Stage make_stage(u32 size) = 0;
	virtual void receive(u16 call) = 0;
	virtual void send(u16 call, u32 length,
			  std::optional<u32> invalidate) = 0;
	virtual void move(u16 call, bool to_client, Stage piece,
			  Remote remote) = 0;
	virtual void note(const std::string &text) = 0;

protected:
	~Fabric() = default;
};

/* Stages of one size, each made when it is first needed. */
class Stages {
public:
	Stages(u32 size, u32 most) : size_(size), unmade_(most)
	{
	}

	/* Empty if all are in use, or there is no memory. */
	Stage take(Fabric &fabric);
	/* Does nothing with a stage that is not one of these. */
	void give_back(Stage stage);

private:
	const u32 size_;
	u32 unmade_;
	std::vector<Stage> spare_;
};

class Relay final : Stream::Reader {
public:
	/* 32 requests, and two that flush. */
	static constexpr u16 credits = 34;
	/* The others are replies on their way. */
	static constexpr u16 calls = credits + 8;
	static constexpr u32 max_data = 1 << 20;
	/* A small stage for each request, and a large one for one of them. */
	static constexpr u32 max_staged =
		credits * Stage::small_size + max_data;

	/* Posts the first Receives. Throws if there is no memory. */
	Relay(Fabric &fabric, const Policy &policy, bool extended);

	/* Completions. These throw Violation for the client's faults. */
	void on_received(u16 index, u32 length);
	void on_sent(u16 index);
	void on_moved(u16 index);

	Stream &stream()
	{
		return stream_;
	}

	/* Throws Violation for the back end's faults. */
	void on_input(size_t length);
	/* From now on every request fails. 9pnet_rdma would hang on a close. */
	void lose_backend();

	bool idle() const;

private:
	/* A read or write, which goes to the back end one piece at a time. */
	struct Progress {
		p9rdma::Transfer asked;
		p9rdma::Transfer piece; /* the message that the back end has */
		std::optional<Remote> remote;
		Stage stage;
		u32 count = 0;
		u32 done = 0;
		u32 pieces_done = 0;
		u32 moved = 0; /* bytes that RDMA has been posted for */
		u32 pieces_fetched = 0;
		u32 moving = 0; /* RDMA operations in flight */

		bool lacks_stage() const
		{
			return remote && stage.bytes.empty();
		}

		bool fits_stage() const
		{
			return count <= stage.bytes.size();
		}
	};

	struct Call {
		enum State : u8 { spare, posted, active, replying };

		State state = spare;
		u8 type = 0; /* without the placed bit */
		u16 tag =
			0; /* the client's; the back end sees the call's number */
		bool at_backend = false;
		bool flush_at_backend = false;
		bool flushed = false;
		bool answered_early = false; /* so it sends the Rflush */
		bool ended = false; /* nothing more goes to the back end */
		u32 error = 0;
		u32 reply_length = 0;
		u64 written_at = 0;
		u64 flush_written_at = 0;
		Call *awaits =
			nullptr; /* for a Tflush, the call that it names */
		Flush flush{};
		Progress progress;

		bool places() const
		{
			return progress.remote && type != twrite;
		}
	};

	/* relay.cpp */
	Bytes room_for(const Stream::Head &head, u32 length) override;
	void on_reply(const Stream::Head &head) override;
	Call &answered_call(const Header &header);
	Call *active_call(u16 tag);
	u16 number(const Call &call) const;
	Bytes buffer(const Call &call);
	void start(Call &call, u32 length);
	void forward(Call &call, u32 length);
	void start_version(Call &call, u32 length);
	void finish_version(Call &call, u32 backend_msize);
	void start_flush(Call &call);
	static void answer_early(Call &read, Call &flush);
	void advance(Call &call);
	u32 write_reply(Call &call);
	void finish(Call &call);
	void send_replies();
	void recycle(Call &call);

	/* transfer.cpp */
	void start_transfer(Call &call, bool placed);
	void take_stage(Call &call);
	u32 piece_length(const Call &call, u32 offset) const;
	Stage piece_memory(Call &call, u32 piece, u32 offset);
	void move_next(Call &call, Stage memory);
	bool fetch(Call &call);
	void continue_transfer(Call &call);
	Bytes room_for_piece(Call &call, const Stream::Head &head, u32 length);
	void place(Call &call);
	void on_piece(Call &call, const Stream::Head &head);
	void finish_placing(Call &call);

	Fabric &fabric_;
	const Policy &policy_;
	const bool extended_;
	bool backend_lost_ = false;
	u32 msize_ = 0; /* the client's; 0 until it is agreed */
	u32 proposed_msize_ = 0;
	u32 backend_room_ = 0; /* for data in one of the back end's messages */
	Stream stream_;
	Call calls_[calls];
	std::vector<Call *> spares_;
	std::deque<Call *> replies_;
	Stages small_stages_{ Stage::small_size, credits };
	Stages large_stages_{ max_data, 1 };
};

} // namespace p9rdmad
