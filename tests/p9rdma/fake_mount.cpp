// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fake_mount.hpp"

#include <algorithm>
#include <cerrno>
#include <map>
#include <utility>

#include <rdmaxx/9p/wire.hpp>
#include <tests/fakes/errors.hpp>

namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;
constexpr u64 hang_ms = 3600000;

FakeMount *&the = FakeMount::current;

/* What is left of the current run, which is not empty unless all are used. */
u32 left_in_run(p9rdma_data &data)
{
	const std::vector<Buffer::Run> &runs = data.buffer->runs;

	if (data.at == runs[data.run].piece.length &&
	    data.run + 1 < runs.size()) {
		data.run++;
		data.at = 0;
	}
	return runs[data.run].piece.length - data.at;
}

/* As a kernel thread, whoever sleeps meanwhile. */
void reconnect_if_due()
{
	p9rdma_caller caller{};

	if (the->is_reconnecting ||
	    the->now_ms < the->reconnect_at.value_or(hang_ms))
		return;

	const p9rdma_task_state theirs =
		std::exchange(the->task_state, P9RDMA_TASK_UNKILLABLE);

	the->reconnect_at.reset();
	the->is_reconnecting = true;
	p9rdma_reconnect(the->trans, &caller);
	the->is_reconnecting = false;
	the->task_state = theirs;
}

void run_others()
{
	reconnect_if_due();
	the->device.run();
	if (the->device.running && !the->teardown_due)
		the->server();
	the->device.run();
	if (std::exchange(the->teardown_due, false))
		p9rdma_tear_down(the->trans);
}

/* To @end_ms, or to the next work if that is sooner. */
void pass_time(u64 end_ms)
{
	if (!the->is_reconnecting)
		end_ms = std::min(end_ms, the->reconnect_at.value_or(end_ms));
	end_ms = std::min(end_ms, the->pause_over_at.value_or(end_ms));
	the->now_ms = std::max(the->now_ms,
			       std::min(end_ms, the->tick_at.value_or(end_ms)));
	REQUIRE(the->now_ms < hang_ms);
	if (the->pause_over_at && the->pause_over_at <= the->now_ms) {
		the->pause_over_at.reset();
		p9rdma_on_pause_over(the->trans);
	}
	if (the->tick_at && the->tick_at <= the->now_ms) {
		the->tick_at.reset();
		p9rdma_on_tick(the->trans, the->forced);
	}
}

} // namespace

Buffer::Buffer(const std::vector<Piece> &pieces)
{
	const long countdown = std::exchange(kernel.countdown, 0);

	for (const Piece piece : pieces) {
		std::vector<page *> pages(
			(piece.offset + piece.length + page_size - 1) /
			page_size);

		REQUIRE(rdmaxx_pages_alloc(pages.data(), pages.size(),
					   RDMAXX_ANY_NODE));
		runs.push_back({ pages,
				 rdmaxx_page_address(pages[0]) + piece.offset,
				 piece });
	}
	kernel.countdown = countdown;
}

Buffer::~Buffer()
{
	for (const Run &run : runs)
		std::ranges::for_each(run.pages, rdmaxx_page_put);
}

Data Buffer::contents() const
{
	Data data;

	for (const Run &run : runs)
		data.insert(data.end(), run.bytes,
			    run.bytes + run.piece.length);
	return data;
}

void Buffer::fill(const Data &data)
{
	const u8 *from = data.data();

	for (const Run &run : runs) {
		std::copy_n(from, run.piece.length, run.bytes);
		from += run.piece.length;
	}
}

bool Buffer::holds(const u8 *address) const
{
	return std::ranges::any_of(runs, [&](const Run &run) {
		return std::ranges::count(run.pages, address,
					  rdmaxx_page_address);
	});
}

FakeMount::p9rdma_mount()
{
	the = this;
}

FakeMount::~p9rdma_mount()
{
	const Chosen chosen(*this);

	if (!trans)
		return;
	p9rdma_unmount(trans);
	p9rdma_tear_down(trans);
	REQUIRE(!has_id && !device.resources);
	p9rdma_destroy(trans);
	if (client)
		p9rdma_v9fs_destroy(client);
	if (fs)
		p9rdma_fs_destroy(fs);
#define REQUIRE_ZERO(name) REQUIRE(!counters[p9rdma_stat_##name]);
	P9RDMA_GAUGES(REQUIRE_ZERO)
}

int FakeMount::connect()
{
	const Chosen chosen(*this);
	const p9rdma_objects objects = { this, nullptr, nullptr };

	options.offers_folding = offers_folding;
	trans = p9rdma_create(&objects, &options);
	client = trans ? p9rdma_v9fs_create(trans, caches_writes) : nullptr;
	return client ? p9rdma_connect(trans, "") : -ENOMEM;
}

