/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A model of a ConnectX card with one RoCEv2 port, for the unmodified mlx5 driver.
 * This is its face to the guest: registers and doorbells. See
 * Documentation/design/card-model.md.
 */
#pragma once

#include "adapter.hpp"

struct card_model {
public:
	/* The test's registers. scripts/guest/card.sh has the same list. */
	enum Control {
		link, /* 1 while it is up */
		loss, /* one RoCE packet in this many; 0 for none */
		delay_us, /* from a doorbell until the card acts on it */
		tolerance,
		reset, /* any write is a failure of the firmware */
		faults, /* these four are counts */
		lost,
		rnr_naks,
		idle_arms,
		losing_queue, /* a queue pair, whose events follow the next */
		events_to_lose, /* a bit for each, from the lowest */
	};

	card_model(card_device *device, const card::Mac &mac);

	u32 read(u64 offset) const;
	void write(u64 offset, u64 value);
	u32 read_control(u32 index) const;
	void write_control(u32 index, u32 value);

	/* Runs @action, and then handles the frames that have come. */
	template <typename Action> void enter(Action action);

	card::Host host;
	card::Port port;

private:
	void write_register(u64 offset, u32 value);
	void run_commands(u32 mask);
	void ring_doorbell(u32 offset, u64 value);
	void set_link(bool up);

	std::optional<card::Adapter> adapter_;
	u64 command_queue_ = 0;
	bool failed_ = false;
	u32 delay_us_ = 0;
	bool handling_frames_ = false;
};
