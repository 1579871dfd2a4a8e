// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Opening a file, and registering buffers through it. */
#include "program.hpp"

using namespace exp_rcv;

Error File::init(hfi1_exp_rcv *handle, Context *context, u32 quota,
		 bool caching)
{
	handle_ = handle;
	context_ = context;
	quota_ = min(quota, context->geometry.count);
	caching_ = caching;
	CHECK(scratch_.init(context->geometry.count));
	memory_bytes_.init(context->chip, sizeof(*this) + scratch_.bytes());
	return Error::none;
}

/* Succeeds if any set gets an entry. The user @asked for that many pages. */
Error File::program(tid_user_buf &buffer, u32 asked, exp_rcv_request &done)
{
	const Context::Guard guard(*context_);
	Error error = Error::no_entries;

	/* From here on, a notification will find the entries. */
	if (buffer.watch.unmapped)
		return Error::buffer_unmapped;

	while (const u32 wanted = buffer.sets.size() - done.count) {
		tid_group *group = context_->choose_group(wanted);
		u32 pages = 0;

		if (!group)
			break;

		const int result = program_rcvarray(this, &buffer, group,
						    min(wanted, group_size),
						    scratch_.tids.span().data(),
						    &done.count, &pages);

		if (result <= 0) {
			error = result ? user_memory_error(result) : broken();
			break;
		}
		done.length += pages * page_size;
	}
	if (!done.count)
		return error;
	exp_rcv_note_programmed(context_->chip, done.address, done.count,
				buffer.programmed, buffer.programmed < asked);
	return Error::none;
}

Error File::register_pages(Watch &watch, u32 pages, exp_rcv_request &done)
{
	exp_rcv_notifier *notifier = nullptr;
	tid_user_buf buffer(watch, scratch_);

	if (const int error = exp_rcv_notifier_add(
		    &watch, watch.address, u64{ pages } * page_size, &notifier))
		return user_memory_error(error);
	watch.notifier.reset(notifier);

	if (!exp_rcv_may_pin(handle_,
			     __atomic_load_n(&pinned_, __ATOMIC_RELAXED),
			     pages))
		return Error::pin_limit;
	CHECK(buffer.pin(pages));
	CHECK(buffer.find_sets(context_->geometry, quota_ - held_));
	return program(buffer, pages, done);
}

Error File::update(exp_rcv_request &request)
{
	const u32 pages = divide_up(request.length, page_size);

	if (request.address % page_size || !pages)
		return Error::buffer_shape;
	if (sum_overflows(request.address, u64{ pages } * page_size - 1))
		return Error::buffer_wraps;
	if (pages > context_->geometry.count)
		return Error::buffer_shape;

	auto watch = TRY(make_box<Watch>(this, request.address));
	exp_rcv_request done = { request.address, request.tidlist, 0, 0 };

	CHECK(register_pages(*watch, pages, done));
	(void)watch.leak(); /* to its entries */

	const Span<const u32> tids(scratch_.tids.span().data(), done.count);

	if (!exp_rcv_put_tids(request.tidlist, tids.data(), tids.size()))
		return free_tids(tids) == Error::none ? Error::bad_buffer :
							broken();
	request = done;
	return Error::none;
}

int exp_rcv_file_create(hfi1_exp_rcv *handle, Context *context, u32 quota,
			bool caching, File **file)
{
	return report(context->chip,
		      create(file, handle, context, quota, caching));
}

int exp_rcv_update(File *file, exp_rcv_request *request)
{
	return report(file->context().chip, file->update(*request));
}
