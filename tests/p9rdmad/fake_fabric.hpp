/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A relay between a client and a back end that are both the test. RDMA
 * operations are carried out, in order, only when run() is called.
 */
#pragma once

#include <algorithm>
#include <list>
#include <utility>

#include <tests/host/fake_kernel.hpp>
#include <tests/p9rdma/message.hpp>
#include <tools/p9rdmad/relay.hpp>

using namespace ninep;

struct Rig final : p9rdmad::Fabric {
	using Bytes = rdmaxx::Bytes;
	using Relay = p9rdmad::Relay;
	using Stage = p9rdmad::Stage;

	static constexpr u64 base = 1ULL << 32;

	struct Operation {
		enum { send, read, write } kind;
		u16 call;
		Bytes bytes;
		u64 address;
	};

	Rig(bool extended, u32 buffer_size)
		: buffers(Relay::calls), buffer_size(buffer_size),
		  relay(*this, policy, extended)
	{
	}

	Bytes buffer(u16 call) override
	{
		buffers.at(call).resize(buffer_size);
		return { buffers[call].data(), buffer_size };
	}

	Stage make_stage(u32 size) override
	{
		if (size > largest_stage)
			return {};
		stages.emplace_back(size);
		staged += size;
		REQUIRE(staged <= Relay::max_staged);
		return { { stages.back().data(), stages.back().size() }, 1 };
	}

	void receive(u16 call) override
	{
		receives.push_back(call);
		REQUIRE(receives.size() <= Relay::credits);
	}

	void send(u16 call, u32 length, std::optional<u32> key) override
	{
		invalidations += key.has_value();
		REQUIRE(length <= buffer_size);
		post({ Operation::send,
		       call,
		       { buffer(call).data(), length },
		       0 });
	}

	void move(u16 call, bool to_client, Stage piece,
		  p9rdmad::Remote remote) override
	{
		REQUIRE(!piece.bytes.empty());
		moves++;
		post({ to_client ? Operation::write : Operation::read, call,
		       piece.bytes, remote.address - base });
	}

	void note(const std::string &text) override
	{
		notes.push_back(text);
	}

	void post(const Operation &operation)
	{
		posted.push_back(operation);
		REQUIRE(posted.size() <= size_t{ 3 } * Relay::calls);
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
				REQUIRE(replies.back().get(0, 4) ==
					bytes.size());
				relay.on_sent(call);
				continue;
			}
			if (!rdmaxx::fits(address, bytes.size(), memory.size()))
				throw p9rdmad::Violation("remote access error");
			if (kind == Operation::read)
				std::copy_n(&memory[address], bytes.size(),
					    bytes.data());
			else
				std::ranges::copy(bytes, &memory[address]);
			relay.on_moved(call);
		}
	}

	void from_client(const Data &request)
	{
		REQUIRE(!receives.empty() && request.size() <= buffer_size);

		const u16 call = receives.front();

		receives.pop_front();
		std::ranges::copy(request, buffer(call).data());
		relay.on_received(call, request.size());
	}

	/* In reads of at most @grain bytes. */
	void from_backend(const Data &reply, size_t grain = ~0UL)
	{
		for (size_t at = 0; at < reply.size();) {
			const Bytes room = relay.stream().input_room();
			const size_t part = std::min(
				{ room.size(), reply.size() - at, grain });

			std::copy_n(&reply[at], part, room.data());
			relay.on_input(part);
			at += part;
		}
	}

	/* All that has been queued for the back end. */
	std::vector<Message> to_backend()
	{
		std::vector<Message> messages;
		Message bytes;
		iovec vector[1];

		while (!relay.stream().output(vector).empty()) {
			const u8 *start = static_cast<u8 *>(vector->iov_base);

			bytes.insert(bytes.end(), start,
				     start + vector->iov_len);
			relay.stream().wrote(vector->iov_len);
			REQUIRE(bytes.size() <= bytes.get(0, 4));
			if (bytes.size() == bytes.get(0, 4))
				messages.push_back(std::exchange(bytes, {}));
		}
		REQUIRE(bytes.empty());
		return messages;
	}

	Message greet(u32 msize, u32 backend_msize = 65536)
	{
		from_client(version(msize));
		to_backend();
		from_backend(version(backend_msize, Tversion + 1));
		run();
		return std::exchange(replies, {}).at(0);
	}

	p9rdmad::Policy policy;
	std::vector<Data> buffers;
	u32 buffer_size;
	std::list<Data> stages;
	std::deque<u16> receives;
	std::deque<Operation> posted;
	std::vector<Message> replies;
	std::vector<std::string> notes;
	Data memory; /* the client's */
	u32 largest_stage = ~0U; /* that there is memory for */
	size_t staged = 0;
	unsigned moves = 0, invalidations = 0;
	Relay relay;
};

inline Message placed(int type, int tag, u64 offset, u32 count)
{
	return transfer(type | Placed, tag, 1, offset, count)
		.add(77)
		.add(Rig::base, 8);
}
