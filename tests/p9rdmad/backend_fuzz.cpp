// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The input is what a back end answers. No reply may be longer than was asked for. */
#include <fuzzer/FuzzedDataProvider.h>

#include "fake_backend.hpp"

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static Scratch scratch;
	FuzzedDataProvider input(data, size);
	const u8 type = input.PickValueInArray<u8>({ Tread, Twrite, Tgetattr });
	const u8 count = input.ConsumeIntegral<u8>();
	Message answer = Message(input.ConsumeBool() ? type + 1 : Rlerror, 0)
				 .add(input.ConsumeIntegral<u8>());
	FakeBackend backend(scratch);

	answer.append(Data(input.ConsumeIntegral<u8>()));
	while (input.remaining_bytes() > 1)
		answer.at(input.ConsumeIntegral<u8>() % answer.size()) =
			input.ConsumeIntegral<u8>();
	backend.answer = [&](const Message &) {
		backend.closes = true;
		return answer;
	};
	backend.client.rig.memory.resize(count);

	const Message reply = backend.client.ask(
		type == Tgetattr ? getattr(1) : placed(type, 1, 0, count));

	REQUIRE(reply.type() == Rlerror ?
			reply.word() != 0 :
			type == Tgetattr || reply.word() <= count);
	logged.clear();
	return 0;
}
