// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "open_files.hpp"

namespace p9rdma
{
namespace
{

void on_file_clunked(void *context)
{
	const Box<p9rdma_file> file(static_cast<p9rdma_file *>(context));

	if (!file->closer)
		return;
	*file->is_closed = true;
	p9rdma_wake(file->closer);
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

	Box<p9rdma_file> file =
		TRY(make_box<p9rdma_file>(&session_, last_fid_));

	CHECK(file->clunk.compose(file->message, p9::Tclunk{ file->fid }));
	file->clunk.origin = Origin::own;
	return file;
}

void OpenFiles::close(Box<p9rdma_file> file)
{
	closing_.push_front(move(file));
	review();
}

void OpenFiles::end_transfer(p9rdma_file &file)
{
	if (!--file.transfers && !closing_.empty())
		review();
}

void OpenFiles::review()
{
	BoxList<p9rdma_file> in_use;

	while (Box<p9rdma_file> file = closing_.pop_front()) {
		Request &clunk = file->clunk;

		if (file->transfers ||
		    session_.connection->abandoned_request_names(file->fid))
			in_use.push_front(move(file));
		else
			clunk.submit(on_file_clunked, file.leak());
	}
	while (!in_use.empty())
		closing_.push_front(in_use.pop_front());
}

} // namespace p9rdma
