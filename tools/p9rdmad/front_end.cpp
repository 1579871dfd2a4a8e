// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "front_end.hpp"

#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include "connection.hpp"
#include "log.hpp"

namespace p9rdmad
{
namespace
{

constexpr int tick_ms = 1000;

bool has_device()
{
	int count = 0;

	if (ibv_device **list = ibv_get_device_list(&count))
		ibv_free_device_list(list);
	return count;
}

Proposal read_proposal(const rdma_cm_event &event)
{
	const rdma_conn_param &param = event.param.conn;
	ConstBytes data(static_cast<const u8 *>(param.private_data),
			param.private_data ? param.private_data_len : 0);
	const Greeting greeting = decode<Greeting>(data).value();

	/* The connection manager gives the depths from our side. */
	return { Address(rdma_get_peer_addr(event.id)),
		 greeting.magic.get() == Greeting::offer &&
			 greeting.version >= Greeting::current &&
			 param.initiator_depth,
		 param.initiator_depth, param.responder_resources };
}

/* A clash with a wildcard listener is reported like a foreign address. */
std::string explain(int error, Address address)
{
	const Fd probe(socket(address.family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));

	if (error != EADDRNOTAVAIL && error != EADDRINUSE)
		return error == ENODEV ? "no RDMA device has that address" :
					 std::generic_category().message(error);
	if (probe && bind(probe.get(), address.get(), sizeof(sockaddr_in6)) &&
	    errno == EADDRNOTAVAIL)
		return "this machine does not have that address";
	return "the port is in use";
}

class Listener {
public:
	Listener(const Options &options, Broker &broker);
	~Listener();
	void run(const Fd &signals);

private:
	void listen(Address address);
	void on_event();
	void on_request(CmId id, const Proposal &proposal);
	void review_devices();

	const Options &options_;
	Broker &broker_;
	CmChannel channel_;
	std::vector<CmId> ids_;
	std::list<Connection> connections_;
	std::map<const ibv_context *, std::string> devices_;
	bool lost_device_ = false;
};

Listener::Listener(const Options &options, Broker &broker)
	: options_(options), broker_(broker),
	  channel_(check(
		  rdma_create_event_channel(),
		  "cannot open /dev/infiniband/rdma_cm; is rdma_ucm loaded?"))
{
	for (const Address &address : options.listen)
		listen(address);
	if (!options.listen.empty())
		return;
	listen(*Address::parse("0.0.0.0", options.port));
	if (Fd(socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0)))
		listen(*Address::parse("::", options.port));
}

Listener::~Listener()
{
	ids_.clear();
	for (Connection &connection : connections_)
		connection.stop();
}

void Listener::listen(Address address)
{
	const std::string what = "cannot listen on " + address.text();
	rdma_cm_id *id;
	int on = 1;

	check(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), what);
	ids_.emplace_back(id);
	check(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &on,
			      sizeof(on)),
	      what);
	if (rdma_bind_addr(id, address.get()) ||
	    rdma_listen(id, static_cast<int>(options_.max_mounts)))
		throw std::runtime_error(what + ": " + explain(errno, address));
	if (id->verbs)
		devices_[id->verbs] = id->verbs->device->dev_path;
}

void Listener::run(const Fd &signals)
{
	while (!lost_device_ || !connections_.empty()) {
		pollfd fds[] = { { signals.get(), POLLIN, 0 },
				 { channel_->fd, POLLIN, 0 } };

		poll(fds, std::size(fds), tick_ms);
		if (fds[0].revents)
			return;
		connections_.remove_if(std::mem_fn(&Connection::finished));
		if (fds[1].revents)
			on_event();
		review_devices();
	}
	log("an RDMA device has gone; starting over");
}

/*
 * librdmacm never closes a device, and the removal of a soft one waits until
 * we do. So this process ends, once no mount on another device needs it.
 */
void Listener::review_devices()
{
	for (const auto &[device, path] : devices_) {
		if (!access(path.c_str(), F_OK))
			continue;
		lost_device_ = true;
		for (Connection &connection : connections_) {
			if (connection.device() == device)
				connection.stop();
		}
	}
}

void Listener::on_event()
{
	rdma_cm_event *event;

	if (rdma_get_cm_event(channel_.get(), &event))
		return;
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST) {
		lost_device_ |= event->event == RDMA_CM_EVENT_DEVICE_REMOVAL;
		rdma_ack_cm_event(event);
		return;
	}

	CmId id(event->id);
	const Proposal proposal = read_proposal(*event);

	rdma_ack_cm_event(event);
	devices_[id->verbs] = id->verbs->device->dev_path;
	try {
		on_request(std::move(id), proposal);
	} catch (const std::exception &error) {
		log_limited(proposal.peer.text() +
			    ": refused: " + error.what());
	}
}

void Listener::on_request(CmId id, const Proposal &proposal)
{
	const Address &peer = proposal.peer;
	const auto refuse = [&](Greeting::Refusal reason, const char *why) {
		log_limited(peer.text() + ": refused: " + why);
		reject(id.get(), proposal, reason);
	};

	if (std::ranges::none_of(options_.allowed, [&](const Network &network) {
		    return network.contains(peer);
	    }))
		return refuse(Greeting::address, "no --allow covers it");
	if (options_.privport && peer.port() >= IPPORT_RESERVED)
		return refuse(Greeting::port, "its port is not privileged");
	if (connections_.size() >= options_.max_mounts)
		return refuse(Greeting::full, "--max-mounts is reached");
	connections_.emplace_back(std::move(id), proposal, options_, broker_);
}

} // namespace

void run_front_end(const Options &options, Broker &broker, bool waits)
{
	const pid_t supervisor = getppid();
	const Fd signals = catch_signals({ SIGTERM });

	drop_privileges(options);
	check(prctl(PR_SET_PDEATHSIG, SIGTERM), "prctl");
	if (getppid() != supervisor)
		return;
	while (!has_device()) {
		pollfd fd = { signals.get(), POLLIN, 0 };

		if (!waits)
			throw std::runtime_error(
				"no RDMA device was found. See \"rdma link\"; a device also needs ib_uverbs and ibverbs-providers");
		if (poll(&fd, 1, tick_ms) > 0)
			return;
	}

	Listener listener(options, broker);

	broker.report_listening();
	listener.run(signals);
}

} // namespace p9rdmad
