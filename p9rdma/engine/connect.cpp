// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Connecting, and the connection manager's events. */
#include "transport.hpp"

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
		: trans_(trans),
		  deadline_ms_(p9rdma_now_ms() + trans.options.timeout_ms)
	{
	}

	Error run()
	{
		CHECK(open_id());
		CHECK(resolve_address());
		CHECK(await(State::addr_resolved,
			    p9rdma_resolve_route(trans_.cm_id.get(),
						 left_ms())));
		CHECK(make_queues());

		const PrivateData offer = { PrivateData::offer,
					    PrivateData::current,
					    PrivateData::none, 0 };
		const u8 length = trans_.params.region_pages ? sizeof(offer) :
							       0;

		return await(State::route_resolved,
			     rdmaxx_qp_connect(trans_.qp.get(), &offer,
					       length));
	}

private:
	Error open_id()
	{
		const p9rdma_options &options = trans_.options;

		CHECK(check_options(options));
		if (!p9rdma_parse_address(trans_.mount, trans_.addr,
					  options.port))
			return Error::bad_address;
		trans_.cm_id.reset(p9rdma_create_id(trans_.mount));
		if (!trans_.cm_id)
			return Error::no_memory;

		const Error error = cause_of(
			p9rdma_bind_privileged(trans_.cm_id.get(), trans_.addr),
			State::init);
		const bool none_to_be_had = error == Error::privport_denied ||
					    error == Error::privport_taken;

		/* Any port may do for this server. */
		return none_to_be_had && !options.privport ? Error::none :
							     error;
	}

	/* The kernel can miss a quick ARP reply until its timeout, so ask often. */
	Error resolve_address()
	{
		constexpr u32 attempt_ms = 250;

		do {
			CHECK(await(State::init,
				    p9rdma_resolve_addr(
					    trans_.cm_id.get(), trans_.addr,
					    min(left_ms(), attempt_ms))));

			const Lock lock(trans_);

			if (trans_.state != State::init)
				return trans_.cause;
		} while (p9rdma_now_ms() < deadline_ms_);
		return Error::no_neighbour;
	}

	Error make_queues()
	{
		rdmaxx_device_limits limits;
		ConnParams &params = trans_.params;

		rdmaxx_query_device(trans_.cm_id.get(), &limits);
		params = TRY(propose_params(trans_.options, limits));
		trans_.qp.reset(
			rdmaxx_qp_create(trans_.cm_id.get(), &params.queues));
		if (!trans_.qp)
			return Error::queue_pair;
		CHECK(trans_.slots.init(params.window));
		/* Those posted, and one that each caller is reading. */
		CHECK(trans_.receives.init(params.queues.recv_depth +
					   params.window));
		CHECK(trans_.tags.init(params.queues.recv_depth));
		return trans_.sender.init(trans_.mount, trans_.qp.get(),
					  params.queues.send_depth);
	}

	/* Waits for the step that leaves @from, which began with @status. */
	Error await(State from, int status)
	{
		if (!status)
			status = p9rdma_await(trans_.cm_done, left_ms());
		CHECK(cause_of(status, from));

		const Lock lock(trans_);

		return trans_.cause;
	}

	u32 left_ms() const
	{
		const u64 now = p9rdma_now_ms();

		return now < deadline_ms_ ? deadline_ms_ - now : 1;
	}

	Transport &trans_;
	u64 deadline_ms_;
};

void set_watchdog(Transport &trans)
{
	const ConnParams &params = trans.params;
	Watchdog &watchdog = trans.watchdog;

	/* iWARP completes a Write as soon as TCP has it. */
	watchdog.probe_reads = params.iwarp &&
			       rdmaxx_qp_may_read(trans.qp.get());
	/* A plain 9P server may have no Receive, which holds a probe up. */
	watchdog.timed = params.iwarp ? watchdog.probe_reads : params.extended;
	if (params.iwarp && !watchdog.probe_reads)
		p9rdma_log(
			trans.mount,
			"the server grants no RDMA Reads, so only TCP will notice a silent link, and not within 60 s");
}

void count_mount(const Transport &trans)
{
	const ConnParams &params = trans.params;
	const p9rdma_conn_info info = { .inline_size = params.buffer_size,
					.credits = params.credits,
					.window = trans.credits.most_requests(),
					.extended = params.extended };

	p9rdma_note_connected(trans.mount, &info);
	p9rdma_count(trans.mount, p9rdma_stat_connected, 1);
	p9rdma_count(trans.mount, p9rdma_stat_mounts, 1);
	p9rdma_count(trans.mount, p9rdma_stat_mounts_extended, params.extended);
}

/* With one slot made now, a mount can always go on when memory is short. */
Error establish(Transport &trans, ConstBytes answer)
{
	const p9rdma_options &options = trans.options;
	ConnParams &params = trans.params;

	CHECK(settle_params(params, options, answer));
	trans.credits.open(params.window, params.credits);
	CHECK(reserve(trans));
	set_watchdog(trans);
	if (!params.extended && params.msize < options.msize)
		p9rdma_log(
			trans.mount,
			"lowering msize to %u, as the server does not say how large its buffers are; legacy_msize lifts this",
			params.msize);
	count_mount(trans);
	return Error::none;
}

void progress(Transport &trans, Event event, ConstBytes answer)
{
	if (next_state(trans.state, event) == trans.state)
		return;
	if (event == Event::established)
		fail_on(trans, establish(trans, answer));
	step(trans, event);
	p9rdma_complete(trans.cm_done);
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

p9_trans_rdma *p9rdma_create(const p9rdma_objects *objects,
			     const p9rdma_options *options)
{
	Box<Transport> trans = make_box<Transport>().value();

	if (!trans)
		return nullptr;
	trans->mount = objects->mount;
	trans->addr = objects->addr;
	trans->req_lock = objects->req_lock;
	trans->cm_done = objects->cm_done;
	trans->options = *options;
	return trans.leak();
}

int p9rdma_connect(p9_trans_rdma *trans)
{
	const Error error = Connector(*trans).run();
	const Lock lock(*trans);

	fail_on(*trans, error);
	return is_up(*trans) ? static_cast<int>(trans->params.msize) :
			       to_errno(trans->cause);
}

void p9rdma_on_cm_event(p9_trans_rdma *trans, const p9rdma_cm_event *event)
{
	const ConstBytes answer(event->private_data,
				event->private_data ? event->private_data_len :
						      0);
	const Lock lock(*trans);

	switch (event->kind) {
	case P9RDMA_ADDR_RESOLVED:
		return progress(*trans, Event::addr_resolved, answer);
	case P9RDMA_ROUTE_RESOLVED:
		return progress(*trans, Event::route_resolved, answer);
	case P9RDMA_ESTABLISHED:
		return progress(*trans, Event::established, answer);
	case P9RDMA_REJECTED:
		return fail_on(*trans, reason_for_rejection(answer));
	case P9RDMA_CM_ERROR:
		if (trans->state == State::init &&
		    event->status == -RDMAXX_ETIMEDOUT)
			return p9rdma_complete(
				trans->cm_done); /* to try again */
		fail_on(*trans, cause_of(event->status, trans->state));
		return fail_on(*trans, Error::unreachable);
	case P9RDMA_DISCONNECTED:
		poll(*trans); /* its last replies still count */
		return fail_on(*trans, Error::disconnected);
	case P9RDMA_DEVICE_REMOVED:
		return fail_on(*trans, Error::device_removed);
	}
}
