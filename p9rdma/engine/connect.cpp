// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Connecting, and the connection manager's events. */
#include "call.hpp"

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

Error connect(Transport &trans)
{
	Connection &connection = *trans.connection;
	Connector connector(connection.endpoint, trans.req_lock,
			    trans.options.timeout_ms);
	ResumeOffer offer = trans.records.session.offer();

	CHECK(connector.resolve(trans.source_port));
	CHECK(connection.create_queues(trans.options));
	return connector.connect(private_data_for(connection.params(), offer));
}

Error establish(Transport &trans, const rdmaxx_cm_event &event)
{
	Connection &connection = *trans.connection;
	Records &records = trans.records;

	CHECK(connection.establish(trans.options, event));
	connection.endpoint.step(Event::established);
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
	Box<Connection> connection =
		make_box<Connection>(trans.mount, trans.cm).value();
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
	trans.is_connecting = true;
	return true;
}

Error connect_first(Transport &trans, const char *address)
{
	CHECK(check_options(trans.options));
	if (!rdmaxx_cm_set_address(trans.cm, address, trans.options.port))
		return Error::bad_address;
	return connect(trans);
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

int p9rdma_connect(p9_trans_rdma *trans, const char *address)
{
	const Connection &connection = *trans->connection;
	const Error error = connect_first(*trans, address);
	const Lock lock(*trans);

	fail_on(*trans, error);
	trans->is_connecting = false;
	return connection.is_up() ?
		       static_cast<int>(connection.params().msize) :
		       to_errno(connection.endpoint.cause());
}

void p9rdma_reconnect(p9_trans_rdma *trans, p9rdma_call *call)
{
	if (!replace_connection(*trans))
		return;

	Error error = connect(*trans);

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

void p9rdma_on_cm_event(p9_trans_rdma *trans, const rdmaxx_cm_event *event)
{
	const Lock lock(*trans);

	if (event->kind == RDMAXX_CM_REJECTED)
		return fail_on(*trans, reason_for_rejection(*event));
	if (event->kind == RDMAXX_CM_DISCONNECTED)
		poll(*trans); /* its last replies still count */
	fail_on(*trans, trans->connection->endpoint.on_event(*event, [&] {
		return establish(*trans, *event);
	}));
}
