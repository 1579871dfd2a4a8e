// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "port.hpp"

namespace card
{

void Port::transmit(Data frame)
{
	if (!up ||
	    (lose_one_in && is_roce(frame) && random_() % lose_one_in == 0))
		lost++;
	else if (peek<Mac>(frame) == mac)
		on_frame(std::move(frame));
	else
		card_transmit(host_.device(), frame.data(), frame.size());
}

void Port::on_frame(Data frame)
{
	if (up && frame.size() >= ethernet_size)
		arrived_.push_back(std::move(frame));
}

std::optional<Data> Port::next_frame()
{
	if (arrived_.empty())
		return {};

	Data frame = std::move(arrived_.front());

	arrived_.pop_front();
	return frame;
}

} // namespace card
