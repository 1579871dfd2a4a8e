// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A read, a write or an append. A device or a server may take less than all at once. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

/* It lies in its p9rdma_io. Each function needs the session's lock. */
class Transfer : Immovable {
public:
	static Transfer &begin(const p9rdma_op &op, p9rdma_io &io)
	{
		io.moved = 0;
		io.error = 0;
		io.is_done = false;
		if (io.kind != P9RDMA_READ) {
			op.fs->writes.begin_change(op.file->inode);
			if (op.file->write_delegation)
				op.file->write_delegation->note_write(io);
		}
		return *new (io.engine) Transfer(op, io);
	}

	static Transfer &of(p9rdma_io &io)
	{
		return *__builtin_launder(
			reinterpret_cast<Transfer *>(io.engine));
	}

	void run(Caller &caller, const p9rdma_op &op)
	{
		io_.error =
			fs_.writes.write_back(caller, op.caller, bytes_of(op.handle)) ?:
				file_.write_error;
		for (bool is_due = !io_.error; is_due; is_due = goes_on()) {
			compose();
			(void)caller.run(request_);
		}
		end();
	}

	void submit()
	{
		compose();
		if (is_cancelled_)
			request_.cancel();
		request_.submit(on_done, this);
	}

	void await(Caller &caller, p9rdma_caller *task);

private:
	Transfer(const p9rdma_op &op, p9rdma_io &io)
		: fs_(*op.fs), io_(io), file_(*op.file),
		  request_(op.fs->session)
	{
	}

	static void on_done(void *context);
	void compose();
	int take_reply(bool &at_end);
	bool goes_on();

	void end()
	{
		if (io_.kind != P9RDMA_READ)
			fs_.writes.end_change(file_.inode);
		io_.is_done = true;
	}

	void cancel()
	{
		is_cancelled_ = true;
		request_.cancel();
	}

	p9rdma_fs &fs_;
	p9rdma_io &io_;
	p9rdma_file &file_;
	p9rdma_caller *waiter_ = nullptr;
	bool is_cancelled_ = false;
	u8 room_[p9::size_of(p9::Tappend{})];
	Request request_;
};

static_assert(sizeof(Transfer) <= sizeof(p9rdma_io::engine));

void Transfer::compose()
{
	const p9::TransferFields fields = {
		file_.fid, io_.offset, min(io_.count, io_.moved + fs_.most_data)
	};

	if (io_.moved)
		new (&request_) Request(fs_.session);
	if (io_.kind == P9RDMA_READ)
		(void)request_.compose(room_, p9::Tpread{ fields });
	else if (io_.kind == P9RDMA_WRITE)
		(void)request_.compose(room_, p9::Twrite{ fields });
	else
		(void)request_.compose(room_,
				       p9::Tappend{ { fields }, io_.total });
	request_.reply_room = room_;
	request_.data = io_.data;
	request_.data_length = io_.moved;
	request_.heir = &fs_.files;
}

/* The link has checked the reply's size, and its count. */
int Transfer::take_reply(bool &at_end)
{
	PASS(errno_of(fs_.session, request_));

	bool is_possible = request_.data_length > io_.moved;

	if (io_.kind == P9RDMA_READ) {
		at_end = request_.reply<p9::Rpread>().value().at_end;
		is_possible |= at_end;
	} else if (io_.kind == P9RDMA_APPEND) {
		const u64 end = request_.reply<p9::Rappend>().value().end;

		is_possible &= end <= last_offset &&
			       end >= request_.data_length - io_.moved;
		/* Another may have truncated the file between two parts. */
		if (is_possible)
			io_.end = max<u64>(end, request_.data_length);
	}
	if (!is_possible)
		return to_errno(counted(fs_.session, Error::impossible_reply));
	io_.moved = request_.data_length;
	return 0;
}

bool Transfer::goes_on()
{
	bool at_end = false;

	io_.error = take_reply(at_end);
	return !io_.error && !at_end && io_.moved < io_.count;
}

void Transfer::on_done(void *context)
{
	Transfer &self = *static_cast<Transfer *>(context);

	if (self.goes_on())
		return self.submit();
	self.end();
	self.fs_.files.end_request(self.file_);
	if (self.waiter_)
		p9rdma_wake(self.waiter_);
	p9rdma_io_done(&self.io_);
}

/* The rules are those for a request that its caller runs. */
void Transfer::await(Caller &caller, p9rdma_caller *task)
{
	Session &session = fs_.session;
	const p9::RequestInfo write = p9::request_table[twrite];
	const auto is_done = [&] { return io_.is_done; };

	waiter_ = task;
	if (io_.kind != P9RDMA_READ) {
		caller.wait_for_server(write, [&] {
			if (request_.lacks_credit() &&
			    caller.may_leave_outage(request_))
				cancel();
			return is_done();
		});
	} else if (!caller.wait_for_server(p9::request_table[tpread],
					   is_done)) {
		cancel();
		caller.wait_for_server(write, [&] {
			request_.leave_pages_behind();
			return is_done();
		});
		session.kill_timeout.note_expiry(tpread);
	}
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

void p9rdma_fs_run_io(const p9rdma_op *op, p9rdma_io *io)
{
	Caller caller(op->fs->session, op->caller);

	if (io->may_be_gathered && op->file->write_delegation) {
		op->fs->notifier.note_request();
		if (const int is_done =
			    op->fs->writes.write(caller, *op, *io)) {
			io->error = min(is_done, 0);
			io->moved = io->error ? 0 : io->count;
			io->is_done = true;
			return;
		}
	}
	Transfer::begin(*op, *io).run(caller, *op);
}

void p9rdma_fs_submit_io(const p9rdma_op *op, p9rdma_io *io)
{
	const Lock lock(op->fs->session);

	op->file->requests++;
	Transfer::begin(*op, *io).submit();
}

void p9rdma_fs_await_io(const p9rdma_op *op, p9rdma_io *io)
{
	Caller caller(op->fs->session, op->caller);

	Transfer::of(*io).await(caller, op->caller);
}
