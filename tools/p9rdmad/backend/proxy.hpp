/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Answers one mount's requests by passing them to another 9P server. */
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include <tools/p9rdmad/files/file_system.hpp>
#include <tools/p9rdmad/files/users.hpp>

namespace p9rdmad
{

/* It has no thread: whichever job is waiting reads the replies of all. */
class Proxy final : public FileSystem {
public:
	/* @connect gives a stream socket that does not block, or throws. */
	Proxy(std::function<Fd()> connect, Users &users, std::string client);

	int attach(Job &job, const Rule &rule,
		   const std::string &path) override;
	int serve(Job &job, const ExportOptions &options) override;
	void interrupt() override;
	void abandon() override;

private:
	/* One message, and its reply. */
	struct Exchange {
		u8 type;
		Bytes room; /* for the reply: past its header, and any count */
		u16 tag = 0;
		bool answered = false;
		bool flushing = false; /* a Tflush is unanswered */
		int error = EINTR;
		u32 count = 0;
		u32 length = 0; /* of what is in @room */
	};

	int negotiate();
	int forward(Job &job, Bytes message);
	int transfer(Job &job);
	int exchange(const Job *job, Exchange &own, Bytes head,
		     ConstBytes data);
	void await(const Job *job, Exchange &own);
	void write_message(ConstBytes head, ConstBytes data);
	bool await_socket(short event, bool interruptible);
	void read_exactly(Bytes room);
	void read_reply();
	void lose(const std::string &why);

	const std::function<Fd()> connect_;
	Users &users_;
	const std::string client_;
	const Fd wake_;
	Fd socket_; /* set by Tversion, which nothing runs beside */
	u32 most_data_ = 0;

	std::mutex writing_;
	std::mutex mutex_;
	std::condition_variable changed_;
	std::list<Exchange *> exchanges_;
	bool reading_ = false;
	bool lost_ = false;
};

} // namespace p9rdmad
