/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Registered memory of the library's own. */
#pragma once

#include <pthread.h>

#include "region.hpp"

namespace rpma
{

/* Not from the heap: a child of fork() may lack a registered page. */
class OwnMemory : rdmaxx::Immovable {
public:
	~OwnMemory();

	int open(const rpma_peer &peer, size_t size, int usage);

	rpma_mr_local region{};

private:
	void *bytes_ = nullptr;
	size_t size_ = 0;
};

/*
 * Where the words of atomic writes wait for a device that takes no inline data.
 * There is one more than the Send Queue holds, so the next is always free.
 */
class WordRing : rdmaxx::Immovable {
public:
	static constexpr size_t word_size = RPMA_ATOMIC_WRITE_ALIGNMENT;

	int open(const rpma_peer &peer, uint32_t queue_depth)
	{
		return memory_.open(peer,
				    (size_t{ queue_depth } + 1) * word_size,
				    RPMA_MR_USAGE_WRITE_SRC);
	}

	int close()
	{
		return memory_.region.close();
	}

	/* Any thread. Returns what @post does for a region and offset with @word. */
	int with_copy(const char *word, auto post)
	{
		const rpma_mr_local &region = memory_.region;

		pthread_mutex_lock(&mutex_);
		__builtin_memcpy(static_cast<char *>(region.pointer()) + next_,
				 word, word_size);

		const int error = post(&region, next_);

		if (!error)
			next_ = (next_ + word_size) % region.size;
		pthread_mutex_unlock(&mutex_);
		return error;
	}

private:
	OwnMemory memory_;
	pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
	size_t next_ = 0;
};

} // namespace rpma
