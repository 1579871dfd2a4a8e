// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "own_memory.hpp"

#include <sys/mman.h>

using namespace rpma;

OwnMemory::~OwnMemory()
{
	region.mr.reset();
	if (bytes_)
		munmap(bytes_, size_);
}

int OwnMemory::open(const rpma_peer &peer, size_t size, int usage)
{
	void *const bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return FAIL(NOMEM, "mmap(): %m");
	bytes_ = bytes;
	size_ = size;
	region.usage = usage;
	return region.open(peer, bytes, size);
}
