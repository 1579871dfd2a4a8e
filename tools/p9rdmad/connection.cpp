// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "connection.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <chrono>

#include "log.hpp"

namespace p9rdmad
{
namespace
{

using Clock = std::chrono::steady_clock;

/* So that clients whose machines have gone do not use up --max-mounts. */
constexpr int idle_ms = 30000;
constexpr int farewell_ms = 1000;

bool is_passing(int error)
{
	return error == EAGAIN || error == ENOBUFS || error == ENOMEM;
}

} // namespace

void reject(rdma_cm_id *id, const Proposal &proposal, Greeting::Refusal reason)
{
	const Greeting answer = { Greeting::answer, Greeting::current, reason,
				  0 };

	if (proposal.extended)
		rdma_reject(id, &answer, sizeof(answer));
	else
		rdma_reject(id, nullptr, 0);
}

Connection::Connection(CmId id, const Proposal &proposal,
		       const Options &options, Broker &broker)
	: id_(std::move(id)), device_(id_->verbs), proposal_(proposal),
	  options_(options), broker_(broker),
	  stop_(check(eventfd(0, EFD_CLOEXEC), "eventfd"))
{
	/* Now, or the listener could be given this ID's events. */
	channel_.reset(check(rdma_create_event_channel(),
			     "cannot open the connection manager"));
	check(rdma_migrate_id(id_.get(), channel_.get()), "rdma_migrate_id");
	thread_ = std::thread(&Connection::run, this);
}

Connection::~Connection()
{
	thread_.join();
}

void Connection::stop()
{
	eventfd_write(stop_.get(), 1);
}

void Connection::run()
{
	bool accepted = false;

	try {
		set_up();
		accept();
		accepted = true;
		serve();
	} catch (const std::exception &error) {
		log_limited(proposal_.peer.text() +
			    ": closing: " + error.what());
	}
	if (accepted)
		rdma_disconnect(id_.get());
	else
		reject(id_.get(), proposal_, Greeting::failed);
	relay_.reset();
	queues_.reset();
	backend_ = Fd();
	id_.reset();
	finished_ = true;
}

void Connection::set_up()
{
	queues_.emplace(id_.get(),
			proposal_.extended ? inline_size :
					     options_.legacy_msize,
			proposal_.peer.text());
	relay_.emplace(*queues_, options_.policy, proposal_.extended);
	backend_ = broker_.open_backend();
}

void Connection::accept()
{
	const Greeting answer = { Greeting::answer, Greeting::current,
				  Greeting::none, Relay::credits };
	rdma_conn_param param{};

	if (proposal_.extended) {
		param.private_data = &answer;
		param.private_data_len = sizeof(answer);
	}
	param.initiator_depth = std::min<int>(proposal_.reads_it_answers,
					      queues_->most_reads());
	param.responder_resources = std::min<int>(proposal_.reads_it_issues, 1);
	param.rnr_retry_count = 7;
	check(rdma_accept(id_.get(), &param), "cannot accept");
}

void Connection::serve()
{
	enum { cm, completions, backend, stop };
	std::optional<Clock::time_point> leave_at;
	bool heard = false;

	while (!leave_at || (!relay_->idle() && Clock::now() < *leave_at)) {
		const short output = relay_->stream().has_output() ? POLLOUT :
								     0;
		pollfd fds[] = {
			{ channel_->fd, POLLIN, 0 },
			{ queues_->fd(), POLLIN, 0 },
			{ backend_.get(), static_cast<short>(POLLIN | output),
			  0 },
			{ leave_at ? -1 : stop_.get(), POLLIN, 0 },
		};
		const int ready = poll(fds, std::size(fds),
				       leave_at ? farewell_ms : idle_ms);

		if (!ready && !heard)
			throw Violation(
				"the client connected and sent nothing");
		if (!ready)
			queues_->probe();
		heard |= fds[completions].revents != 0;
		if ((fds[cm].revents && !on_cm_event()) ||
		    (fds[completions].revents && !queues_->poll(*relay_)))
			return;
		if (fds[backend].revents & ~POLLOUT)
			read_backend();
		write_backend();
		if (fds[stop].revents) {
			lose_backend({});
			leave_at = Clock::now() +
				   std::chrono::milliseconds(farewell_ms);
		}
	}
}

/* False if the connection has ended. */
bool Connection::on_cm_event()
{
	rdma_cm_event *event;

	check(rdma_get_cm_event(channel_.get(), &event), "rdma_get_cm_event");

	const rdma_cm_event_type type = event->event;

	rdma_ack_cm_event(event);
	if (type == RDMA_CM_EVENT_ESTABLISHED ||
	    type == RDMA_CM_EVENT_ADDR_CHANGE)
		return true;
	if (type != RDMA_CM_EVENT_DISCONNECTED)
		throw std::runtime_error(rdma_event_str(type));
	return false;
}

void Connection::lose_backend(const std::string &why)
{
	if (!why.empty())
		queues_->note("failing every request until it unmounts: " +
			      why);
	backend_ = Fd();
	relay_->lose_backend();
}

void Connection::read_backend()
{
	const Bytes room = relay_->stream().input_room();
	const ssize_t length =
		recv(backend_.get(), room.data(), room.size(), MSG_DONTWAIT);

	if (length < 0 && is_passing(errno))
		return;
	if (length <= 0)
		return lose_backend("the back end has gone");
	try {
		relay_->on_input(length);
	} catch (const Violation &violation) {
		lose_backend(std::string("from the back end, ") +
			     violation.what());
	}
}

void Connection::write_backend()
{
	Stream &stream = relay_->stream();
	iovec vectors[2 * Relay::calls];

	while (stream.has_output()) {
		msghdr message{};

		message.msg_iov = vectors;
		message.msg_iovlen = stream.output(vectors).size();

		const ssize_t length = sendmsg(backend_.get(), &message,
					       MSG_DONTWAIT | MSG_NOSIGNAL);

		if (length < 0 && is_passing(errno))
			return;
		if (length < 0)
			return lose_backend("the back end has gone");
		stream.wrote(length);
	}
}

} // namespace p9rdmad
