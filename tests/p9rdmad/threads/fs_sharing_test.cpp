// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * What the mounts of the file system share, under ThreadSanitizer: the nodes, the
 * turn to append, and the watches for locks.
 */
#include <gtest/gtest.h>

#include <future>
#include <thread>

#include <tests/p9rdmad/fs_client.hpp>

namespace
{

using namespace std::chrono_literals;
using p9rdmad::Fd;

constexpr int mounts = 3, rounds = 150;

/* Each of them at once, while @look_on is called again and again. */
void in_each_mount(FsServer &server,
		   const std::function<void(FsClient &)> &work,
		   const std::function<void()> &look_on)
{
	std::deque<FsClient> clients;
	std::vector<std::future<void>> workers;

	workers.reserve(mounts);
	for (int number = 0; number < mounts; number++)
		clients.emplace_back(server);
	for (FsClient &client : clients)
		workers.push_back(
			std::async(std::launch::async, work, std::ref(client)));
	for (std::future<void> &worker : workers) {
		while (worker.wait_for(200us) != std::future_status::ready)
			look_on();
		worker.get();
	}
}

} // namespace

TEST(FsSharing, an_open_file_is_found_whatever_others_do_to_its_name)
{
	FsServer server(!geteuid());
	const auto work = [](FsClient &client) {
		client.umask = 0;
		for (int round = 0; round < rounds; round++) {
			const std::string name = std::to_string(round % 3);
			const auto file = client.open(name, O_RDWR | O_CREAT);

			ASSERT_EQ(file.error, 0);
			if (round % 2)
				client.unlink(name);
			else
				client.rename(name, "0");
			client.lock(file.fid, p9::FileLock::exclusive);
			ASSERT_EQ(client.status(file.handle).status.inode,
				  file.status.inode);
			client.close(file.fid);
			client.status(file.handle);
		}
	};

	server.handle_error = ESTALE;
	in_each_mount(server, work, [&] {
		server.server.trees.review(p9rdmad::Nodes::Clock::now() + 11s);
		server.server.lock_watches.poll();
	});
	EXPECT_EQ(descriptors_of(server.top), 0);
}

TEST(FsSharing, each_append_is_whole_and_is_told_its_own_end)
{
	FsServer server;
	const Fd log(open((server / "log").c_str(), O_RDWR | O_CREAT, 0666)),
		other(open((server / "other").c_str(),
			   O_RDWR | O_CREAT | O_APPEND, 0666));
	const auto work = [&](FsClient &client) {
		const u32 fid = client.open("log").fid,
			  busy = client.open("other").fid;
		const auto at = [](const Fd &file, u64 end, size_t size) {
			std::string text(size, 0);

			pread(file.get(), text.data(), size,
			      static_cast<off_t>(end - size));
			return text;
		};

		for (int round = 0; round < rounds; round++) {
			const std::string part =
				std::to_string(1000 * client.number + round);
			const size_t size = part.size();

			while (client.append(fid, part, 0, 2 * size).error)
				std::this_thread::yield();
			std::this_thread::yield();
			ASSERT_EQ(
				at(log,
				   client.append(fid, part, size, 2 * size).end,
				   2 * size),
				part + part);
			ASSERT_EQ(at(other, client.append(busy, part).end,
				     size),
				  part);
		}
	};

	in_each_mount(server, work, [&] { write(other.get(), "-", 1); });
}
