// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The whole server under ThreadSanitizer, with the threads that process/server.cpp
 * starts. Several clients keep many requests in flight on the same files, and cut
 * their links, while the exports are reloaded and rdmaxx-stat looks on.
 */
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>

#include <filesystem>
#include <future>
#include <thread>

#include <tests/p9rdmad/fs_client.hpp>
#include <tools/p9rdmad/exports/exports_file.hpp>
#include <tools/p9rdmad/rdma/listener.hpp>

#include "loopback.hpp"

namespace
{

using namespace std::chrono_literals;
using p9rdmad::Address;
using p9rdmad::Key;
using Messages = std::vector<Message>;

constexpr u32 clients = 3, rounds = 40, pieces = 6, piece = 20000;
constexpr u32 root = 0, own = 1, log = 2, directory = 3, turn = 4,
	      first_spare = 10;

/* Like a Listener, it is never destroyed. */
struct Server : p9rdmad::Holders {
	Server()
	{
		reload();
		sessions.start(nullptr);
	}

	virtual ~Server() = default;

	int note_holder(p9rdmad::Holding, const Key &, bool) override
	{
		return 0;
	}

	void reload()
	{
		exports.replace(p9rdmad::parse_exports(
			scratch / " *.example(rw,no_root_squash)", "exports"));
		scratch.server.users.expire();
	}

	/* As the first thread does. */
	void listen_for(std::chrono::milliseconds time)
	{
		pollfd events = { listener.fd(), POLLIN, 0 };

		if (poll(&events, 1, static_cast<int>(time.count())))
			listener.on_event();
		else
			reload();
		EXPECT_TRUE(listener.review());
	}

	/* As the others do, but more often. */
	void look_on(const std::stop_token &token)
	{
		for (; !token.stop_requested();
		     std::this_thread::sleep_for(2ms)) {
			sessions.review(std::chrono::steady_clock::now());
			scratch.server.trees.review();
			exports.review(std::chrono::steady_clock::now());
			EXPECT_TRUE(listener.describe().ends_with("end\n"));
		}
	}

	Scratch scratch{ !geteuid() };
	p9rdmad::CurrentExports exports{ nullptr, [](const Address &) {
						return "a.example";
					} };
	p9rdmad::SessionContext context = {
		exports, *this,
		[this](const Address &,
		       const std::optional<p9rdmad::HandleKeys> &keys) {
			return std::make_unique<p9rdmad::LocalFiles>(
				scratch.server, "client", keys);
		}
	};
	p9rdmad::SessionTable sessions{ context,
					{ clients, 1h, 1h },
					{},
					p9rdmad::Fd(
						memfd_create("replies", 0)) };
	p9rdmad::Serving serving = { context,
				     &sessions,
				     p9rdmad::inline_size,
				     { p9rdmad::BounceBuffers::small_size,
				       1 << 20 } };
	p9rdmad::Listener listener{ serving, 2 * clients };
};

/* It is never destroyed either, as the server has its links. */
class Mount {
public:
	/* Only a mount that resumes cuts its link. */
	Mount(u8 number, bool resumes) : number_(number), resumes_(resumes)
	{
	}

	void work();
	/* Sends what a stop may leave unanswered. */
	void leave_in_flight()
	{
		Messages requests = others(0);

		requests.push_back(FsClient::encode(p9::Tnotify{}, ""));
		send(requests);
	}

private:
	void connect(u32 msize);
	void send(const Messages &requests);
	Messages ask(Messages requests, bool cuts = false);
	void open(u32 fid, const Client::Names &names, u32 flags);
	void take_turn();
	Messages transfers(int type) const;
	Messages others(u32 round) const;

