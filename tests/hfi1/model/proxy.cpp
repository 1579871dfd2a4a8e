// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "proxy.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>

#include <tests/hfi1/driver/wire.h>

namespace model
{

namespace
{

enum Command : int32_t {
	sync_memory,
	reply,
	config_write,
	config_read,
	bar_write,
	bar_read,
	set_irqfd,
	reset,
};

struct Header {
	Command command;
	uint64_t size;
};

constexpr size_t max_files = 8;

/* Words of configuration space. */
constexpr size_t ids = 0, command_and_status = 1, class_code = 2, bar0 = 4;
constexpr uint32_t other_network_controller = 0x02800000;

} // namespace

struct Proxy::Message {
	Header header;
	union {
		struct {
			uint64_t addresses[max_files];
			uint64_t sizes[max_files];
			int64_t offsets[max_files];
		} memory;
		struct {
			uint32_t address, value, size;
		} config;
		struct {
			uint64_t address, value;
			uint32_t size;
		} bar;
	} body;
	int files[max_files];
	size_t file_count;
};

Proxy::Proxy(int socket, uint16_t device_id, uint32_t bar_size, Bus *bus,
	     Store store)
	: socket_(socket), bar_size_(bar_size), bus_(bus),
	  store_(std::move(store))
{
	config_[ids] = device_id << 16 | MODEL_VENDOR;
	config_[class_code] = other_network_controller;
}

bool Proxy::receive(Message &message) const
{
	alignas(cmsghdr) char control[CMSG_SPACE(sizeof(message.files))];
	iovec part = { &message.header, sizeof(message.header) };
	msghdr envelope = { nullptr, 0, &part, 1, control, sizeof(control), 0 };

	if (recvmsg(socket_, &envelope, MSG_WAITALL) != sizeof(message.header))
		return false;
	if (cmsghdr *rights = CMSG_FIRSTHDR(&envelope)) {
		const size_t size = rights->cmsg_len - CMSG_LEN(0);

		std::memcpy(message.files, CMSG_DATA(rights), size);
		message.file_count = size / sizeof(int);
	}

	const uint64_t size = message.header.size;

	if (size > sizeof(message.body))
		throw std::runtime_error("QEMU's proxy protocol has changed");
	return !size || recv(socket_, &message.body, size, MSG_WAITALL) ==
				static_cast<ssize_t>(size);
}

void Proxy::map_memory(const Message &message) const
{
	const auto &memory = message.body.memory;

	for (const Bus::Region &region : bus_->regions)
		munmap(region.memory, region.size);
	bus_->regions.clear();
	for (size_t i = 0; i < message.file_count; i++) {
		void *mapped = mmap(nullptr, memory.sizes[i],
				    PROT_READ | PROT_WRITE, MAP_SHARED,
				    message.files[i], memory.offsets[i]);

		if (mapped == MAP_FAILED)
			throw std::runtime_error("cannot map the guest's RAM");
		bus_->regions.push_back({ memory.addresses[i], memory.sizes[i],
					  static_cast<uint8_t *>(mapped) });
	}
}

uint32_t Proxy::configure(const Message &message)
{
	const auto &access = message.body.config;
	const size_t index = access.address / 4;
	const unsigned shift = 8 * (access.address % 4);
	uint32_t mask = (access.size < 4 ? (1U << 8 * access.size) - 1 : ~0U)
			<< shift;

	if (index >= config_.size())
		return 0;
	if (message.header.command == config_read)
		return (config_[index] & mask) >> shift;

	if (index == bar0)
		mask &= ~(bar_size_ - 1);
	else
		mask &= index == command_and_status ? 0xffff : 0;
	config_[index] = (config_[index] & ~mask) |
			 (access.value << shift & mask);
	return 0;
}

bool Proxy::serve()
{
	Message message{};
	struct {
		Header header = { reply, sizeof(uint64_t) };
		uint64_t value = 0;
	} answer;

	if (!receive(message))
		return false;

	const Command command = message.header.command;
	const auto &bar = message.body.bar;

	if (command == sync_memory && bus_)
		map_memory(message);
	else if (command == config_read || command == config_write)
		answer.value = configure(message);
	else if (command == bar_write)
		store_(bar.address % bar_size_, bar.size, bar.value);

	for (size_t i = 0; i < message.file_count; i++)
		close(message.files[i]);
	return command == sync_memory || command == set_irqfd ||
	       send(socket_, &answer, sizeof(answer), MSG_NOSIGNAL) ==
		       sizeof(answer);
}

} // namespace model
