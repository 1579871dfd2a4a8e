// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* --backend: what is passed on, and what is made of the replies. */
#include <gtest/gtest.h>

#include <future>

#include "fake_backend.hpp"

namespace
{

constexpr u32 mebibyte = 1 << 20, piece = 61440;

struct Proxying : testing::Test {
	/* One file, which fails at @limit. */
	void serve_file(size_t limit)
	{
		backend.answer = [this, limit](const Message &request) -> Data {
			const size_t offset = request.get(11, 8);
			const size_t count = std::min<size_t>(request.count(),
							      limit - offset);
			Message reply =
				Message(request.type() + 1, request.tag())
					.add(count);

			EXPECT_LE(request.count(), 65536 - 24);
			if (offset >= limit)
				return error(request.tag(), ENOSPC);
			if (request.type() == Tread)
				return reply.append(
					{ &file.at(offset),
					  &file.at(offset) + count });
			EXPECT_EQ(offset, file.size())
				<< "pieces come in order";
			file.insert(file.end(), &request.at(23),
				    &request.at(23) + count);
			return reply;
		};
	}

	/* Starts the job on a thread, and waits until the back end has it. */
	std::pair<p9rdmad::Job *, std::future<int>>
	start(const Message &request)
	{
		const auto seen = [this] {
			const std::lock_guard guard(backend.mutex);

			return backend.seen.size();
		};
		const size_t before = seen();

		client.rig.from_client(request);

		p9rdmad::Job *job = &client.rig.dispatcher.take_job();
		auto result = std::async(std::launch::async, [this, job] {
			return client.mount.serve(*job);
		});

		while (seen() == before)
			std::this_thread::yield();
		return { job, std::move(result) };
	}

	Scratch scratch;
	FakeBackend backend{ scratch };
	Client &client = backend.client;
	Data file;
};

} // namespace

TEST_F(Proxying, splits_transfers_and_counts_what_moved_before_an_error)
{
	for (const u32 limit :
	     { 0U, 1U, piece, piece + 1, 700000U, mebibyte }) {
		client.rig.memory = pattern(mebibyte);
		file.clear();
		serve_file(limit);
		EXPECT_EQ(client.ask(placed(Twrite, 5, 0, mebibyte)),
			  limit ? Message(Twrite + 1, 5).add(limit) :
				  error(5, ENOSPC));
		ASSERT_EQ(file, pattern(limit));
		client.rig.memory.assign(limit, 0);
		EXPECT_EQ(client.ask(placed(Tread, 6, 0, mebibyte)),
			  limit ? Message((Tread + 1) | Placed, 6).add(limit) :
				  error(6, ENOSPC));
		ASSERT_EQ(client.rig.memory, file);
	}
}

TEST_F(Proxying, squashes_root_by_number_by_name_and_as_a_group)
{
	const auto mkdir = [](u32 gid) {
		return Message(Tmkdir, 0).add(0).text("d").add(0755).add(gid);
	};
	const std::string path = scratch.top + "/export";

	scratch.accounts[0] = {};
	for (const u32 root : { 65534, 0 }) {
		backend.seen.clear();
		client.ask(attach(1, 0, ""));
		client.ask(Message(Tattach, 1)
				   .add(0)
				   .add(~0U)
				   .text("root")
				   .text("")
				   .add(~0U));
		client.ask(mkdir(0));
		EXPECT_EQ(backend.seen,
			  (std::vector{ attach(0, root, path),
					attach(0, root, path), mkdir(root) }));
		scratch.set_exports("@/export *(rw,no_root_squash)");
	}
}

TEST_F(Proxying, clunks_the_fid_of_a_refused_remove)
{
	scratch.set_exports("@/export *(ro)");
	EXPECT_EQ(client.fails(Message(Tremove, 5).add(9)), EROFS);
	EXPECT_EQ(backend.seen.back(), Message(Tclunk, 0).add(9));
}

TEST_F(Proxying, passes_a_flush_on_while_others_wait_and_are_answered)
{
	backend.answer = [](const Message &request) -> Data {
		if (request.type() == Tgetattr)
			return {};
		return Message(request.type() + 1, request.tag());
	};

	auto [first, first_result] = start(getattr(1).set(5, 2, 10));
	auto [second, second_result] = start(getattr(2).set(5, 2, 11));

	EXPECT_EQ(client.fails(clunk(3)), 0);
	second->flushed = true;
	client.mount.files().interrupt();
	EXPECT_EQ(second_result.get(), EINTR);
	EXPECT_EQ(backend.seen.back(), Message(Tflush, 0x101).add(1, 2));
	client.mount.files().abandon();
	EXPECT_EQ(first_result.get(), EIO);
}

TEST(Backend, that_goes_or_breaks_the_protocol_fails_every_request)
{
	const std::optional<Data> replies[] = {
		std::nullopt,
		Message(Tread + 1, 9).add(0),
		Message(Twrite + 1, 0).add(0),
		Message(Tread + 1, 0).add(3).append({ 1, 2, 3 }),
		Message(Tread + 1, 0).add(2).append({ 1 }),
		Message(Tread + 1, 0),
		error(0, 0),
		error(0, p9rdmad::Job::try_later),
	};

	for (const auto &reply : replies) {
		Scratch scratch;
		FakeBackend backend(scratch);

		backend.answer = [&](const Message &) { return reply; };
		EXPECT_EQ(backend.client.fails(transfer(Tread, 5, 1, 0, 2)),
			  EIO);
		EXPECT_EQ(backend.client.fails(clunk(1)), EIO);
		EXPECT_NE(logged.back().find("failing every"),
			  std::string::npos);
	}
}
