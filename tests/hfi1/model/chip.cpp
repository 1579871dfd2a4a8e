// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* On purpose, this shares no encoding with the engine. */
#include "chip.hpp"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <utility>

namespace model
{

namespace
{

struct EntryBits {
	uint64_t frame : 36;
	uint64_t size_code : 4;
	uint64_t reserved : 23;
	uint64_t write_enable : 1;
};

struct TidBits {
	uint32_t pages : 11;
	uint32_t reserved : 9;
	uint32_t first : 1;
	uint32_t second : 1;
	uint32_t pair : 10;
};

constexpr uint32_t kib_by_code[] = { 0,	  4,   8,   16,	  32,  64,
				     128, 256, 512, 1024, 2048 };

} // namespace

void Chip::violation(const char *what, uint64_t where, uint64_t value)
{
	violations_++;
	std::fprintf(stderr, "hfi1 model: %s (at %#" PRIx64 ": %#" PRIx64 ")\n",
		     what, where, value);
}

/* Under KVM, QEMU splits a 64-bit store in two. */
void Chip::write(uint64_t offset, unsigned size, uint64_t value)
{
	const uint64_t index = (offset - MODEL_RCV_ARRAY) / 8;
	const auto low = std::exchange(low_half_, {});

	if (index >= entries_.size())
		violation("a store outside the RcvArray", offset, value);
	else if (!low && size == 8 && offset % 8 == 0)
		write_entry(index, value);
	else if (!low && size == 4 && offset % 8 == 0)
		low_half_ = { offset, value };
	else if (low && size == 4 && offset == low->first + 4)
		write_entry(index, value << 32 | low->second);
	else
		violation("a store of part of an entry", offset, value);
}

void Chip::write_entry(uint64_t index, uint64_t word)
{
	const auto bits = std::bit_cast<EntryBits>(word);
	Entry &entry = entries_[index];

	if (!bits.write_enable)
		return;
	if (bits.reserved || bits.size_code >= std::size(kib_by_code))
		return violation("a malformed entry", index, word);
	if (entry.bytes && bits.size_code)
		violation("a valid entry overwritten", index, word);
	entry = { bits.frame * frame_size, kib_by_code[bits.size_code] * 1024,
		  entry.version + 1 };
}

const Chip::Entry *Chip::entry_for(const model_packet &packet) const
{
	const auto tid = std::bit_cast<TidBits>(packet.tid);
	const uint64_t index = 2U * tid.pair + tid.second;

	if (tid.first == tid.second || index >= packet.count ||
	    packet.base + index >= entries_.size())
		return nullptr;
	return &entries_[packet.base + index];
}

void Chip::deliver(const Entry &entry, model_packet &packet)
{
	if (packet.length > MODEL_MAX_BYTES ||
	    uint64_t{ packet.offset } + packet.length > entry.bytes)
		return;

	for (uint32_t done = 0; done < packet.length;) {
		const uint64_t address = entry.address + packet.offset + done;
		const uint32_t size =
			std::min<uint64_t>(packet.length - done,
					   frame_size - address % frame_size);
		const auto physical = bus_.translate(address);
		uint8_t *memory = physical ? bus_.ram(*physical, size) :
					     nullptr;

		if (!memory)
			return violation("a valid entry's DMA faulted",
					 &entry - entries_.data(), address);
		std::memcpy(memory, packet.bytes + done, size);
		packet.frame[packet.frames++] = *physical / frame_size;
		done += size;
	}
}

void Chip::receive(model_packet &packet)
{
	const Entry *entry = entry_for(packet);

	packet.version = entry ? entry->version : 0;
	packet.frames = 0;
	if (packet.operation == MODEL_DELIVER && entry)
		deliver(*entry, packet);
	if (packet.operation != MODEL_CENSUS)
		return;
	packet.census.valid_entries =
		std::count_if(entries_.begin(), entries_.end(),
			      [](const Entry &each) { return each.bytes; });
	packet.census.mapped_pages = bus_.mapped_pages();
	packet.census.violations = violations_;
}

} // namespace model
