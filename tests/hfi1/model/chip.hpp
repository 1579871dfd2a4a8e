/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The receive side of an hfi1, which knows only what is in its RcvArray. */
#pragma once

#include <tests/hfi1/driver/wire.h>

#include "bus.hpp"

namespace model
{

class Chip {
public:
	explicit Chip(const Bus &bus) : bus_(bus)
	{
	}

	/* A store to BAR 0. */
	void write(uint64_t offset, unsigned size, uint64_t value);
	/* Does what the packet asks, and fills in its reply. */
	void receive(model_packet &packet);

private:
	struct Entry {
		uint64_t address;
		uint32_t bytes; /* none if the entry is invalid */
		uint32_t version;
	};

	void write_entry(uint64_t index, uint64_t word);
	const Entry *entry_for(const model_packet &packet) const;
	void deliver(const Entry &entry, model_packet &packet);
	void violation(const char *what, uint64_t where, uint64_t value);

	const Bus &bus_;
	std::vector<Entry> entries_ = std::vector<Entry>(MODEL_ENTRIES);
	std::optional<std::pair<uint64_t, uint32_t>> low_half_;
	uint32_t violations_ = 0;
};

} // namespace model