	const u8 number_;
	const bool resumes_;
	u64 sequence_ = 0;
	Data memory_ = Data(size_t{ pieces } * piece);
	std::deque<Link> links_;
};

void Mount::connect(u32 msize)
{
	Data offer = greeting('?', 0, 0, resumes_ ? 2 : 1);

	offer.resize(28, number_);
	offer = Message(offer).set(24, 4, msize);
	/* It is refused until its last connection's jobs are done. */
	while (!links_.emplace_back(memory_).connect(offer))
		std::this_thread::sleep_for(1ms);
}

void Mount::send(const Messages &requests)
{
	for (u16 tag = 0; Message request : requests)
		links_.back().send(request.set(5, 2, tag++));
}

/* All at once. If it @cuts, it does so after one reply, and sends them all again. */
Messages Mount::ask(Messages requests, bool cuts)
{
	Messages replies(requests.size());

	for (u8 slot = 0; Message & request : requests) {
		const size_t size = request.size();

		if (resumes_ && request.type() != (Tread | Placed))
			request.add(slot++, 2)
				.add(++sequence_, 8)
				.set(0, 4, size);
	}
	send(requests);
	if (cuts && resumes_) {
		links_.back().receive();
		links_.back().cut();
		connect(1 << 20);
		send(requests);
	}
	for (size_t left = requests.size(); left; left--) {
		const Message reply = links_.back().receive().value();

		EXPECT_NE(reply.type(), Rlerror)
			<< requests.at(reply.tag()).type() << ": "
			<< reply.word();
		replies.at(reply.tag()) = reply;
	}
	return replies;
}

void Mount::open(u32 fid, const Client::Names &names, u32 flags)
{
	ask({ walk(0, root, fid, names) });
	ask({ Message(Tlopen, 0).add(fid).add(flags) });
}

/* Nothing polls, so it hangs if an event is lost. */
void Mount::take_turn()
{
	const auto is_blocked = [this](u8 type) {
		const p9::Tlock request = { turn,
					    { type, p9rdma::flock_byte, 1, 1 },
					    p9::Tlock::notify_flag,
					    {} };

		return ask({ FsClient::encode(request, "") }).front().at(7);
	};

	while (is_blocked(p9::FileLock::exclusive))
		ask({ FsClient::encode(p9::Tnotify{}, "") });
	std::this_thread::sleep_for(10ms);
	is_blocked(p9::FileLock::unlocked);
}

Messages Mount::transfers(int type) const
{
	Messages requests;

	for (u64 at = 0; at < memory_.size(); at += piece)
		requests.push_back(transfer(type | Placed, 0, own, at, piece)
					   .add(1)
					   .add(at, 8));
	return requests;
}

/* None depends on another. */
Messages Mount::others(u32 round) const
{
	const std::string name =
		std::to_string(number_) + '.' + std::to_string(round);
	const u32 spare = first_spare + 2 * round;
	const int type = static_cast<int>(round % 3);

	return { transfer(Twrite, 0, log, 0, 1).append({ number_ }),
		 transfer(Twrite, 0, log, 0, 1).append({ number_ }),
		 lock(log, 1, type, round % 4, 2),
		 lock(log, 2, (type + 1) % 3),
		 transfer(Treaddir, 0, directory, 0, 200),
		 transfer(Treaddir, 0, directory, 0, 100),
		 Message(Tmkdir, 0).add(root).text(name).add(0755).add(0),
		 walk(0, root, spare, { "log" }),
		 Message(Txattrwalk, 0).add(root).add(spare + 1).text(""),
		 getattr(log),
		 Message(Tfsync, 0).add(own).add(0) };
}

void Mount::work()
{
	connect(0);
	ask({ version(1 << 20) });
	ask({ attach(0, 0, ""), attach(0, 0, "").set(7, 4, first_spare - 1) });
	open(own, { std::to_string(number_) }, O_RDWR);
	open(log, { "log" }, O_RDWR | O_APPEND);
	open(directory, {}, O_RDONLY);
	open(turn, { "turn" }, O_RDWR);
	for (u32 round = 0; round < rounds; round++) {
		const Data data = pattern(memory_.size(), round);
		const u32 spare = first_spare + 2 * round;

		std::ranges::copy(data, memory_.begin());
		ask(transfers(Twrite), round % 4 == 1);
		std::ranges::fill(memory_, 0);
		ask(transfers(Tread), round % 4 == 2);
		ASSERT_TRUE(memory_ == data) << round;
		ask(others(round), round % 4 == 3);
		/* The fid is in use while its open replaces it. */
		ask({ Message(Tlopen, 0).add(spare).add(O_RDWR), getattr(spare),
		      getattr(spare), clunk(spare + 1), getattr(spare) });
		ask({ clunk(spare), lock(log, 1, 2) });
		if (resumes_)
			take_turn();
		/* The read is answered or withdrawn, and then comes the Rflush. */
		send({ transfers(Tread).front(),
		       Message(Tflush, 0).add(0, 2) });
		while (links_.back().receive().value().type() != Tflush + 1)
			continue;
	}
}

} // namespace

/* That function writes coverage's counters out at the exit, while threads still run. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's name
extern "C" const char *__tsan_default_suppressions()
{
	return "race:^fileWriter$\n";
}

TEST(Serving, orders_all_that_its_threads_share)
{
	Server &server = *new Server;
	std::deque<Mount> &mounts = *new std::deque<Mount>;
	std::vector<std::future<void>> workers;
	p9rdmad::Saver saved;

	server.scratch.write("log", "");
	server.scratch.write("turn", "");
	workers.reserve(clients);
	for (u8 number = 0; number < clients; number++) {
		server.scratch.write(std::to_string(number), "");
		workers.push_back(
			std::async(std::launch::async, &Mount::work,
				   &mounts.emplace_back(number, number)));
	}

	const std::jthread onlooker(
		[&](const std::stop_token &token) { server.look_on(token); });

	for (std::future<void> &worker : workers) {
		while (worker.wait_for(0s) != std::future_status::ready)
			server.listen_for(2ms);
		worker.get();
	}

	const std::string appended = server.scratch.read("log");

	for (u8 number = 0; number < clients; number++) {
		EXPECT_EQ(std::ranges::count(appended, number), 2 * rounds)
			<< "each append is made once";
		mounts.at(number).leave_in_flight();
	}
	server.listener.stop();
	/* On a busy machine, its last jobs may take longer than stop() waits. */
	while (server.listener.describe().find("object") != std::string::npos)
		std::this_thread::sleep_for(10ms);
	EXPECT_EQ(server.sessions.save(saved), clients - 1);
	std::filesystem::remove_all(server.scratch.top);
}
