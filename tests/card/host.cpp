// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "host.hpp"

#include <unistd.h>

namespace card
{

void Host::read(u64 address, Bytes bytes) const
{
	if (!card_dma(device_, address, bytes.data(), bytes.size(), false))
		throw Fault("DMA fault: reading {} bytes at {:#x}",
			    bytes.size(), address);
}

void Host::write(u64 address, ConstBytes bytes) const
{
	if (!card_dma(device_, address, const_cast<u8 *>(bytes.data()),
		      bytes.size(), true))
		throw Fault("DMA fault: writing {} bytes at {:#x}",
			    bytes.size(), address);
}

u32 Host::read_word(u64 address) const
{
	u8 word[4];

	read(address, word);
	return get(word, 0, 4);
}

void Host::write_entry(u64 address, ConstBytes bytes) const
{
	write(address, bytes.first(bytes.size() - 1));
	write(address + bytes.size() - 1, bytes.last(1));
}

void Host::at(Nanoseconds time, std::function<void()> action)
{
	const auto added = actions_.emplace(time, std::move(action));

	if (added == actions_.begin())
		card_wake_at(device_, time);
}

void Host::wake()
{
	const Nanoseconds now = card_now_ns();

	while (!actions_.empty() && actions_.begin()->first <= now) {
		try {
			actions_.extract(actions_.begin()).mapped()();
		} catch (const Fault &fault) {
			report(fault);
		}
	}
	if (!actions_.empty())
		card_wake_at(device_, actions_.begin()->first);
}

void Host::cancel_actions()
{
	actions_.clear();
}

void Host::report(const Fault &fault, Tolerance needed)
{
	const bool fatal = tolerance != needed && tolerance != Tolerance::all;

	fmt::print(stderr, "card: {}: {}\n", fatal ? "fault" : "tolerated",
		   fault.what());
	if (fatal)
		_exit(EXIT_FAILURE);
	faults++;
}

Pages::Pages(ConstBytes list, u32 log_page_size, u32 page_offset)
	: page_size_(4096ULL << log_page_size),
	  start_(page_size_ / 64 * page_offset)
{
	for (size_t at = 0; at < list.size(); at += 8)
		pages_.push_back(get(list, at, 8) & ~0xfffULL);
}

u64 Pages::address(u64 offset) const
{
	offset += start_;
	if (offset / page_size_ >= pages_.size())
		throw Fault("a queue is longer than its {} pages",
			    pages_.size());
	return pages_[offset / page_size_] + offset % page_size_;
}

} // namespace card
