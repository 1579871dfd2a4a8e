// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What the fake device does with its queues, and what its peer can do to it. */
#include "device.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

rdmaxx_completion completion_of(rdmaxx_outcome outcome, void *cookie,
				u32 status = 0)
{
	return { cookie, status, 0, outcome, 0, false };
}

} // namespace

bool Interrupt::raise()
{
	if (!std::exchange(is_armed, false))
		return false;
	if (to_lose) {
		to_lose--;
		return false;
	}
	rdmaxx_note_interrupt(&arming);
	return true;
}

void FakeDevice::take_param(const rdmaxx_conn_param &given)
{
	const u8 *bytes = static_cast<const u8 *>(given.private_data);

	REQUIRE(given.initiator_depth <= limits.reads_in_flight);
	REQUIRE(given.responder_resources <= limits.peer_reads);
	param = given;
	private_data.assign(bytes, bytes + given.private_data_len);
}

void FakeDevice::forget_link()
{
	REQUIRE(!running);
	established = aborted = errored = false;
	queue = {};
	slots_used = unreported_slots_[0] = unreported_slots_[1] = 0;
}

void FakeDevice::acquire()
{
	resources++;
	kernel.held++;
	kernel.allocations++;
}

void FakeDevice::release()
{
	resources--;
	kernel.held--;
}

void FakeDevice::complete(const Completion &completion)
{
	queue.entries.push_back(completion);
	completions++;
	event |= queue.interrupt.raise();
}

void FakeDevice::complete_receive(const rdmaxx_completion &seen)
{
	if (!rq)
		return complete({ seen, 0 });
	REQUIRE(rq->completions.size() < rq->attr.depth);
	rq->completions.push_back({ { seen.cookie, nullptr, seen.status,
				      seen.bytes, seen.outcome },
				    this });
	rq->poll_due |= rq->interrupt.raise();
	completions++;
}

PostedReceives &FakeDevice::receives()
{
	return running && rq && rq->attr.shared ? rq->receives : own_receives;
}

std::pair<FakeDevice::Data *, void *> FakeDevice::take_receive()
{
	REQUIRE(running && !receives().empty());

	const auto [address, cookie] = receives().front();
	ib_pd::Mapping &mapping = pd->mappings.at(address);

	receives().pop_front();
	mapping.posted = false;
	return { &mapping.device, cookie };
}

void FakeDevice::begin_message(const Data &data)
{
	const auto [buffer, cookie] = take_receive();

	std::ranges::copy(data, buffer->begin());
	half_filled = cookie;
}

bool FakeDevice::transfer(rdmaxx_rw &rw)
{
	Data &theirs = memory[rw.remote.key];
	u64 at = rw.remote.address - peer_base;

	for (const rdmaxx_rw::Piece &piece : rw.pieces) {
		u8 *ours = rdmaxx_page_address(piece.where) + piece.offset;

		if (at > theirs.size() || piece.length > theirs.size() - at)
			return false;
		if (rw.remote.read)
			std::memcpy(ours, &theirs[at], piece.length);
		else
			std::memcpy(&theirs[at], ours, piece.length);
		at += piece.length;
	}
	rw.in_flight = false;
	if (rw.registered)
		rw.registered->valid = false;
	return true;
}

bool FakeDevice::execute(Entry &entry)
{
	const Data &data = entry.sent.data;

	switch (entry.kind) {
	case Entry::send:
		/* A client may take a reply as proof that its Send is done. */
		REQUIRE(!accepted ||
			std::equal(
				data.begin(), data.end(),
				pd->mappings.at(entry.buffer).device.begin()));
		on_sent(std::move(entry.sent));
		break;
	case Entry::rdma:
		return transfer(*entry.rw);
	case Entry::open:
		REQUIRE(!entry.region->mr->valid &&
			!entry.region->mr->revoked &&
			!entry.region->bytes.empty());
		entry.region->mr->valid = true;
		break;
	case Entry::close:
		entry.region->mr->valid = false;
		local_invalidations++;
		break;
	case Entry::probe:
		probes++;
		read_probes += entry.is_read;
		break;
	case Entry::fence:
		fences++;
		break;
	}
	return true;
}

void FakeDevice::run(bool reads)
{
	for (size_t left = silent ? 0 : posted.size(); left; left--) {
		Entry entry = std::move(posted.front());
		u32 &slots = unreported_slots_[entry.is_read];

		posted.pop_front();
		if (errored || (!reads && entry.is_read)) {
			posted.push_back(std::move(entry));
			continue;
		}
		slots += entry.slots;
		if (!execute(entry)) {
			complete({ completion_of(RDMAXX_FAILED, nullptr,
						 remote_access_error),
				   0 });
			flush();
		} else if (entry.cookie) {
			complete({ completion_of(RDMAXX_SENT, entry.cookie),
				   std::exchange(slots, 0) });
		}
	}
}

void FakeDevice::deliver(const Data &data, std::optional<u32> invalidate)
{
	const auto [buffer, cookie] = take_receive();
	rdmaxx_completion done = completion_of(RDMAXX_RECEIVED, cookie);

	if (data.size() > buffer->size())
		return complete_receive(completion_of(RDMAXX_FAILED, cookie,
						      local_length_error));
	std::ranges::copy(data, buffer->begin());
	for (rdmaxx_region *region : regions) {
		if (region->remote.key == invalidate)
			region->mr->valid = false;
	}
	done.bytes = data.size();
	done.invalidated = invalidate.has_value();
	done.key = invalidate.value_or(0);
	complete_receive(done);
}

bool FakeDevice::access(const rdmaxx_remote &remote, Data &data)
{
	for (rdmaxx_region *region : regions) {
		if (!running || !region->mr->valid ||
		    region->remote.key != remote.key ||
		    region->remote.address != remote.address ||
		    region->remote.read != remote.read ||
		    region->length < data.size())
			continue;

		size_t at = region->offset;

		for (u8 &theirs : data) {
			u8 &ours = region->bytes.at(at /
						    page_size)[at % page_size];

			(remote.read ? theirs : ours) = remote.read ? ours :
								      theirs;
			at++;
		}
		return true;
	}
	return false;
}

void FakeDevice::flush()
{
	errored = true;
	if (!rq)
		return complete({ completion_of(RDMAXX_FLUSHED, nullptr), 0 });
	if (!running)
		return;
	if (half_filled && reports_last_wqe)
		complete_receive(completion_of(
			RDMAXX_FLUSHED, std::exchange(half_filled, nullptr)));
	while (!own_receives.empty())
		complete_receive(
			completion_of(RDMAXX_FLUSHED, take_receive().second));
	if (rq->attr.shared && reports_last_wqe &&
	    !std::exchange(reached_last_wqe, true))
		on_last_wqe();
}
