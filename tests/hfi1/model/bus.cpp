// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * QEMU gives a proxied device the guest's RAM with no IOMMU in between. So this
 * walks the tables that the guest gave QEMU's VT-d unit, in legacy mode, afresh
 * for each access: stricter than hardware, whose cache can hide a late write.
 */
#include "bus.hpp"

namespace model
{

namespace
{

constexpr uint64_t present = 1, writable = 2, large = 1 << 7;
constexpr uint64_t address_mask = 0x000ffffffffff000;
constexpr unsigned pass_through = 2;
constexpr unsigned index_bits = 9;

constexpr uint64_t bytes_at(unsigned level)
{
	return frame_size << index_bits * (level - 1);
}

} // namespace

uint8_t *Bus::ram(uint64_t address, uint64_t size) const
{
	for (const Region &region : regions) {
		const uint64_t offset = address - region.address;

		if (offset < region.size && size <= region.size - offset)
			return region.memory + offset;
	}
	return nullptr;
}

/* In one load, since another CPU may be changing the tables. */
uint64_t Bus::word_at(uint64_t address) const
{
	const auto *word = reinterpret_cast<uint64_t *>(ram(address, 8));

	return word ? __atomic_load_n(word, __ATOMIC_ACQUIRE) : 0;
}

std::optional<Bus::Domain> Bus::domain() const
{
	if (!root_table)
		return Domain{};

	const uint64_t root = word_at(*root_table + 16UL * (requester >> 8));
	const uint64_t at = (root & address_mask) + 16UL * (requester & 0xff);
	const uint64_t context = root & present ? word_at(at) : 0;

	if (!(context & present))
		return {};
	if ((context >> 2 & 3) == pass_through)
		return Domain{};
	return Domain{ context & address_mask,
		       2 + static_cast<unsigned>(word_at(at + 8) & 7) };
}

std::optional<uint64_t> Bus::translate(uint64_t address) const
{
	const auto found = domain();

	if (!found)
		return {};
	if (!found->levels)
		return address;
	if (found->levels > 5 || address >= bytes_at(found->levels + 1))
		return {};

	uint64_t table = found->table;

	for (unsigned level = found->levels;; level--) {
		const uint64_t index = address / bytes_at(level) % 512;
		const uint64_t word = word_at(table + 8 * index);

		if (!(word & writable))
			return {};
		table = word & address_mask;
		if (level == 1 || word & large)
			return table + address % bytes_at(level);
	}
}

uint32_t Bus::pages_under(uint64_t table, unsigned levels) const
{
	uint32_t pages = 0;

	for (uint64_t at = table; at < table + frame_size; at += 8) {
		const uint64_t word = word_at(at);

		if (!(word & (present | writable)))
			continue;
		pages += levels == 1 || word & large ?
				 bytes_at(levels) / frame_size :
				 pages_under(word & address_mask, levels - 1);
	}
	return pages;
}

uint32_t Bus::mapped_pages() const
{
	const auto found = domain();

	return found && found->levels ?
		       pages_under(found->table, found->levels) :
		       0;
}

} // namespace model
