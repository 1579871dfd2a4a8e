/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A connection's states, and the one table that moves it between them. */
#pragma once

#include <rdmaxx.h>

namespace rdmaxx::client
{

enum class State : u8 {
	init,
	addr_resolved,
	route_resolved,
	connected,
	flushing, /* nothing more is posted, but the device may still work */
	closing, /* the device has stopped, and is being given back its things */
	closed,
};

enum class Event : u8 {
	addr_resolved,
	route_resolved,
	established,
	failed, /* by anyone's doing, an unmount included */
	stopped,
	released,
};

constexpr u32 state_count = 7;
constexpr u32 event_count = 6;

/* An event out of turn is late news about a step given up, and is ignored. */
constexpr State next_state(State state, Event event)
{
	using enum State;

	// clang-format off
	constexpr State table[state_count][event_count] = {
	/* addr_resolved   route_resolved  established    failed    stopped         released */
	{ addr_resolved,  init,           init,           flushing, init,           init },
	{ addr_resolved,  route_resolved, addr_resolved,  flushing, addr_resolved,  addr_resolved },
	{ route_resolved, route_resolved, connected,      flushing, route_resolved, route_resolved },
	{ connected,      connected,      connected,      flushing, connected,      connected },
	{ flushing,       flushing,       flushing,       flushing, closing,        flushing },
	{ closing,        closing,        closing,        closing,  closing,        closed },
	{ closed,         closed,         closed,         closed,   closed,         closed },
	};
	// clang-format on

	return table[static_cast<u8>(state)][static_cast<u8>(event)];
}

} // namespace rdmaxx::client
