// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "connection.hpp"

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

constexpr u32 ticks_to_trim = 2;
/* So that clients whose machines have gone do not keep their files and locks. */
constexpr u32 ticks_to_probe = 6;

u64 connections_made; /* by the listener's thread */

} // namespace

void reject(rdma_cm_id *id, const ConnectRequest &request,
	    PrivateData::Refusal reason)
{
	const PrivateData answer = { PrivateData::answer, PrivateData::placing,
				     reason, 0 };

	if (request.extended)
		rdma_reject(id, &answer, sizeof(answer));
	else
		rdma_reject(id, nullptr, 0);
}

Connection::Connection(CmId id, const ConnectRequest &request, Serving &serving,
		       Threads &threads, u32 key,
		       std::shared_ptr<Session> session)
	: id_(std::move(id)), number_(++connections_made),
	  device_name_(id_->verbs->device->name),
	  device_path_(id_->verbs->device->dev_path), request_(request),
	  serving_(serving), threads_(threads), key_(key), resumes_(session),
	  delegation_counts_(session ? session->delegation_counts() : nullptr),
	  jobs_(serving.jobs), session_(std::move(session))
{
	id_->context = this;
}

std::string Connection::describe() const
{
	if (finished_)
		return {};
	return "object " + std::to_string(number_) + "\nfact peer " +
	       request_.peer.text() + "\nfact device " + device_name_ +
	       "\nfact resumes " + (resumes_ ? "1\n" : "0\n") +
	       stats_.depth_text() + counts().text() +
	       (delegation_counts_ ? delegation_counts_->text() :
				     DelegationCounts().text());
}

void Connection::order(Order order)
{
	if (!orders_.fetch_or(order))
		threads_.post(key_);
}

void Connection::on_cm_event(rdma_cm_event_type type)
{
	if (type == RDMA_CM_EVENT_ESTABLISHED ||
	    type == RDMA_CM_EVENT_ADDR_CHANGE)
		return;
	if (type != RDMA_CM_EVENT_DISCONNECTED &&
	    type != RDMA_CM_EVENT_TIMEWAIT_EXIT)
		cm_failure_ = rdma_event_str(type);
	order(end);
}

void Connection::tick()
{
	const u32 ticks = ++quiet_ticks_;

	order(ticks == ticks_to_trim || ticks % ticks_to_probe == 0 ? rest :
								      watch);
}

void Connection::accept()
{
	const Threads::Busy busy(threads_);
	const u8 version = resumes_ ? std::min(request_.offer->terms.version,
					       PrivateData::folding) :
				      PrivateData::placing;
	ResumeAnswer answer = { { PrivateData::answer, version,
				  PrivateData::none, Fabric::credits },
				{} };
	rdma_conn_param param{};

	queues_.emplace(id_.get(),
			request_.extended ? inline_size : serving_.legacy_msize,
			serving_.bounce_bytes, request_.peer.text());
	dispatcher_.emplace(*queues_, stats_, request_.extended);
	if (resumes_) {
		dispatcher_->allow_resuming(request_.offer->msize.get(),
					    version == PrivateData::folding);
		session_->set_waker([this] { order(wake); });
		answer.state = serving_.sessions->state_of(*session_);
		heard_ = request_.offer->msize
				 .get(); /* it may have nothing to say */
	} else {
		session_ = std::make_shared<Session>(serving_.context,
						     request_.peer);
	}
	threads_.watch(queues_->fd(), key_);
	if (request_.extended) {
		param.private_data = &answer;
		param.private_data_len = resumes_ ? sizeof(answer) :
						    sizeof(answer.terms);
	}
	param.initiator_depth =
		std::min<int>(request_.reads_it_answers, queues_->most_reads());
	param.responder_resources =
		queues_->reads_to_answer(request_.reads_it_issues);
	param.rnr_retry_count = 7;
	check(rdma_accept(id_.get(), &param), "cannot accept");
	accepted_ = true;
}

