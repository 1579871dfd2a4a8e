// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Connecting, and the connection manager's events. */
#include "lock.hpp"
#include "reclaim.hpp"

namespace p9rdma
{
namespace
{

/* What the server is asked for, at the start of @offer. */
ConstBytes private_data_for(const ConnParams &params, ResumeOffer &offer)
{
	const u8 *bytes = reinterpret_cast<const u8 *>(&offer);

	if (!params.regions.max_pages)
		return {};
	if (params.offers_resuming)
		return { bytes, sizeof(offer) };
	offer.terms.version = PrivateData::placing;
	return { bytes, sizeof(offer.terms) };
}

Error connect(Session &session)
{
	Connection &connection = *session.connection;
	Connector connector(connection.endpoint, session.req_lock,
			    session.options.timeout_ms);
	ResumeOffer offer = session.recovery.state.offer();

	if (session.options.offers_folding)
		offer.terms.version = PrivateData::folding;
	CHECK(connector.resolve(session.source_port));
	CHECK(connection.create_queues(session.options));
	return connector.connect(private_data_for(connection.params(), offer));
}

Error establish(Session &session, const rdmaxx_cm_event &event)
{
	Connection &connection = *session.connection;
	RecoveryState &recovery = session.recovery;

	CHECK(connection.establish(session.options, event));
	connection.endpoint.step(Event::established);
	if (recovery.state.can_resume() && !connection.params().resumes)
		return Error::bad_terms;
	if (recovery.state.note_server(connection.params().server)) {
		if (const u32 files = recovery.note_loss())
			p9rdma_log_loss(session.mount, Error::data_lost, files);
	}
	if (recovery.state.must_reclaim() && !recovery.is_complete())
		end_mount(session, Error::no_memory);
	if (session.phase != MountPhase::mounting)
		return Error::none;
	session.phase = MountPhase::open;
	session.is_extended = connection.params().extended;
	session.resumes = connection.params().resumes;
	p9rdma_count(session.mount, p9rdma_stat_mounts, 1);
	p9rdma_count(session.mount, p9rdma_stat_mounts_extended,
		     session.is_extended);
	return Error::none;
}

/* The requests that still copy from the old one free it. */
bool replace_connection(Session &session)
{
	Box<Connection> connection = make_box<Connection>(session.mount,
							  session.cm,
							  &session.run_queue)
					     .value();
	const Lock lock(session);

	if (session.phase != MountPhase::reconnecting)
		return false;
	if (!connection) {
		p9rdma_schedule_reconnect(session.mount,
					  session.outage.next_delay_ms());
		return false;
	}
	swap(connection, session.connection);
	if (connection->owners)
		(void)connection.leak();
	session.is_connecting = true;
	return true;
}

Error connect_first(Session &session, const char *address)
{
	CHECK(check_options(session.options));
	if (!rdmaxx_cm_set_address(session.cm, address, session.options.port))
		return Error::bad_address;
	return connect(session);
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

int p9rdma_connect(p9_trans_rdma *session, const char *address)
{
	const Connection &connection = *session->connection;
	const Error error = connect_first(*session, address);
	const Lock lock(*session);

	fail_on(*session, error);
	session->is_connecting = false;
	return connection.is_up() ?
		       static_cast<int>(connection.params().msize) :
		       to_errno(connection.endpoint.cause());
}

void p9rdma_reconnect(p9_trans_rdma *session, p9rdma_caller *caller)
{
	if (!replace_connection(*session))
		return;

	Error error = connect(*session);

	{
		const Lock lock(*session);

		fail_on(*session, error);
		session->is_connecting = false;
		if (!session->connection->is_up())
			return p9rdma_schedule_teardown(session->mount);
	}
	error = reclaim(*session, caller);

	const Lock lock(*session);

	fail_on(*session, error);
}

void p9rdma_on_cm_event(p9_trans_rdma *session, const rdmaxx_cm_event *event)
{
	const Lock lock(*session);

	if (event->kind == RDMAXX_CM_REJECTED)
		return fail_on(*session, reason_for_rejection(*event));
	if (event->kind == RDMAXX_CM_DISCONNECTED)
		poll(*session); /* its last replies still count */
	fail_on(*session, session->connection->endpoint.on_event(*event, [&] {
		return establish(*session, *event);
	}));
}
