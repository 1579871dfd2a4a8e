// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Connecting, and the connection manager's events. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

/* For a step's errno. What a timeout means depends on the step. */
Error cause_of(int status, State state)
{
	switch (-status) {
	case 0:
		return Error::none;
	case RDMAXX_ETIMEDOUT:
		return state == State::init ? Error::no_neighbour :
					      Error::no_answer;
	case RDMAXX_ENETUNREACH:
		return Error::no_route;
	case RDMAXX_ENODEV:
		return Error::no_device;
	case RDMAXX_ECONNREFUSED:
		return Error::refused;
	case RDMAXX_EACCES:
		return Error::privport_denied;
	case RDMAXX_EADDRINUSE:
		return Error::privport_taken;
	case RDMAXX_ENOMEM:
		return Error::no_memory;
	case RDMAXX_EINTR:
		return Error::interrupted;
	default:
		return Error::unreachable;
	}
}

class Connector {
public:
	explicit Connector(Transport &trans)
		: trans_(trans), connection_(*trans.connection),
		  deadline_ms_(rdmaxx_now_ms() + trans.options.timeout_ms)
	{
	}

	Error run()
	{
		id_ = TRY(connection_.create_id());
		CHECK(bind());
		CHECK(resolve_address());
		CHECK(await(State::addr_resolved,
			    p9rdma_resolve_route(id_, left_ms())));
		CHECK(connection_.create_queues(trans_.options));
		return await(
			State::route_resolved,
			connection_.connect(trans_.records.session.offer()));
	}

private:
	/*
	 * siw binds the same port in TCP, where it may be in use or lingering from an
	 * earlier mount. So the first pass leaves those out.
	 */
	Error bind_privileged()
	{
		constexpr u32 first = 665, ports = 1024 - first;
		const u32 start = rdmaxx_random_below(ports);

		for (u32 i = 0; i < 2 * ports; i++) {
			const u16 port = first + (start + i) % ports;

			if (i < ports &&
			    p9rdma_tcp_has_port(trans_.mount, port))
				continue;

			const int status = p9rdma_bind(trans_.mount, port);

			if (status != -RDMAXX_EADDRINUSE)
				return cause_of(status, State::init);
		}
		return Error::privport_taken;
	}

	/*
	 * Without privport, any port may do for this server. It knows a mount by the
	 * kind of port too, so that never changes.
	 */
	Error bind()
	{
		if (trans_.phase != MountPhase::mounting)
			return trans_.has_privport ? bind_privileged() :
						     Error::none;

		const Error error = bind_privileged();
		const bool none_to_be_had = error == Error::privport_denied ||
					    error == Error::privport_taken;

		trans_.has_privport = error == Error::none;
		return none_to_be_had && !trans_.options.privport ?
			       Error::none :
			       error;
	}

	/* The kernel can miss a quick ARP reply until its timeout, so ask often. */
	Error resolve_address()
	{
		constexpr u32 attempt_ms = 250;

		do {
			CHECK(await(State::init,
				    p9rdma_resolve_addr(id_, trans_.addr,
							min(left_ms(),
							    attempt_ms))));

			const Lock lock(trans_);

			if (connection_.state() != State::init)
				return connection_.cause();
		} while (rdmaxx_now_ms() < deadline_ms_);
		return Error::no_neighbour;
	}

	/* Waits for the step that leaves @from, which began with @status. */
	Error await(State from, int status)
	{
		if (!status)
			status = p9rdma_await(trans_.cm_done, left_ms());
		CHECK(cause_of(status, from));

		const Lock lock(trans_);

		return connection_.cause();
	}

	u32 left_ms() const
	{
		const u64 now = rdmaxx_now_ms();

		return now < deadline_ms_ ? deadline_ms_ - now : 1;
	}

	Transport &trans_;
	Connection &connection_;
	rdmaxx_endpoint *id_ = nullptr;
	u64 deadline_ms_;
};

