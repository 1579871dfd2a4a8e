// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "card.hpp"

using namespace card;

namespace
{

/* The initialization segment, at the start of the BAR. */
enum Register : u64 {
	firmware_version = 0x00,
	interface_revision = 0x04,
	command_queue_high = 0x10,
	command_queue_low = 0x14,
	command_doorbell = 0x18,
	clock_high = 0x1000,
	clock_low = 0x1004,
	health_counter = 0x1010,
};

/* In each UAR page. */
enum Doorbell : u32 {
	arm_completions = 0x20,
	arm_events = 0x40,
	update_events = 0x48,
	first_send = 0x800,
};

constexpr u32 log_commands = 5, log_command_size = 6;
constexpr u32 interface_disabled = 1 << 8;
constexpr u8 port_down = 1, port_active = 4;

} // namespace

card_model::card_model(card_device *device, const Mac &mac)
	: host(device), port(host, mac), adapter_(std::in_place, host, port)
{
}

u32 card_model::read(u64 offset) const
{
	switch (offset) {
	case firmware_version:
		return 35 << 16 | 16;
	case interface_revision:
		return 5 << 16;
	case command_queue_low:
		return (failed_ ? interface_disabled : 0) | log_commands << 4 |
		       log_command_size;
	case clock_high:
		return card_now_ns() >> 32;
	case clock_low:
		return card_now_ns();
	case health_counter:
		return card_now_ns() / millisecond & 0xffffff;
	default:
		return 0;
	}
}

/* The driver polls for the command that makes the queue of these events. */
void card_model::run_commands(u32 mask)
{
	const bool by_event = !adapter_->event_queues.all.empty();

	for (u32 slot = 0; slot < 1 << log_commands; slot++) {
		if (mask >> slot & 1)
			run_command(*adapter_,
				    command_queue_ +
					    (slot << log_command_size));
	}
	if (by_event)
		adapter_->raise(Event::command, mask);
}

void card_model::write_register(u64 offset, u32 value)
{
	if (offset == command_queue_high) {
		command_queue_ = u64{ value } << 32;
	} else if (offset == command_queue_low) {
		command_queue_ |= value & ~0xfffU;
		failed_ = false;
	} else if (offset != command_doorbell) {
		throw Fault("a write to the unknown register {:#x}", offset);
	} else if (!failed_) {
		run_commands(value);
	}
}

void card_model::ring_doorbell(u32 offset, u64 value)
{
	if (offset == arm_completions) {
		adapter_->completion_queues[value & 0xffffff].arm(
			value >> 32, value >> 32 & MLX5_CQ_DB_REQ_NOT_SOL);
	} else if (offset == arm_events || offset == update_events) {
		adapter_->event_queues[value >> 24].on_doorbell(
			value, offset == arm_events);
	} else if (offset < first_send || offset % 0x100) {
		throw Fault("a write to the unknown doorbell {:#x}", offset);
	} else if (const u32 queue = value >> 8 & 0xffffff; delay_us_) {
		host.at(card_now_ns() + delay_us_ * microsecond,
			[this, queue] { adapter_->on_send_doorbell(queue); });
	} else {
		adapter_->on_send_doorbell(queue);
	}
}

void card_model::write(u64 offset, u64 value)
{
	const u32 uar_size = adapter_->uar_size;

	if (offset < uar_size)
		write_register(offset, value);
	else if (!failed_ && adapter_->uars.find(offset / uar_size))
		ring_doorbell(offset % uar_size, value);
	else if (!failed_)
		throw Fault("a doorbell in page {}, which is not allocated",
			    offset / uar_size);
}

u32 card_model::read_control(u32 index) const
{
	const u32 values[] = {
		port.up,
		port.lose_one_in,
		delay_us_,
		static_cast<u32>(host.tolerance),
		failed_,
		host.faults,
		port.lost,
		adapter_->rnr_naks,
		host.idle_arms,
		host.losing_queue,
		host.events_to_lose,
	};

	return index < std::size(values) ? values[index] : 0;
}

void card_model::set_link(bool up)
{
	if (std::exchange(port.up, up) != up)
		adapter_->raise(Event::port_change, 1,
				up ? port_active : port_down);
}

void card_model::write_control(u32 index, u32 value)
{
	switch (index) {
	case link:
		return set_link(value);
	case loss:
		port.lose_one_in = value;
		return;
	case delay_us:
		delay_us_ = value;
		return;
	case tolerance:
		host.tolerance = static_cast<Tolerance>(value);
		return;
	case losing_queue:
		host.losing_queue = value;
		return;
	case events_to_lose:
		host.events_to_lose = value;
		return;
	case reset:
		host.cancel_actions();
		adapter_.emplace(host, port);
		failed_ = true;
		return;
	default:
		throw Fault("a write to the unknown control {}", index);
	}
}

template <typename Action> void card_model::enter(Action action)
{
	const auto guarded = [this](auto step) {
		try {
			step();
		} catch (const Fault &fault) {
			host.report(fault);
		}
	};

	guarded(action);
	if (std::exchange(handling_frames_, true))
		return;
	while (std::optional<Data> frame = port.next_frame())
		guarded([&] { adapter_->on_frame(*frame); });
	handling_frames_ = false;
}

card_model *card_create(card_device *device, const u8 *mac)
{
	return new card_model(device, peek<Mac>({ mac, sizeof(Mac) }));
}

u32 card_read(card_model *card, u64 offset)
{
	return card->read(offset);
}

void card_write(card_model *card, u64 offset, u64 value)
{
	card->enter([&] { card->write(offset, value); });
}

u32 card_read_control(card_model *card, u32 index)
{
	return card->read_control(index);
}

void card_write_control(card_model *card, u32 index, u32 value)
{
	card->enter([&] { card->write_control(index, value); });
}

void card_receive(card_model *card, const u8 *frame, size_t length)
{
	card->enter([&] { card->port.on_frame({ frame, frame + length }); });
}

void card_wake(card_model *card)
{
	card->enter([&] { card->host.wake(); });
}