Answer FakeMount::call(const Message &request, Buffer *data, u32 capacity)
{
	const Chosen chosen(*this);
	Data sent = fids.begin(request), reply(capacity);
	p9rdma_caller caller{};
	p9rdma_data cursor = { data, data && request.type() == Twrite };
	p9rdma_call call{};

	call.caller = &caller;
	call.data = data ? &cursor : nullptr;
	call.request = sent.data();
	call.request_length = sent.size();
	call.reply = reply.data();
	call.reply_capacity = capacity;
	call.dotl = true;
	call.has_acls = has_acls;
	call.whole_write = whole_writes;

	const int error = p9rdma_request(client, &call);
	const bool unseen = private_pages && task_state == P9RDMA_TASK_KILLED;

	REQUIRE(!locked && !caller.polling);
	for (const rdmaxx_region *region : device.regions)
		REQUIRE(!data || unseen || region->bytes.empty() ||
			!data->holds(region->bytes[0]));
	REQUIRE(data || error || call.reply_length <= capacity);
	reply.resize(std::min(call.reply_length, data ? 11 : capacity));
	fids.finish(request);
	return { error, reply, call.data_length };
}

void FakeMount::idle(u32 ms)
{
	const Chosen chosen(*this);
	const u64 end_ms = now_ms + ms;

	do {
		for (run_others(); device.running && device.event; run_others())
			p9rdma_on_device_event(trans, 0);
		pass_time(end_ms);
	} while (now_ms < end_ms);
}

void FakeMount::raise(rdmaxx_cm_kind kind, int status)
{
	const Profile::Depth field = device.limits.read_depth_in;
	/* The other field has the depth of the other direction. */
	const auto depth = [&](Profile::Depth which) -> u8 {
		if (field == Profile::neither)
			return 0;
		return field == which ? device.may_read : 16;
	};
	const rdmaxx_cm_event event = {
		.private_data = private_data.data(),
		.kind = kind,
		.status = status,
		.private_data_len = static_cast<u8>(private_data.size()),
		.responder_resources = depth(Profile::responder_resources),
		.initiator_depth = depth(Profile::initiator_depth),
	};

	device.established |= kind == RDMAXX_CM_ESTABLISHED;
	p9rdma_on_cm_event(trans, &event);
}

Message FakeMount::take()
{
	REQUIRE(!device.inbox.empty());

	Message request = std::move(device.inbox.front());

	device.inbox.pop_front();
	return request;
}

bool FakeMount::logged(const std::string &text) const
{
	return !log.empty() && log.back().find(text) != std::string::npos;
}

void rdmaxx_pause(u32 ms)
{
	REQUIRE(!the->locked);
	the->device.run();
	if (the->device.running)
		the->server();
	the->now_ms += ms;
}

void rdmaxx_mutex_lock(mutex *)
{
	REQUIRE(!std::exchange(the->locked, true));
}

void rdmaxx_mutex_unlock(mutex *)
{
	REQUIRE(std::exchange(the->locked, false));
}

void p9rdma_add_poller(p9rdma_caller *caller)
{
	REQUIRE(!std::exchange(caller->polling, true));
}

void p9rdma_remove_poller(p9rdma_caller *caller)
{
	REQUIRE(std::exchange(caller->polling, false));
}

bool p9rdma_take_signal(FakeMount *mount)
{
	return std::exchange(mount->device.event, false);
}

void p9rdma_sleep(p9rdma_caller *caller, u32 timeout_ms)
{
	const u64 end_ms = timeout_ms ? the->now_ms + timeout_ms : hang_ms;
	const auto roused = [&] {
		return caller->woken || the->device.event ||
		       the->now_ms >= end_ms ||
		       (!timeout_ms && the->task_state == P9RDMA_TASK_KILLED);
	};

	REQUIRE(caller->polling);
	caller->woken = false;
	rdmaxx_mutex_unlock(nullptr);
	if (std::exchange(the->has_paused, false))
		the->on_pause();
	for (run_others(); !roused(); run_others())
		pass_time(end_ms);
	the->wake_ups++;
	rdmaxx_mutex_lock(nullptr);
}

void p9rdma_wake(p9rdma_caller *caller)
{
	REQUIRE(the->locked);
	caller->woken = true;
}

p9rdma_task_state p9rdma_current_state()
{
	return the->task_state;
}

u32 p9rdma_task_id()
{
	return the->task;
}

u64 rdmaxx_now_ms()
{
	return the->now_ms;
}

void p9rdma_data_seek(p9rdma_data *data, u32 offset)
{
	data->run = 0;
	data->at = offset;
	while (data->at > data->buffer->runs[data->run].piece.length)
		data->at -= data->buffer->runs[data->run++].piece.length;
}

bool p9rdma_data_copy(p9rdma_data *data, void *buffer, u32 length)
{
	u8 *ours = static_cast<u8 *>(buffer);

	REQUIRE(!the->locked);
	while (length) {
		const u32 part = std::min(length, left_in_run(*data));
		u8 *theirs = data->buffer->runs[data->run].bytes + data->at;

		REQUIRE(part);
		if (data->is_source)
			std::copy_n(theirs, part, ours);
		else
			std::copy_n(ours, part, theirs);
		data->at += part;
		ours += part;
		length -= part;
	}
	return !kernel.fails("copy");
}

