/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * RPC-over-RDMA as a client writes and reads it. This shares no code with the
 * engine, so that the two cannot agree on a mistake.
 */
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace client
{

using Data = std::vector<uint8_t>;

inline Data operator+(Data a, const Data &b)
{
	a.insert(a.end(), b.begin(), b.end());
	return a;
}

inline Data part(const Data &data, size_t from, size_t length)
{
	if (from + length > data.size())
		throw std::out_of_range("the message is too short");
	return { data.data() + from, data.data() + from + length };
}

inline Data words(std::initializer_list<uint32_t> values)
{
	Data data(4 * values.size());
	uint8_t *at = data.data();

	for (const uint32_t value : values) {
		for (int shift = 24; shift >= 0; shift -= 8)
			*at++ = value >> shift;
	}
	return data;
}

inline Data padded(Data data)
{
	data.resize((data.size() + 3) / 4 * 4);
	return data;
}

inline Data opaque(const Data &data)
{
	return words({ static_cast<uint32_t>(data.size()) }) + padded(data);
}

inline Data pattern(size_t length, uint32_t seed)
{
	Data data(length);

	for (uint8_t &byte : data) {
		seed = seed * 1103515245 + 12345;
		byte = seed >> 24;
	}
	return data;
}

class Reader {
public:
	explicit Reader(Data data) : data_(std::move(data))
	{
	}

	Data bytes(size_t length)
	{
		at_ += length;
		return part(data_, at_ - length, length);
	}

	uint32_t word()
	{
		uint32_t value = 0;

		for (int i = 0; i < 4; i++)
			value = value << 8 | data_.at(at_++);
		return value;
	}

	Data rest()
	{
		return bytes(data_.size() - at_);
	}

private:
	Data data_;
	size_t at_ = 0;
};

struct Segment {
	uint32_t handle;
	uint32_t length;
	uint64_t offset;
};

using Chunk = std::vector<Segment>;

struct ReadChunk {
	uint32_t position;
	Chunk segments;
};

enum Procedure : uint32_t { rdma_msg, rdma_nomsg, rdma_error = 4 };

struct Message {
	uint32_t xid = 1;
	uint32_t version = 1;
	uint32_t credits = 32;
	uint32_t procedure = rdma_msg;
	std::vector<ReadChunk> reads{};
	std::vector<Chunk> writes{};
	std::optional<Chunk> reply{};
	Data body{}; /* in an RDMA_ERROR, all after the fixed fields */
};

inline Data encode(const Segment &s)
{
	return words({ s.handle, s.length,
		       static_cast<uint32_t>(s.offset >> 32),
		       static_cast<uint32_t>(s.offset) });
}

inline Data encode(const Chunk &chunk)
{
	Data data = words({ 1, static_cast<uint32_t>(chunk.size()) });

	for (const Segment &segment : chunk)
		data = std::move(data) + encode(segment);
	return data;
}

inline Data encode(const Message &m)
{
	Data data = words({ m.xid, m.version, m.credits, m.procedure });

	data.reserve(128 + m.body.size());
	for (const ReadChunk &chunk : m.reads) {
		for (const Segment &segment : chunk.segments)
			data = std::move(data) + words({ 1, chunk.position }) +
			       encode(segment);
	}
	data = std::move(data) + words({ 0 });
	for (const Chunk &chunk : m.writes)
		data = std::move(data) + encode(chunk);
	return std::move(data) + words({ 0 }) +
	       (m.reply ? encode(*m.reply) : words({ 0 })) + m.body;
}

inline Chunk decode_chunk(Reader &in)
{
	Chunk chunk(in.word());

	for (Segment &segment : chunk) {
		segment.handle = in.word();
		segment.length = in.word();
		segment.offset = uint64_t{ in.word() } << 32;
		segment.offset |= in.word();
	}
	return chunk;
}

/* For what a server sends. */
inline Message decode(const Data &data)
{
	Reader in(data);
	Message m = { in.word(), in.word(), in.word(), in.word() };

	if (m.procedure != rdma_error) {
		if (in.word())
			throw std::runtime_error("a server sent a Read list");
		while (in.word())
			m.writes.push_back(decode_chunk(in));
		if (in.word())
			m.reply = decode_chunk(in);
	}
	m.body = in.rest();
	return m;
}

/* RFC 8797, with sizes in KiB. */
inline Data private_data(bool invalidate, uint8_t receive_kib = 4)
{
	return words({ 0xf6ab0e18 }) +
	       Data{ 1, invalidate, 3, static_cast<uint8_t>(receive_kib - 1) };
}

/* The 40 bytes that start an NFS call with no credentials. */
inline Data rpc_call(uint32_t xid, uint32_t procedure = 0)
{
	return words({ xid, 0, 2, 100003, 4, procedure, 0, 0, 0, 0 });
}

} // namespace client
