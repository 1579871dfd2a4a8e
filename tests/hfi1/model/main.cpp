// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: hfi1-model QEMU ARGUMENT...
 * Becomes that QEMU, with the chip and the wire as PCI devices that a child
 * serves until QEMU ends. The machine needs shared RAM and an intel-iommu.
 *
 * They are two devices because QEMU drops an access to one that is busy with
 * another CPU's, and packets must race with stores to the RcvArray.
 */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>
#include <string>

#include "chip.hpp"
#include "proxy.hpp"

using namespace model;

namespace
{

constexpr uint16_t chip_slot = 16, wire_slot = 17;
constexpr uint32_t chip_bar_size = 32 << 20;

struct Link {
	Link()
	{
		int ends[2];

		if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
			throw std::runtime_error("cannot make a socket pair");
		ours = ends[0];
		qemus = ends[1];
	}

	int ours, qemus;
};

/* Reads a register of the emulated machine, by QEMU's qtest protocol. */
uint64_t read_register(int qtest, const char *command)
{
	std::string reply;
	char next = 0;

	dprintf(qtest, "%s\n", command);
	while (read(qtest, &next, 1) == 1 && next != '\n')
		reply += next;
	if (!reply.starts_with("OK "))
		throw std::runtime_error("QEMU does not show its IOMMU");
	return std::stoull(reply.substr(3), nullptr, 16);
}

/* From the IOMMU itself, so that the guest's driver has no say in it. */
void find_root_table(Bus &bus, int qtest)
{
	constexpr uint64_t translating = 1U << 31;

	if (read_register(qtest, "readl 0xfed9001c") & translating)
		bus.root_table = read_register(qtest, "readq 0xfed90020");
}

void serve(int chip_socket, int wire_socket, int qtest)
{
	Bus bus;
	Chip chip(bus);
	const auto store = [&](uint64_t offset, unsigned size, uint64_t value) {
		chip.write(offset, size, value);
	};
	const auto ring = [&](uint64_t, unsigned, uint64_t frame) {
		uint8_t *packet =
			bus.ram(frame * frame_size, sizeof(model_packet));

		if (!packet)
			throw std::runtime_error("a packet is outside RAM");
		if (!bus.root_table)
			find_root_table(bus, qtest);
		chip.receive(*reinterpret_cast<model_packet *>(packet));
	};
	Proxy devices[] = {
		{ chip_socket, MODEL_CHIP, chip_bar_size, &bus, store },
		{ wire_socket, MODEL_WIRE, frame_size, nullptr, ring },
	};
	pollfd sockets[] = { { chip_socket, POLLIN, 0 },
			     { wire_socket, POLLIN, 0 } };

	bus.requester = chip_slot << 3;
	while (poll(sockets, std::size(sockets), -1) > 0)
		for (size_t i = 0; i < std::size(sockets); i++)
			if (sockets[i].revents && !devices[i].serve())
				return;
}

std::string proxy_device(const char *name, const Link &link, uint16_t slot)
{
	char text[80];

	std::snprintf(text, sizeof(text), "x-pci-proxy-dev,id=%s,fd=%d,addr=%x",
		      name, link.qemus, slot);
	return text;
}

void run(std::vector<const char *> arguments)
{
	const Link chip, wire, qtest;
	const pid_t child = fork();

	if (child < 0)
		throw std::runtime_error("cannot fork");
	for (const Link &link : { chip, wire, qtest })
		close(child ? link.ours : link.qemus);
	if (!child)
		return serve(chip.ours, wire.ours, qtest.ours);

	const std::string added[] = {
		"-device",
		proxy_device("chip", chip, chip_slot),
		"-device",
		proxy_device("wire", wire, wire_slot),
		"-chardev",
		"socket,id=qtest,fd=" + std::to_string(qtest.qemus),
		"-qtest",
		"chardev:qtest",
		"-qtest-log",
		"none",
	};

	for (const std::string &argument : added)
		arguments.push_back(argument.c_str());
	arguments.push_back(nullptr);
	execvp(arguments[0], const_cast<char **>(arguments.data()));
	throw std::runtime_error(std::string("cannot run ") + arguments[0]);
}

} // namespace

int main(int argc, char **argv)
try {
	if (argc < 2)
		throw std::runtime_error("usage: hfi1-model QEMU ARGUMENT...");
	run({ argv + 1, argv + argc });
} catch (const std::exception &error) {
	std::fprintf(stderr, "hfi1 model: %s\n", error.what());
	return 1;
}
