// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "session.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <utility>

namespace
{

std::string name_of(const Message &request)
{
	static const std::map<int, std::string> names = {
		{ Tread, "read" },	 { Twrite, "write" },
		{ Twalk, "walk" },	 { Tclunk, "clunk" },
		{ Tgetattr, "getattr" }, { Tflush, "flush" },
	};
	const auto found = names.find(request.type() & ~Placed);

	return found == names.end() ? "other" : found->second;
}

std::optional<uint32_t> new_fid(const Message &request)
{
	if (request.type() == Tattach)
		return request.word();
	if ((request.type() == Twalk || request.type() == Txattrwalk) &&
	    request.get(11, 4) != request.word())
		return request.get(11, 4);
	return {};
}

} // namespace

Session::Session(rdma_cm_id *id, const char *directory, bool extended)
	: link_(id), extended_(extended)
{
	int ends[2];

	link_.post_receives();
	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
		"socketpair");
	diod_ = fork();
	if (!diod_) {
		dup2(ends[1], 0);
		execlp("diod", "diod", "-fn", "-r0", "-w0", "-c/dev/null",
		       "-L/dev/null", "-e", directory, nullptr);
		_exit(1);
	}
	close(ends[1]);
	backend_ = ends[0];
}

Session::~Session()
{
	std::cerr << "ended with " << fids_.size() << " fids\n";
	close(backend_);
	kill(diod_, SIGKILL);
	waitpid(diod_, nullptr, 0);
}

void Session::audit(const Message &request)
{
	const auto fid = new_fid(request);

	for (const auto &[tag, earlier] : pending_) {
		if (request.type() == Tclunk && earlier.type() != Tflush &&
		    earlier.word() == request.word())
			std::cerr << "VIOLATION: a Tclunk overtakes tag " << tag
				  << '\n';
	}
	if (!pending_.emplace(request.tag(), request).second)
		std::cerr << "VIOLATION: tag " << request.tag()
			  << " is in use\n";
	if (!fid)
		return;
	for (const Message &held : held_) {
		if (held.type() != Tflush && held.word() == *fid)
			std::cerr << "VIOLATION: a request still names fid "
				  << *fid << '\n';
	}
	if (!fids_.insert(*fid).second)
		std::cerr << "VIOLATION: fid " << *fid << " is in use\n";
}

void Session::on_requests()
{
	link_.rearm();
	while (const auto request = link_.poll()) {
		audit(*request);
		dispatch(*request);
	}
}

void Session::dispatch(const Message &request)
{
	if (holding_.contains("all") || holding_.contains(name_of(request))) {
		std::cerr << "held " << name_of(request) << '\n';
		return held_.push_back(request);
	}
	if (request.type() == Tflush) {
		std::cerr << "got flush\n";
		std::erase_if(held_, [&](const Message &held) {
			return held.tag() == request.get(7, 2);
		});
	}
	forward(request);
}

void Session::forward(const Message &request)
{
	Message plain = request;

	if (request.type() & Placed) {
		plain = transfer(request.type() & ~Placed, request.tag(),
				 request.word(), request.get(11, 8),
				 request.count());
		if (plain.type() == Twrite)
			plain.append(link_.move(IBV_WR_RDMA_READ, request,
						Data(request.count())));
	}
	require(write(backend_, plain.data(), plain.size()) == plain.size(),
		"diod");
}

void Session::on_backend()
{
	Message reply(Data(4));

	require(recv(backend_, reply.data(), 4, MSG_WAITALL) == 4, "diod");
	reply.resize(reply.get(0, 4));
	require(recv(backend_, &reply[4], reply.size() - 4, MSG_WAITALL) > 0,
		"diod");

	const Message request = pending_.at(reply.tag());
	const auto fid = new_fid(request);

	pending_.erase(reply.tag());
	if (fid && reply.type() == Rlerror)
		fids_.erase(*fid);
	if (request.type() == Tclunk || request.type() == Tremove)
		fids_.erase(request.word());
	if (request.type() == Tflush) {
		const auto flushed =
			pending_.extract(static_cast<int>(request.get(7, 2)));

		if (flushed && new_fid(flushed.mapped()))
			fids_.erase(*new_fid(flushed.mapped()));
	}
	answer(request, reply);
}

void Session::answer(const Message &request, Message reply)
{
	const auto spoiler = spoilers_.extract(name_of(request));
	std::optional<uint32_t> key;

	/* As upstream diod's listener does: it agrees to more than it can take. */
	if (request.type() == Tversion && !extended_)
		reply.set(7, 4, request.word());
	if (request.type() & Placed) {
		last_placed_ = request;
		if (invalidates_)
			key = request.key();
		if (reply.type() == Tread + 1 || reply.type() == Treaddir + 1) {
			if (reply.word())
				link_.move(IBV_WR_RDMA_WRITE, request,
					   reply.from(11));
			reply = Message(reply.type() | Placed, reply.tag())
					.add(reply.word());
			std::cerr << "placed " << reply.word() << '\n';
		}
	}
	if (spoiler)
		spoil(spoiler.mapped(), request, reply);
	link_.send(reply, key);
}

void Session::spoil(const std::string &how, const Message &request,
		    Message &reply)
{
	if (how == "twice") {
		link_.send(reply);
	} else if (how == "tag") {
		reply.set(5, 2, reply.tag() + 1000);
	} else if (how == "longer") {
		reply.set(0, 4, reply.size() + 1);
	} else if (how == "shorter") {
		reply.set(0, 4, reply.size() - 1);
	} else if (how == "runt") {
		reply.resize(5);
	} else if (how == "type") {
		reply.set(4, 1, Tclunk + 1);
	} else if (how == "success") {
		reply = Message(Rlerror, reply.tag()).add(0);
	} else if (how == "count") {
		reply.set(7, 4, reply.word() - 1);
	} else if (how == "more") {
		if (reply.type() == Tread + 1)
			reply.append(Data(request.count() + 1 - reply.word()));
		reply.set(7, 4, request.count() + 1);
	} else {
		throw std::invalid_argument("no such fault: " + how);
	}
}

void Session::obey(const std::string &verb, const std::string &what,
		   const std::string &how)
{
	if (verb == "hold") {
		holding_.insert(what);
	} else if (verb == "pass") {
		holding_.clear();
	} else if (verb == "release") {
		holding_.clear();
		for (const Message &request : std::exchange(held_, {})) {
			if (name_of(request) == what)
				held_.push_back(request);
			else
				forward(request);
		}
	} else if (verb == "spoil") {
		spoilers_[what] = how;
	} else if (verb == "keep-keys") {
		invalidates_ = false;
	} else if (verb == "revisit") {
		link_.move(IBV_WR_RDMA_WRITE, last_placed_, Data(4096, '!'));
	} else if (verb == "report") {
		std::cerr << "now " << fids_.size() << " fids and "
			  << pending_.size() << " requests\n";
	} else {
		throw std::invalid_argument("no such command: " + verb);
	}
}
