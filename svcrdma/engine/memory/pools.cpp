// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "pools.hpp"

namespace svcrdma
{
namespace
{

template <typename T> u64 bytes_of(const BoxList<T> &list)
{
	u64 bytes = 0;

	for (const T *item = list.front(); item; item = item->next)
		bytes += item->meter.bytes();
	return bytes;
}

} // namespace

Error Supplies::init(svcrdma_xprt *xprt, rdmaxx_qp *qp, u32 send_size)
{
	xprt_ = xprt;
	qp_ = qp;
	send_size_ = send_size;
	return spares_.init();
}

Result<Box<Work>> Supplies::get_send()
{
	Box<Work> work = spares_.lock()->sends.get();

	if (!work) {
		work = TRY(make_box<Work>(xprt_));
		CHECK(work->buffer.init(qp_, send_size_, DmaBuffer::for_sends));
		work->meter.set(sizeof(Work) + send_size_);
	}
	work->send = {};
	work->send.dma = work->buffer.dma();
	return work;
}

Result<Box<Work>> Supplies::get_rdma()
{
	Box<Work> work = spares_.lock()->rdmas.get();

	if (!work) {
		work = TRY(make_box<Work>(xprt_));
		work->rw.reset(rdmaxx_rw_create(qp_));
		if (!work->rw)
			return Error::no_memory;
		work->meter.set(sizeof(Work) + RDMAXX_RW_SIZE);
	}
	return work;
}

Result<Box<Sink>> Supplies::get_sink()
{
	Box<Sink> sink = spares_.lock()->sinks.get();

	if (!sink)
		return make_box<Sink>(xprt_);
	return sink;
}

Result<Box<Loan>> Supplies::get_loan()
{
	Box<Loan> loan = spares_.lock()->loans.get();

	if (!loan)
		return make_box<Loan>(xprt_);
	return loan;
}

void Supplies::recycle(Works &works)
{
	for (Work *work = works.front(); work; work = work->next) {
		if (work->rw)
			rdmaxx_rw_reset(work->rw.get());
		if (work->loan)
			recycle(move(work->loan));
		static_cast<SendQueueEntry &>(*work) = {};
		work->call = nullptr;
		work->held = 0;
	}

	auto spares = spares_.lock();

	while (Box<Work> work = works.pop_front()) {
		Pool<Work> &pool = work->rw ? spares->rdmas : spares->sends;

		pool.put(move(work));
	}
}

void Supplies::recycle(Box<Sink> sink)
{
	spares_.lock()->sinks.put(move(sink));
}

void Supplies::recycle(Box<Loan> loan)
{
	loan->release();
	spares_.lock()->loans.put(move(loan));
}

u64 Supplies::trim(bool all)
{
	Works works;
	BoxList<Sink> sinks;
	BoxList<Loan> loans;

	{
		auto spares = spares_.lock();

		spares->sends.trim(works, all);
		spares->rdmas.trim(works, all);
		spares->sinks.trim(sinks, all);
		spares->loans.trim(loans, all);
	}
	return bytes_of(works) + bytes_of(sinks) + bytes_of(loans);
}

bool Supplies::has_spares()
{
	auto spares = spares_.lock();

	return !spares->sends.empty() || !spares->rdmas.empty() ||
	       !spares->sinks.empty() || !spares->loans.empty();
}

} // namespace svcrdma
