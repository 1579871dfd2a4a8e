// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input is a client and a back end, taking turns. Whatever they say, each
 * message that the relay passes on is whole, and a read-only export is given no
 * write. The networks of --allow are parsed from the same bytes.
 */
#include <fuzzer/FuzzedDataProvider.h>

#include <tools/p9rdmad/address.hpp>

#include "fake_fabric.hpp"

namespace
{

Message request(FuzzedDataProvider &input)
{
	const u8 type = input.ConsumeIntegral<u8>(),
		 tag = input.ConsumeIntegral<u8>();
	const u32 count = input.ConsumeIntegral<u8>() * 50;

	switch (input.ConsumeIntegralInRange(0, 5)) {
	case 0:
		/* Some are too large for a small stage. */
		return placed(type & 1 ? Tread : Twrite, tag, 0,
			      type & 2 ? count : 12 * count);
	case 1:
		return transfer(type & 1 ? Tread : Treaddir, tag, 1, 0, count);
	case 2:
		return Message(Tflush, tag).add(type, 2);
	case 3:
		return attach(tag, type, input.ConsumeRandomLengthString(20));
	default:
		return Message(type, tag).append(
			input.ConsumeBytes<u8>(count / 200));
	}
}

Message reply(const Message &asked, FuzzedDataProvider &input)
{
	const u8 choice = input.ConsumeIntegral<u8>();
	Message answer(asked.type() + 1, asked.tag());

	if (choice & 1) {
		answer = Message(Rlerror, asked.tag()).add(EIO);
	} else if (asked.type() == Tread || asked.type() == Twrite) {
		answer.add(asked.count() / (choice & 2 ? 2 : 1));
		answer.append(Data(asked.type() == Tread ? answer.word() : 0));
	}
	if (choice > 240)
		answer.at(choice % answer.size()) = input.ConsumeIntegral<u8>();
	return answer;
}

void converse(Rig &rig, FuzzedDataProvider &input)
{
	std::deque<Message> asked;

	while (input.remaining_bytes()) {
		const u8 turn = input.ConsumeIntegral<u8>();

		if (turn & 1 && !rig.receives.empty())
			rig.from_client(request(input));
		if (turn & 2)
			rig.run();
		for (const Message &message : rig.to_backend()) {
			REQUIRE(!rig.policy.read_only ||
				message.type() != Twrite);
			asked.insert(turn & 4 ? asked.begin() : asked.end(),
				     message);
		}
		if (turn & 8 && !asked.empty()) {
			rig.from_backend(reply(asked.front(), input),
					 turn & 16 ? 1500 : ~0UL);
			asked.pop_front();
		}
	}
	rig.relay.lose_backend();
	rig.run();
	REQUIRE(rig.relay.idle() &&
		rig.receives.size() == p9rdmad::Relay::credits);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	FuzzedDataProvider input(data, size);
	const u8 setting = input.ConsumeIntegral<u8>();
	Rig rig(setting & 1, 8192);

	rig.policy = { { "/a" }, (setting & 2) != 0, true };
	rig.memory.resize(150000);
	try {
		if (setting == 255)
			return p9rdmad::Network(
				       input.ConsumeRemainingBytesAsString()),
			       0;
		if (setting < 250)
			rig.greet(65536, 4096);
		converse(rig, input);
	} catch (const p9rdmad::Violation &) {
	} catch (const std::invalid_argument &) {
	}
	return 0;
}
