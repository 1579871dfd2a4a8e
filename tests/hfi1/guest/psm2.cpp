// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Usage, in a guest: hfi1-psm2. Expected receive through Debian's libpsm2. */
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "wire.hpp"

extern "C" {
#include <opa_user.h>
}

using namespace hfi1;
using Tids = std::vector<uint32_t>;

namespace
{

void expect(bool holds, const char *what)
{
	if (!holds)
		throw std::runtime_error(std::string("expected ") + what);
}

uint64_t address_of(const Tids &tids)
{
	return reinterpret_cast<uintptr_t>(tids.data());
}

_hfi_ctrl *open_context()
{
	hfi1_user_info_dep info{};
	const int file = hfi_context_open(0, 1, 0);

	require(file >= 0, "hfi_context_open");
	info.userversion = HFI1_USER_SWMAJOR << 16 | HFI1_USER_SWMINOR;

	_hfi_ctrl *context = hfi_userinit(file, &info);

	require(context, "hfi_userinit");
	std::printf("  opened context %u, with %u expected entries\n",
		    context->ctxt_info.ctxt, context->__hfi_tidexpcnt);
	return context;
}

Tids receive(_hfi_ctrl *context, const Wire &wire, const Buffer &buffer,
	     const char *kind)
{
	Tids tids(context->__hfi_tidexpcnt);
	uint32_t length = buffer.bytes.size(), count = 0;

	require(!hfi_update_tid(context, buffer.address(), &length,
				address_of(tids), &count, 0),
		"hfi_update_tid");
	tids.resize(count);
	expect(length == buffer.bytes.size(), "the whole buffer registered");
	wire.send_pattern(context->ctxt_info.ctxt, tids, length);
	expect(has_pattern(buffer.bytes, length), "the bytes that were sent");
	std::printf("  received %4u KiB in %s, through %u %s\n", length >> 10,
		    kind, count, count == 1 ? "entry" : "entries");
	return tids;
}

bool has_invalidations(const _hfi_ctrl *context)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): so the library keeps it
	return *reinterpret_cast<volatile uint64_t *>(
		       context->base_info.events_bufbase) &
	       HFI1_EVENT_TID_MMU_NOTIFY;
}

void unmap(_hfi_ctrl *context, const Wire &wire, const Buffer &buffer,
	   Tids held)
{
	Tids invalid(context->__hfi_tidexpcnt);
	uint32_t count = 0;

	expect(!has_invalidations(context), "no event yet");
	buffer.unmap(0, buffer.bytes.size());
	expect(has_invalidations(context), "an event");
	require(!hfi_get_invalidation(context, address_of(invalid), &count),
		"hfi_get_invalidation");
	invalid.resize(count);
	expect(std::ranges::is_permutation(invalid, held), "the buffer's TIDs");
	expect(!has_invalidations(context), "the event to end");
	expect(!wire.send_pattern(context->ctxt_info.ctxt, held, 0),
	       "late packets to be dropped");
	std::printf(
		"  unmapped a buffer: read its TIDs back as invalid, and the chip drops them\n");
}

void run()
{
	const long pins_before = pins();
	const Wire wire;
	const Buffer window(128 << 10, Layout::scattered);
	const Buffer large(huge_page, Layout::scattered);
	const Buffer huge(huge_page + 3 * page, Layout::huge);
	_hfi_ctrl *context = open_context();
	const Tids lists[] = { receive(context, wire, window,
				       "scattered pages"),
			       receive(context, wire, large, "scattered pages"),
			       receive(context, wire, huge, "huge pages") };

	unmap(context, wire, window, lists[0]);
	for (const Tids &tids : lists)
		require(!hfi_free_tid(context, address_of(tids), tids.size()),
			"hfi_free_tid");

	const model_census census = wire.census();

	expect(!census.valid_entries && !census.mapped_pages &&
		       !census.violations && pins() == pins_before,
	       "nothing left behind");
	std::printf("  freed them all: no entry, mapping or pin is left\n");
	hfi_context_close(context->fd);
}

} // namespace

int main()
try {
	run();
} catch (const std::exception &error) {
	std::fprintf(stderr, "hfi1-psm2: %s\n", error.what());
	return 1;
}
