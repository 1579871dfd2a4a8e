/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The far end of QEMU's x-pci-proxy-dev: a PCI function with one memory BAR. */
#pragma once

#include <array>
#include <functional>

#include "bus.hpp"

namespace model
{

class Proxy {
public:
	using Store = std::function<void(uint64_t offset, unsigned size,
					 uint64_t value)>;

	/* Keeps @bus's regions up to date, if there is one. Loads read as 0. */
	Proxy(int socket, uint16_t device_id, uint32_t bar_size, Bus *bus,
	      Store store);

	/* Handles one message. False once QEMU has gone. */
	bool serve();

private:
	struct Message;

	bool receive(Message &message) const;
	void map_memory(const Message &message) const;
	uint32_t configure(const Message &message);

	int socket_;
	uint32_t bar_size_;
	Bus *bus_;
	Store store_;
	std::array<uint32_t, 64> config_{};
};

} // namespace model
