// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input is a state file; a message to a mount that has lost its fids; changes
 * to what one server leaves to the next, as offsets and bytes; and folded requests.
 */
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>

#include <tests/p9rdmad/scratch.hpp>
#include <tools/p9rdmad/process/stable_storage.hpp>

using namespace p9rdmad;
using namespace std::chrono_literals;

namespace
{

struct Server {
	explicit Server(Scratch &scratch, const Fd &replies)
		: context{ scratch.exports, scratch,
			   [&](const Address &,
			       const std::optional<p9rdmad::HandleKeys> &keys) {
				   return std::make_unique<LocalFiles>(
					   scratch.server, "", keys);
			   } },
		  sessions(context, { 1, 1s, 1s }, {}, replies)
	{
	}

	void ask(const std::vector<Message> &requests)
	{
		const Address client = *Address::parse("192.0.2.1", 700);
		Rig rig;

		if (!session)
			session = sessions.grant(client, { {}, {}, 8192 }, 0)
					  .session;
		rig.allow_resuming(8192, 3);
		for (const Message &request : requests) {
			rig.from_client(request);
			rig.serve(
				[&](Job &job) { return session->serve(job); });
		}
	}

	SessionContext context;
	SessionTable sessions;
	std::shared_ptr<Session> session;
};

/* With fids that the server has or nearly has, and then the input's own bytes. */
Message with_folded(const u8 *input, size_t size)
{
	FuzzedDataProvider in(input, size);
	const auto fid = [&] { return in.ConsumeIntegral<u8>() % 8 - 1U; };
	const Message requests[] = {
		walk(1, fid(), fid(), { "f" }),
		walk(1, fid(), fid(), { ".." }),
		Message(Tlcreate, 1).add(fid()).text("f").append(Data(12)),
		Message(Tmkdir, 1).add(fid()).text("d").add(0755).add(0),
		Message(Trenameat, 1).add(fid()).text("d").add(fid()).text("e"),
		getattr(fid()),
	};
	Message request = in.PickValueInArray(requests);
	const size_t own_size = request.size();
	const u8 clunks = in.ConsumeIntegral<u8>() % 18;

	request.add(0, 2).add(in.ConsumeBool(), 8);
	request.add(in.ConsumeIntegral<u8>(), 1);
	request.add(fid()).add(fid()).add(fid()).add(clunks, 2);
	for (u8 left = clunks; left; left--)
		request.add(fid());
	if (in.ConsumeIntegral<u8>() > 200)
		request.append(in.ConsumeRemainingBytes<u8>());
	return request.set(0, 4, own_size);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	static Scratch scratch;
	const Fd replies(memfd_create("", 0));
	Server first(scratch, replies);
	std::vector<Fd> fds;
	Saver saved;

	logged.clear();
	try {
		const std::string text =
			StoredState::parse("format 1 key " +
					   std::string(input, input + size))
				.text();

		REQUIRE(StoredState::parse(text).text() == text);
	} catch (const std::runtime_error &) {
		logged.emplace_back("it is no state file");
	}

	scratch.write("f", "");
	first.sessions.start(nullptr);
	first.ask({ attach(1, 0, ""), Message(92, 1).add(0),
		    walk(1, 0, 1, { "f" }),
		    Message(Tlopen, 1).add(1).add(O_RDWR), lock(1, 7, 1, 5, 5),
		    Message(Txattrwalk, 1).add(0).add(2).text(""),
		    Message(topenat, 1)
			    .add(0)
			    .add(3)
			    .append(Data(13))
			    .text("f")
			    .text("")
			    .add(O_RDWR)
			    .add(0, 8),
		    transfer(tappend, 1, 3, 0, 1).add(2, 8).add(0, 1) });
	first.sessions.save(saved);
	for (size_t at = 0; at + 3 <= size && at < 12; at += 3)
		saved.bytes[(input[at] << 8 | input[at + 1]) %
			    saved.bytes.size()] =
			static_cast<char>(input[at + 2]);
	fds.reserve(saved.fds.size());
	for (const int fd : saved.fds)
		fds.emplace_back(dup(fd));

	Loader loader(saved.bytes, std::move(fds));
	Server second(scratch, replies);

	scratch.set_exports("@/export *(ro)");
	second.sessions.start(&loader);
	try {
		Message request(Data(4));

		request.append({ input, input + size });
		if (size % 2 && size > sizeof(Sequence))
			request.set(0, 4, request.size() - sizeof(Sequence));
		second.ask({ request, request });
	} catch (const Violation &) {
		logged.emplace_back("it is no request");
	}
	scratch.set_exports("@/export *(rw)");
	try {
		const Message request = with_folded(input, size);

		second.ask({ request, request });
	} catch (const Violation &) {
		logged.emplace_back("it folds no requests");
	}
	for (const char *made : { "d", "e" })
		rmdir((scratch / made).c_str());
	return 0;
}
