// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "listener.hpp"

#include <thread>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

ConnectRequest read_request(const rdma_cm_event &event)
{
	const rdma_conn_param &param = event.param.conn;
	ConstBytes data(static_cast<const u8 *>(param.private_data),
			param.private_data ? param.private_data_len : 0);
	ConstBytes start = data;
	const PrivateData terms = decode<PrivateData>(start).value();
	const bool extended = terms.magic.get() == PrivateData::offer &&
			      terms.version >= PrivateData::placing &&
			      param.initiator_depth;
	const ResumeOffer offer = decode<ResumeOffer>(data).value();
	const bool resumes = extended &&
			     offer.terms.version >= PrivateData::resuming;

	/* The connection manager gives the depths from our side. */
	return { Address(rdma_get_peer_addr(event.id)), extended,
		 param.initiator_depth, param.responder_resources,
		 resumes ? std::optional(offer) : std::nullopt };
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

/*
 * siw's library takes a queue at the offset 0x90000 for a failure, and the next
 * would get the same. So the first queue is one that spans it, and is never freed.
 */
void span_bad_offset(ibv_context *device)
{
	constexpr u32 siw_vendor = 0x626d74;
	constexpr int entries = 32768;
	ibv_device_attr limits;

	if (!ibv_query_device(device, &limits) &&
	    limits.vendor_id == siw_vendor)
		ibv_create_cq(device, entries, nullptr, nullptr, 0);
}

} // namespace

bool has_device()
{
	int count = 0;

	if (ibv_device **list = ibv_get_device_list(&count))
		ibv_free_device_list(list);
	return count;
}

Listener::Listener(Serving &serving, u32 max_mounts)
	: serving_(serving),
	  channel_(check(
		  rdma_create_event_channel(),
		  "cannot open /dev/infiniband/rdma_cm; is rdma_ucm loaded?")),
	  slots_(max_mounts), threads_([this](u32 key, bool readable) {
		  if (const std::shared_ptr connection = slots_[key].load())
			  connection->run(readable);
	  })
{
	/* An event goes with its ID, perhaps after it has been polled for. */
	set_nonblocking(channel_->fd);
	for (u32 key = max_mounts; key--;)
		spare_keys_.push_back(key);
}

void Listener::listen(const std::vector<Address> &addresses, u16 port)
{
	for (const Address &address : addresses)
		listen(address);
	if (!addresses.empty())
		return;
	listen(*Address::parse("0.0.0.0", port));
	if (Fd(socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0)))
		listen(*Address::parse("::", port));
}

CmId Listener::open(Address address)
{
	const std::string what = "cannot listen on " + address.text();
	rdma_cm_id *id;
	int on = 1;

	check(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), what);

	CmId owned(id);

	check(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &on,
			      sizeof(on)),
	      what);
	if (rdma_bind_addr(id, address.get()) ||
	    rdma_listen(id, static_cast<int>(slots_.size())))
		throw std::runtime_error(what + ": " + explain(errno, address));
	if (id->verbs)
		note_device(id->verbs);
	return owned;
}

void Listener::listen(const Address &address)
{
	ports_.push_back({ address, open(address) });
}

/* An ID stays on the device that had its address when it was bound. */
void Listener::on_port_event(const rdma_cm_id *id, rdma_cm_event_type type)
{
	for (Port &port : ports_) {
		if (port.id.get() != id)
			continue;
		log(port.address.text() + ": " +
		    (type == RDMA_CM_EVENT_ADDR_CHANGE ?
			     "the address has moved" :
			     "its RDMA device has gone") +
		    "; listening again as soon as a device has it");
		port.id.reset();
	}
}

void Listener::listen_again()
{
	for (Port &port : ports_) {
		if (port.id)
			continue;
		try {
			port.id = open(port.address);
		} catch (const std::exception &) {
			continue; /* the log has said that we wait */
		}
		log("listening on " + port.address.text() + " again");
	}
}

void Listener::note_device(ibv_context *device)
{
	if (devices_.emplace(device->device->dev_path, device).second)
		span_bad_offset(device);
}

void Listener::reap()
{
	std::erase_if(connections_, [this](const auto &entry) {
		if (!entry.second->is_finished())
			return false;

		const std::lock_guard lock(counts_mutex_);

		counts_of_the_gone_ += entry.second->counts();
		slots_[entry.first].store(nullptr);
		spare_keys_.push_back(entry.first);
		return true;
	});
}