/* Here and below, false means that the connection has ended. */
bool Connection::obey(u8 orders)
{
	if (const char *failure = cm_failure_)
		throw std::runtime_error(failure);
	/* One that resumes sends its requests again, to the next server. */
	if (orders & end || (orders & stop && resumes_))
		return false;
	if (orders & set_up)
		accept();
	if (!accepted_)
		return true;
	if (orders & wake)
		dispatcher_->wake();
	if (orders & (stop | abort)) {
		stopping_ = true;
		dispatcher_->stop();
	}
	if (orders & abort)
		dispatcher_->abort();
	if (orders & (watch | rest) && !watch_interrupts())
		return false;
	if (!(orders & rest))
		return true;
	dispatcher_->trim();
	if (quiet_ticks_ < ticks_to_probe)
		return true;
	if (!heard_)
		throw Violation("the client connected and sent nothing");
	queues_->probe();
	return true;
}

/* A mount that cannot resume is better off at this pace than closed. */
bool Connection::watch_interrupts()
{
	using namespace std::chrono;

	if (!queues_->poll(*dispatcher_))
		return false;

	const rdmaxx_interrupt found = queues_->check_interrupts(
		duration_cast<milliseconds>(
			steady_clock::now().time_since_epoch())
			.count());

	if (found == RDMAXX_INTERRUPTS_STOPPED && resumes_)
		throw std::runtime_error(
			"the device's interrupts have stopped");
	return found < RDMAXX_INTERRUPT_LOST || queues_->poll(*dispatcher_);
}

bool Connection::settle()
{
	if (dispatcher_->take_interruption())
		session_->files().interrupt();
	return queues_->watch_send_queue(*dispatcher_) &&
	       !dispatcher_->has_said_goodbye() &&
	       !(stopping_ && dispatcher_->is_idle());
}

void Connection::close()
{
	const Threads::Busy busy(threads_);

	if (accepted_ && resumes_ &&
	    (dispatcher_->has_said_goodbye() || queues_->has_goodbye()))
		mount_has_ended_ = has_said_goodbye_ = true;
	if (accepted_)
		rdma_disconnect(id_.get());
	else
		reject(id_.get(), request_, PrivateData::failed);
	if (queues_)
		queues_->leave_device();
	id_.reset();
	if (resumes_)
		session_->set_waker(nullptr);
	if (session_)
		session_->files().abandon();
	closed_ = true;
}

template <typename Step> void Connection::advance(Step step)
{
	if (closed_)
		return;
	try {
		if (step() && (!accepted_ || settle()))
			return;
	} catch (const std::exception &error) {
		mount_has_ended_ = dynamic_cast<const Violation *>(&error) !=
				   nullptr;
		log_limited(request_.peer.text() +
			    ": closing: " + error.what());
	}
	close();
}

/* One that is refused a thread is taken when another of this mount's is done. */
Job *Connection::take_job()
{
	if (closed_ || !accepted_ || !dispatcher_->has_job() || !jobs_.take(1))
		return nullptr;

	Job &job = dispatcher_->take_job();

	running_++;
	if (dispatcher_->has_job() && !std::exchange(called_help_, true))
		threads_.post(key_);
	return &job;
}

int Connection::serve(Job &job)
{
	const Threads::Busy busy(threads_);

	try {
		return session_->serve(job);
	} catch (const std::bad_alloc &) {
		return ENOMEM;
	} catch (const std::exception &error) {
		log_limited(request_.peer.text() + ": " + error.what());
		return EIO;
	}
}

void Connection::run(bool readable)
{
	std::unique_lock lock(mutex_);

	called_help_ &= readable;
	advance([&] {
		if (!readable)
			return obey(orders_.exchange(0));
		/* The event may be that of the last connection with this key. */
		if (!accepted_)
			return true;
		heard_ = true;
		quiet_ticks_.store(0, std::memory_order_relaxed);
		return queues_->poll(*dispatcher_);
	});
	while (Job *job = take_job()) {
		lock.unlock();

		const int error = serve(*job);

		lock.lock();
		running_--;
		jobs_.give_back(1);
		advance([&] {
			return dispatcher_->on_done(*job, error), true;
		});
	}
	if (!closed_ || running_ || std::exchange(finishing_, true))
		return;
	lock.unlock();

	const Threads::Busy busy(threads_);

	dispatcher_.reset();
	queues_.reset();
	if (has_said_goodbye_)
		session_->end_lease();
	if (resumes_)
		serving_.sessions->release(std::move(session_),
					   mount_has_ended_);
	session_.reset();
	finished_ = true;
}

} // namespace p9rdmad