void p9rdma_data_pages(p9rdma_data *data, rdmaxx_extent *extent, u32 length,
		       u32 max_pages)
{
	const u32 left = left_in_run(*data);
	const Buffer::Run &run = data->buffer->runs[data->run];
	const u32 start = run.piece.offset + data->at;

	extent->offset = start % page_size;
	extent->length = std::min(
		{ length, left, max_pages * page_size - extent->offset });
	std::copy_n(run.pages.begin() + start / page_size,
		    (extent->offset + extent->length + page_size - 1) /
			    page_size,
		    extent->pages);
	data->at += extent->length;
}

bool p9rdma_data_is_callers(p9rdma_data *)
{
	return the->data_is_callers;
}

bool p9rdma_pages_die_with_task(page *const *, u32)
{
	return the->private_pages;
}

void p9rdma_hold_fid(FakeMount *mount, u32 fid)
{
	REQUIRE(mount->held_fids.insert(fid).second);
}

void p9rdma_release_fid(FakeMount *mount, u32 fid)
{
	REQUIRE(mount->held_fids.erase(fid));
}

u32 p9rdma_reserve_fid(FakeMount *mount)
{
	return kernel.fails("reserve") ? p9rdma::no_fid : mount->fids.reserve();
}

void p9rdma_renumber_fid(FakeMount *mount, u32 fid, u32 held)
{
	REQUIRE(mount->held_fids.erase(held));
	mount->fids.renumber(fid, held);
}

void p9rdma_schedule_tick(FakeMount *mount)
{
	mount->tick_at = mount->now_ms + 1000;
}

void p9rdma_schedule_teardown(FakeMount *mount)
{
	mount->teardown_due = true;
}

void p9rdma_schedule_reconnect(FakeMount *mount, u32 delay_ms)
{
	mount->reconnect_at = mount->now_ms + delay_ms;
}

void p9rdma_schedule_pause_over(FakeMount *mount, u32 delay_ms)
{
	mount->has_paused = true;
	if (!mount->pause_over_at)
		mount->pause_over_at = mount->now_ms + delay_ms;
}

bool p9rdma_keep_only_name(FakeMount *mount, u32, u64 link)
{
	std::optional<std::set<u64>> &links = mount->cached_links;
	const auto is_other = [&](u64 each) { return each != link; };

	return !links || (!std::erase_if(*links, is_other) && !links->empty());
}

struct file {
	u32 fid;
};

file *p9rdma_find_file(FakeMount *mount, u32 fid)
{
	static std::map<u32, file> files;

	return mount->descriptors.contains(fid) ? &(files[fid] = { fid }) :
						  nullptr;
}

void p9rdma_count_locks(file *file, p9rdma_local_locks *found)
{
	the->count_locks(file->fid, *found);
}

void p9rdma_write_back(file *)
{
	REQUIRE(!the->locked);
	the->write_back();
}

bool p9rdma_process_has_locks(FakeMount *mount, u64)
{
	return mount->process_has_locks && mount->process_has_locks();
}

bool p9rdma_caller_is_32_bit()
{
	return the->is_32_bit;
}

void p9rdma_refuse_requests(FakeMount *)
{
}

u32 p9rdma_reconnect_timeout_ms()
{
	return the->reconnect_timeout_ms;
}

void p9rdma_note_outage(FakeMount *, rdmaxx_error, u32, bool)
{
}

void p9rdma_log_outage(FakeMount *mount)
{
	mount->outage_lines++;
}

void p9rdma_note_resumed(FakeMount *)
{
}

void p9rdma_log_loss(FakeMount *mount, rdmaxx_error cause, u64)
{
	mount->log.emplace_back(rdmaxx::describe(cause));
}

void p9rdma_log_failure(FakeMount *mount, rdmaxx_error cause, u32 status, bool)
{
	mount->log.emplace_back(rdmaxx::describe(cause));
	mount->status = status;
}

void p9rdma_note_connected(FakeMount *mount, const p9rdma_conn_info *info)
{
	mount->info = *info;
}

void p9rdma_count(FakeMount *mount, p9rdma_counter counter, s64 amount)
{
	mount->counters[counter] += amount;
	REQUIRE(mount->counters[counter] >= 0);
}

void p9rdma_time(FakeMount *mount, rdmaxx_stage stage, u64 us)
{
	REQUIRE(us <= kernel.now_us);
	mount->times_us[stage].push_back(us);
}

void p9rdma_count_error(FakeMount *mount, rdmaxx_error cause)
{
	mount->errors.emplace_back(
		file_of(cause, { P9RDMA_ERRORS(ERROR_FILE) }));
}