std::string Listener::describe()
{
	const std::lock_guard lock(counts_mutex_);
	std::string connections;
	Counts total;

	total += counts_of_the_gone_;
	for (const auto &slot : slots_) {
		if (const std::shared_ptr connection = slot.load()) {
			total += connection->counts();
			connections += connection->describe();
		}
	}
	return total.text() + connections + "end\n";
}

bool Listener::can_hand_over() const
{
	return std::ranges::all_of(connections_, [](const auto &entry) {
		return entry.second->is_closed() || entry.second->resumes();
	});
}

/* A device that comes back can have the address of its old context. */
void Listener::review_devices()
{
	std::erase_if(devices_, [this](const auto &device) {
		if (!access(device.first.c_str(), F_OK))
			return false;
		lost_device_ = true;
		for (const auto &[key, connection] : connections_) {
			if (connection->device_path() == device.first)
				connection->order(Connection::end);
		}
		return true;
	});
}

/*
 * librdmacm never closes a device, and the removal of a soft one waits until
 * we do. So this process ends, once that would end no mount on another device.
 */
bool Listener::review()
{
	review_devices();
	listen_again();
	if (Clock::now() >= tick_at_) {
		tick_at_ = Clock::now() + Connection::tick_interval;
		reap();
		for (const auto &[key, connection] : connections_)
			connection->tick();
		threads_.trim();
	}
	return !lost_device_ || !can_hand_over();
}

void Listener::stop()
{
	using namespace std::chrono_literals;

	const auto resumes = [](const auto &entry) {
		return entry.second->resumes();
	};
	const auto wait_while = [this](Clock::duration limit, auto is_left) {
		const Clock::time_point deadline = Clock::now() + limit;

		for (reap(); std::ranges::any_of(connections_, is_left) &&
			     Clock::now() < deadline;
		     reap())
			std::this_thread::sleep_for(10ms);
	};

	ports_.clear();
	for (const auto order : { Connection::stop, Connection::abort }) {
		for (const auto &[key, connection] : connections_)
			connection->order(order);
		wait_while(1s, std::not_fn(resumes));
	}
	wait_while(5s, resumes);
}

void Listener::on_event()
{
	rdma_cm_event *event;

	if (rdma_get_cm_event(channel_.get(), &event))
		return;
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST) {
		const rdma_cm_id *id = event->id;
		const rdma_cm_event_type type = event->event;

		lost_device_ |= type == RDMA_CM_EVENT_DEVICE_REMOVAL;
		if (id->context)
			static_cast<Connection *>(id->context)
				->on_cm_event(type);
		rdma_ack_cm_event(event);
		on_port_event(id, type);
		return;
	}

	CmId id(event->id);
	const ConnectRequest request = read_request(*event);

	rdma_ack_cm_event(event);
	note_device(id->verbs);
	try {
		on_request(std::move(id), request);
	} catch (const std::exception &error) {
		log_limited(request.peer.text() + ": refused: " + error.what());
	}
}

void Listener::on_request(CmId id, const ConnectRequest &request)
{
	const Address &peer = request.peer;
	const auto refuse = [&](PrivateData::Refusal reason, const char *why) {
		log_limited(peer.text() + ": refused: " + why);
		reject(id.get(), request, reason);
	};

	const Exports::Admission admission =
		serving_.context.exports.admit(peer);

	if (admission == Exports::Admission::wrong_address)
		return refuse(PrivateData::address,
			      "nothing is exported to it");
	if (admission == Exports::Admission::wrong_port)
		return refuse(
			PrivateData::port,
			"its port is not privileged; mount with privport, or export with insecure");
	if (spare_keys_.empty())
		reap();
	if (spare_keys_.empty())
		return refuse(PrivateData::full, "--max-mounts is reached");

	const u32 key = spare_keys_.back();
	SessionTable::Grant grant;

	if (request.offer && serving_.sessions) {
		grant = serving_.sessions->grant(peer, *request.offer, key);
		/* Nothing from the old connection may follow anything from the new. */
		if (grant.old_connection) {
			if (const auto old =
				    connections_.find(*grant.old_connection);
			    old != connections_.end())
				old->second->order(Connection::end);
			return reject(id.get(), request, PrivateData::busy);
		}
		if (!grant.session)
			return refuse(
				PrivateData::full,
				"--max-mounts is reached, with those that may come back");
	}

	const auto connection = std::make_shared<Connection>(
		std::move(id), request, serving_, threads_, key,
		std::move(grant.session));

	connections_[key] = connection.get();
	slots_[key].store(connection);
	spare_keys_.pop_back();
	connection->order(Connection::set_up);
}

} // namespace p9rdmad
