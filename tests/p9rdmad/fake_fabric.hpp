/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A dispatcher whose client is the test. RDMA operations are carried out, in order,
 * only when run() is called.
 */
#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <utility>

#include <tests/fakes/kernel.hpp>
#include <tests/p9rdma/message.hpp>
#include <tools/p9rdmad/protocol/dispatcher.hpp>

using namespace ninep;

struct Rig final : p9rdmad::Fabric {
	using Bytes = rdmaxx::Bytes;
	using BounceBuffer = p9rdmad::BounceBuffer;
	using Job = p9rdmad::Job;

	static constexpr u64 base = 1ULL << 32;

	struct Operation {
		enum { send, read, write } kind;
		u16 call;
		Bytes bytes;
		u64 address;
	};

	explicit Rig(bool extended = true, u32 buffer_size = 8192)
		: buffer_size(buffer_size), dispatcher(*this, stats, extended)
	{
	}

	/* Not cleared, which would be most of a fuzzer's work. */
	static std::unique_ptr<u8[]> allocate(size_t size)
	{
		return std::make_unique_for_overwrite<u8[]>(size);
	}

	Bytes buffer(u16 call) override
	{
		if (!buffers.at(call))
			buffers[call] = allocate(buffer_size);
		return { buffers[call].get(), buffer_size };
	}

	BounceBuffer make_bounce_buffer(u32 size) override
	{
		if (size > largest_bounce)
			return {};
		bounce_buffers.push_back(allocate(size));
		bounce_bytes += size;
		REQUIRE(bounce_bytes <= p9rdmad::BounceBuffers::most_bytes);
		return { { bounce_buffers.back().get(), size }, 1 };
	}

	void free_bounce_buffer(BounceBuffer buffer) override
	{
		REQUIRE(bounce_buffers.remove_if([&](const auto &made) {
			return made.get() == buffer.bytes.data();
		}) == 1);
		bounce_bytes -= buffer.bytes.size();
	}

	void receive(u16 call) override
	{
		REQUIRE(!std::ranges::count(receives, call));
		receives.push_back(call);
		REQUIRE(receives.size() <= credits);
	}

	void send(u16 call, Bytes message, std::optional<u32> key) override
	{
		invalidations += key.has_value();
		REQUIRE(buffer(call).contains(message));
		post({ Operation::send, call, message, 0 });
	}

	void move(u16 call, bool to_client, BounceBuffer data,
		  p9rdmad::Remote remote) override
	{
		REQUIRE(!data.bytes.empty());
		moves++;
		post({ to_client ? Operation::write : Operation::read, call,
		       data.bytes, remote.address - base });
	}

	void note(const std::string &) override
	{
	}

	void post(const Operation &operation)
	{
		posted.push_back(operation);
		REQUIRE(posted.size() <= size_t{ 2 } * calls);
	}

	bool has_right_size(const Message &reply) const
	{
		const int type = reply.type() - 1;

		return reply.get(0, 4) == reply.size() ||
		       (folds && reply.get(0, 4) < reply.size() &&
			(type == Twalk || type == Tlcreate || type == Tmkdir ||
			 type == Tmknod));
	}

	void allow_resuming(u32 msize, int version)
	{
		folds = version == 3;
		dispatcher.allow_resuming(msize, folds);
	}

	void run()
	{
		while (!posted.empty()) {
			const auto [kind, call, bytes, address] =
				posted.front();

			posted.pop_front();
			if (kind == Operation::send) {
				replies.emplace_back(
					Data(bytes.begin(), bytes.end()));
				REQUIRE(has_right_size(replies.back()));
				dispatcher.on_sent(call);
				continue;
			}
			if (!rdmaxx::fits(address, bytes.size(), memory.size()))
				throw p9rdmad::Violation("remote access error");
			if (kind == Operation::read)
				std::copy_n(&memory[address], bytes.size(),
					    bytes.data());
			else
				std::ranges::copy(bytes, &memory[address]);
			dispatcher.on_moved(call);
		}
	}

	void from_client(const Data &request)
	{
		REQUIRE(!receives.empty() && request.size() <= buffer_size);

		const u16 call = receives.front();

		receives.pop_front();
		std::ranges::copy(request, buffer(call).data());
		dispatcher.on_received(call, request.size());
	}

	/* Until nothing is left to do. */
	void serve(const std::function<int(Job &)> &answer)
	{
		for (run(); dispatcher.has_job(); run()) {
			Job &job = dispatcher.take_job();

			dispatcher.on_done(job, answer(job));
		}
	}

	std::vector<Message> take_replies()
	{
		run();
		return std::exchange(replies, {});
	}

	Message greet(u32 msize)
	{
		from_client(version(msize));
		serve([](Job &) { return 0; });
		return take_replies().at(0);
	}

	std::array<std::unique_ptr<u8[]>, last_replies + 1> buffers;
	u32 buffer_size;
	std::list<std::unique_ptr<u8[]>> bounce_buffers;
	std::deque<u16> receives;
	std::deque<Operation> posted;
	std::vector<Message> replies;
	Data memory; /* the client's */
	u32 largest_bounce = ~0U; /* that there is memory for */
	size_t bounce_bytes = 0;
	bool folds = false;
	unsigned moves = 0, invalidations = 0;
	p9rdmad::Stats stats{ [] { return kernel.now_us; } };
	p9rdmad::Dispatcher dispatcher;
};

inline Message placed(int type, int tag, u64 offset, u32 count, u32 fid = 1)
{
	return transfer(type | Placed, tag, fid, offset, count)
		.add(77)
		.add(Rig::base, 8);
}

inline Message error(int tag, int code)
{
	return Message(Rlerror, tag).add(code);
}
