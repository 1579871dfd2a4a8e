/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Guest memory, as a PCI device reaches it. */
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace model
{

inline constexpr uint64_t frame_size = 4096;

class Bus {
public:
	struct Region {
		uint64_t address;
		uint64_t size;
		uint8_t *memory;
	};

	/* Null unless all of the physical range is RAM. */
	uint8_t *ram(uint64_t address, uint64_t size) const;

	/* Where the device's write to @address goes; nothing if it faults. */
	std::optional<uint64_t> translate(uint64_t address) const;
	uint32_t mapped_pages() const;

	std::vector<Region> regions;
	std::optional<uint64_t> root_table; /* of VT-d, once it translates */
	uint16_t requester = 0;

private:
	/* No levels means that addresses pass through. */
	struct Domain {
		uint64_t table;
		unsigned levels;
	};

	uint64_t word_at(uint64_t address) const;
	std::optional<Domain> domain() const;
	uint32_t pages_under(uint64_t table, unsigned levels) const;
};

} // namespace model
