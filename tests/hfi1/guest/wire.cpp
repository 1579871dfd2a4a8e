// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "wire.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <fstream>
#include <vector>

namespace hfi1
{

Wire::Wire() : file_(open("/dev/hfi1_0", O_RDWR))
{
	require(file_ >= 0, "/dev/hfi1_0");
}

Wire::~Wire()
{
	close(file_);
}

bool Wire::send(uint32_t context, uint32_t tid, uint32_t offset,
		std::span<const uint8_t> bytes) const
{
	const model_send packet = { reinterpret_cast<uintptr_t>(bytes.data()),
				    context, tid, offset,
				    static_cast<uint32_t>(bytes.size()) };
	const int delivered = ioctl(file_, MODEL_IOCTL_SEND, &packet);

	require(delivered >= 0, "sending a packet");
	return delivered;
}

size_t Wire::send_pattern(uint32_t context, std::span<const uint32_t> tids,
			  uint64_t seed) const
{
	std::vector<uint8_t> bytes;
	size_t position = 0, delivered = 0;

	for (const uint32_t tid : tids) {
		bytes.resize(std::min<size_t>(bytes_of(tid), MODEL_MAX_BYTES));
		for (size_t at = 0; at < bytes_of(tid); at += bytes.size()) {
			fill_pattern(bytes, seed, position);
			position += bytes.size();
			if (send(context, tid, at, bytes))
				delivered += bytes.size();
		}
	}
	return delivered;
}

model_census Wire::census() const
{
	model_census census{};

	require(!ioctl(file_, MODEL_IOCTL_CENSUS, &census), "census");
	return census;
}

void Wire::limit_dma(unsigned long pages) const
{
	require(!ioctl(file_, MODEL_IOCTL_LIMIT_DMA, pages), "limiting DMA");
}

long pins()
{
	/* Reading this folds in each CPU's share of the counts. */
	std::ifstream("/proc/sys/vm/stat_refresh").get();
	return proc_number("/proc/vmstat", "nr_foll_pin_acquired") -
	       proc_number("/proc/vmstat", "nr_foll_pin_released");
}

bool behind_iommu()
{
	std::string type;

	std::ifstream("/sys/bus/pci/devices/0000:00:10.0/iommu_group/type") >>
		type;
	return type.starts_with("DMA");
}

} // namespace hfi1
