// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "open_files.hpp"

#include "call.hpp"

namespace p9rdma
{
namespace
{

using FileState = p9rdma_file::State;

/* Each may have to be opened before a recall is answered. */
constexpr u32 most_deferred = 1024;

void on_file_clunked(void *context)
{
	const Box<p9rdma_file> file(static_cast<p9rdma_file *>(context));

	if (!file->closer)
		return;
	*file->is_closed = true;
	p9rdma_wake(file->closer);
}

[[gnu::noinline]] bool has_opened(const Request &request)
{
	const p9::Ropenat reply = request.reply<p9::Ropenat>().value();
	p9rdma_entry entry;

	return reply.flags & reply.opened && take_entry(reply.entry, entry) &&
	       can_be_open(entry.status.mode);
}

} // namespace

OpenFiles::OpenFiles(Session &session) : session_(session)
{
	run = [](Task &task, Lock &) {
		static_cast<OpenFiles &>(task).review();
	};
}

/* Numbers go round, so that no late request can meet a fid that was made after it. */
Result<Box<p9rdma_file>> OpenFiles::make()
{
	do
		last_fid_++;
	while (last_fid_ == no_fid || session_.recovery.find(last_fid_));
	return make_box<p9rdma_file>(&session_, last_fid_);
}

void OpenFiles::close(Box<p9rdma_file> file)
{
	if (file->state == FileState::deferred) {
		deferred_.remove(file.get());
		deferred_count_--;
		return;
	}
	closing_.push_front(move(file));
	review();
}

void OpenFiles::end_request(p9rdma_file &file)
{
	if (!--file.requests && !closing_.empty())
		review();
}

void OpenFiles::review()
{
	BoxList<p9rdma_file> in_use;

	while (Box<p9rdma_file> file = closing_.pop_front()) {
		if (file->requests ||
		    session_.connection->abandoned_request_names(file->fid)) {
			in_use.push_front(move(file));
			continue;
		}
		if (file->state == FileState::clunked) {
			session_.recovery.forget(file->fid);
			on_file_clunked(file.leak());
			continue;
		}

		Request &clunk = *new (&file->request) Request(session_);

		(void)clunk.compose(file->clunk_room, p9::Tclunk{ file->fid });
		clunk.origin = Origin::own;
		clunk.submit(on_file_clunked, file.leak());
	}
	while (!in_use.empty())
		closing_.push_front(in_use.pop_front());
}

Error OpenFiles::defer(p9rdma_file &file, const p9::Topenat &message)
{
	if (deferred_count_ == most_deferred)
		return Error::no_memory;
	file.open_room = TRY(
		Array<u8>::make(max(p9::size_of(message), Call::usual_room)));
	CHECK(file.request.compose(file.open_room.span(), message));
	file.request.reply_room = file.open_room.span();
	file.files = this;
	file.state = FileState::deferred;
	deferred_.push_front(&file);
	deferred_count_++;
	return Error::none;
}

/* It has left the list of those that are deferred. */
void OpenFiles::start_opening(p9rdma_file &file)
{
	deferred_count_--;
	opening_++;
	file.state = FileState::opening;
	file.requests++;
	file.request.submit(on_opened, &file);
}

void OpenFiles::on_opened(void *context)
{
	p9rdma_file &file = *static_cast<p9rdma_file *>(context);
	OpenFiles &self = *file.files;
	Session &session = self.session_;

	file.error = errno_of(session, file.request);
	if (!file.error && !has_opened(file.request))
		file.error =
			to_errno(counted(session, Error::impossible_reply));
	file.state = file.error ? FileState::failed : FileState::open;
	for (Sleeper *at = self.sleepers_.front(); at; at = at->next)
		p9rdma_wake(at->task);
	if (!--self.opening_ && session.observer)
		session.run_queue.wake(*session.observer);
	self.end_request(file);
}

template <typename Test> void OpenFiles::open_if(Test test)
{
	for (u32 left = deferred_count_; left; left--) {
		p9rdma_file *file = deferred_.pop_front();

		if (test(*file))
			start_opening(*file);
		else
			deferred_.push_back(file);
	}
}

void OpenFiles::open_those_of(u64 inode)
{
	open_if([=](const p9rdma_file &file) {
		return !((file.inode ^ inode) & inode_mask);
	});
}

bool OpenFiles::may_be_deferred(u64 inode) const
{
	const p9rdma_file *at = deferred_.front();

	while (at && at->inode != inode)
		at = at->next;
	return at || opening_;
}

/* A program on the server could remove the file, and tell of that only afterwards. */
void OpenFiles::open_older()
{
	open_if([](p9rdma_file &file) {
		const bool was_older = file.is_older;

		file.is_older = true;
		return was_older;
	});
}

void OpenFiles::open_all()
{
	open_if([](const p9rdma_file &) { return true; });
}

template <typename Done>
int OpenFiles::await(Caller &caller, p9rdma_caller *task, Done done)
{
	Sleeper sleeper = { nullptr, task };

	sleepers_.push_front(&sleeper);

	const bool is_done =
		caller.wait_for_server(p9::request_table[topenat], done);

	sleepers_.remove(&sleeper);
	if (is_done)
		return 0;
	session_.kill_timeout.note_expiry(topenat);
	return to_errno(counted(session_, Error::interrupted));
}

int OpenFiles::finish_opening(Caller &caller, p9rdma_caller *task,
			      p9rdma_file &file)
{
	if (file.state == FileState::deferred) {
		deferred_.remove(&file);
		start_opening(file);
	}
	PASS(await(caller, task,
		   [&] { return file.state != FileState::opening; }));
	return file.error;
}

int OpenFiles::finish_opening_all(Caller &caller, p9rdma_caller *task)
{
	return await(caller, task, [this] { return !opening_; });
}

} // namespace p9rdma
