// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "threads.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <thread>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

constexpr int kept_free = 3;

} // namespace

Threads::Busy::Busy(Threads &threads) : threads_(threads)
{
	if (--threads_.free_ <= 0)
		threads_.start();
}

Threads::Busy::~Busy()
{
	threads_.free_++;
}

Threads::Threads(Handler handler)
	: handler_(std::move(handler)),
	  epoll_(check(epoll_create1(EPOLL_CLOEXEC), "epoll")),
	  event_(check(eventfd(0, EFD_CLOEXEC), "eventfd"))
{
	watch(event_.get(), posted);
}

/* If there can be no more, then requests wait for those that there are. */
void Threads::start()
{
	free_++;
	try {
		std::thread(&Threads::serve, this).detach();
	} catch (const std::exception &error) {
		free_--;
		log_limited(std::string("cannot start a thread: ") +
			    error.what());
	}
}

void Threads::watch(int fd, uint32_t key)
{
	epoll_event event = { EPOLLIN | EPOLLET, { .u32 = key } };

	check(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event), "epoll");
}

void Threads::post(uint32_t key)
{
	std::unique_lock lock(mutex_);

	posted_.push_back(key);
	lock.unlock();
	eventfd_write(event_.get(), 1);
	if (free_ <= 0)
		start();
}

void Threads::trim()
{
	for (int spare = (free_ - kept_free + 1) / 2; spare > 0; spare--)
		post(leave);
	if (free_ <= 0)
		start();
}

/* Wake-ups merge, so each thread passes one on while any key is left. */
bool Threads::take_posted(uint32_t &key)
{
	const std::lock_guard lock(mutex_);

	if (posted_.empty())
		return false;
	key = posted_.front();
	posted_.pop_front();
	if (!posted_.empty())
		eventfd_write(event_.get(), 1);
	return true;
}

void Threads::serve()
{
	for (;;) {
		epoll_event event;

		if (epoll_wait(epoll_.get(), &event, 1, -1) != 1)
			continue;

		uint32_t key = event.data.u32;

		if (key != posted)
			handler_(key, true);
		else if (take_posted(key) && key != leave)
			handler_(key, false);
		else if (key == leave && --free_ > 0)
			return;
		else if (key == leave)
			free_++;
	}
}

} // namespace p9rdmad