Error establish(Transport &trans, const p9rdma_cm_event &event)
{
	Connection &connection = *trans.connection;
	Records &records = trans.records;

	CHECK(connection.establish(trans.options, event));
	connection.step(Event::established);
	if (records.session.can_resume() && !connection.params().resumes)
		return Error::bad_terms;
	if (records.session.note_server(connection.params().server)) {
		if (const u32 files = records.note_loss())
			p9rdma_log_loss(trans.mount, Error::data_lost, files);
	}
	if (records.session.must_reclaim() && !records.is_complete())
		end_mount(trans, Error::no_memory);
	if (trans.phase != MountPhase::mounting)
		return Error::none;
	trans.phase = MountPhase::open;
	p9rdma_count(trans.mount, p9rdma_stat_mounts, 1);
	p9rdma_count(trans.mount, p9rdma_stat_mounts_extended,
		     connection.params().extended);
	return Error::none;
}

/* The callers that still copy from the old one free it. */
bool replace_connection(Transport &trans)
{
	Box<Connection> connection = make_box<Connection>(trans.mount).value();
	const Lock lock(trans);

	if (trans.phase != MountPhase::reconnecting)
		return false;
	if (!connection) {
		p9rdma_schedule_reconnect(trans.mount,
					  trans.outage.next_delay_ms());
		return false;
	}
	swap(connection, trans.connection);
	if (connection->callers)
		(void)connection.leak();
	p9rdma_forget_events(trans.mount);
	trans.is_connecting = true;
	return true;
}

Error connect_first(Transport &trans)
{
	CHECK(check_options(trans.options));
	if (!p9rdma_parse_address(trans.mount, trans.addr, trans.options.port))
		return Error::bad_address;
	return Connector(trans).run();
}

void progress(Transport &trans, Event event, const p9rdma_cm_event &from)
{
	Connection &connection = *trans.connection;

	if (next_state(connection.state(), event) == connection.state())
		return;
	if (event == Event::established)
		fail_on(trans, establish(trans, from));
	connection.step(event);
	p9rdma_complete(trans.cm_done);
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

int p9rdma_connect(p9_trans_rdma *trans)
{
	const Connection &connection = *trans->connection;
	const Error error = connect_first(*trans);
	const Lock lock(*trans);

	fail_on(*trans, error);
	trans->is_connecting = false;
	return connection.is_up() ?
		       static_cast<int>(connection.params().msize) :
		       to_errno(connection.cause());
}

void p9rdma_reconnect(p9_trans_rdma *trans, p9rdma_call *call)
{
	if (!replace_connection(*trans))
		return;

	Error error = Connector(*trans).run();

	{
		const Lock lock(*trans);

		fail_on(*trans, error);
		trans->is_connecting = false;
		if (!trans->connection->is_up())
			return p9rdma_schedule_teardown(trans->mount);
	}
	error = reclaim(*trans, *call);

	const Lock lock(*trans);

	fail_on(*trans, error);
}

void p9rdma_on_cm_event(p9_trans_rdma *trans, const p9rdma_cm_event *event)
{
	const Lock lock(*trans);

	switch (event->kind) {
	case P9RDMA_ADDR_RESOLVED:
		return progress(*trans, Event::addr_resolved, *event);
	case P9RDMA_ROUTE_RESOLVED:
		return progress(*trans, Event::route_resolved, *event);
	case P9RDMA_ESTABLISHED:
		return progress(*trans, Event::established, *event);
	case P9RDMA_REJECTED:
		return fail_on(*trans, reason_for_rejection(*event));
	case P9RDMA_CM_ERROR:
		if (trans->connection->state() == State::init &&
		    event->status == -RDMAXX_ETIMEDOUT)
			return p9rdma_complete(
				trans->cm_done); /* to try again */
		fail_on(*trans,
			cause_of(event->status, trans->connection->state()));
		return fail_on(*trans, Error::unreachable);
	case P9RDMA_DISCONNECTED:
		poll(*trans); /* its last replies still count */
		return fail_on(*trans, Error::disconnected);
	case P9RDMA_DEVICE_REMOVED:
		return fail_on(*trans, Error::device_removed);
	}
}
