// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "reply_cache.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

using Entry = ReplyCache::Entry;
using Record = ReplyCache::Record;

static_assert(sizeof(Entry) == 384 && sizeof(Record) == 24 + 64 * 384);

template <typename... Served>
constexpr size_t longest_kept(const std::variant<std::monostate, Served...> &)
{
	const auto size = [](p9::RequestInfo info) -> size_t {
		if (info.type == topenat || info.type == tmknodat)
			return p9::size_of(p9::Ropenat{}) + max_handle_size;
		return info.has(p9::idempotent) ? 0 : info.reply_size;
	};

	return std::max({ size(p9::request_table[Served::type])... });
}

static_assert(sizeof(Entry::reply) >
	      longest_kept(Request::Fields()) - sizeof(Header) +
		      sizeof(OpenFacts) + max_handle_size);

/* A crash may come between any two stores, so their order matters. */
void set_state(Entry &entry, Entry::State state)
{
	std::atomic_signal_fence(std::memory_order_seq_cst);
	entry.state = state;
	std::atomic_signal_fence(std::memory_order_seq_cst);
}

} // namespace

std::optional<int> ReplyCache::replay(Job &job)
{
	const Sequence &sequence = *job.request.sequence;
	const std::lock_guard lock(mutex_);
	const Entry &entry = record_.entries[sequence.slot];

	if (entry.state != Entry::answered ||
	    entry.number != sequence.number.get())
		return {};
	if (entry.type != job.request.type ||
	    entry.length > sizeof(entry.reply))
		return EPROTO;
	job.count = entry.count;
	job.reply.append(ConstBytes(entry.reply, entry.length));
	return entry.error;
}

/* A request that its client has given up may be overtaken by the slot's next. */
bool ReplyCache::note_start(const Request &request)
{
	const u64 number = request.sequence->number.get();
	const std::lock_guard lock(mutex_);
	Entry &entry = record_.entries[request.sequence->slot];

	if (entry.state != Entry::empty && entry.number >= number)
		return entry.number == number;
	if (is_frozen_)
		return true;
	set_state(entry, Entry::empty);
	entry.number = number;
	entry.type = request.type;
	set_state(entry, Entry::started);
	return false;
}

void ReplyCache::note_answer(const Sequence &sequence, Job &job, int error,
			     Entry::State state)
{
	const ConstBytes reply = error ? ConstBytes() : job.reply.written();
	const std::lock_guard lock(mutex_);
	Entry &entry = record_.entries[sequence.slot];

	if (is_frozen_ || entry.number != sequence.number.get() ||
	    reply.size() > sizeof(entry.reply))
		return;
	set_state(entry, Entry::started);
	entry.error = error;
	entry.count = job.count;
	entry.length = reply.size();
	std::ranges::copy(reply, entry.reply);
	set_state(entry, state);
}

void ReplyCache::forget(const Sequence &sequence)
{
	const std::lock_guard lock(mutex_);
	Entry &entry = record_.entries[sequence.slot];

	if (!is_frozen_ && entry.number == sequence.number.get())
		set_state(entry, Entry::empty);
}

void ReplyCache::settle(bool are_on_disk)
{
	const std::lock_guard lock(mutex_);

	for (Entry &entry : record_.entries) {
		if (entry.state == Entry::uncommitted)
			set_state(entry, are_on_disk ? Entry::answered :
						       Entry::started);
	}
}

void ReplyCache::forget_locks()
{
	const std::lock_guard lock(mutex_);

	for (Entry &entry : record_.entries) {
		if (entry.state != Entry::empty && entry.type == tlock)
			set_state(entry, Entry::empty);
	}
}

void ReplyCache::freeze()
{
	const std::lock_guard lock(mutex_);

	is_frozen_ = true;
}

ReplyCaches::ReplyCaches(const Fd &file, u32 least_mounts)
{
	const std::string what = "cannot keep replies";
	u64 found = 0;
	struct stat status;

	if (check(pread(file.get(), &found, sizeof(found), 0), what) &&
	    found != format) {
		log("dropping the last replies, which have another format");
		check(ftruncate(file.get(), 0), what);
	}
	check(fstat(file.get(), &status), what);

	const size_t count =
		max<size_t>(least_mounts, status.st_size / sizeof(Record));

	size_ = sizeof(format) + count * sizeof(Record);
	check(ftruncate(file.get(), static_cast<off_t>(size_)), what);
	check(pwrite(file.get(), &format, sizeof(format), 0), what);
	mapping_ =
		static_cast<u8 *>(mmap(nullptr, size_, PROT_READ | PROT_WRITE,
				       MAP_SHARED, file.get(), 0));
	if (mapping_ == MAP_FAILED)
		fail(what);
	records_ = { reinterpret_cast<Record *>(mapping_ + sizeof(format)),
		     count };
	/* Through the file, as looking at the mapping would fill its holes. */
	for (size_t index = count; index--;) {
		const auto at = static_cast<off_t>(sizeof(format) +
						   index * sizeof(Record));

		check(pread(file.get(), &found, sizeof(found), at), what);
		(found ? left_ : free_).push_back(records_.data() + index);
	}
}

ReplyCaches::~ReplyCaches()
{
	munmap(mapping_, size_);
}

Record *ReplyCaches::make(const Key &mount)
{
	if (free_.empty())
		return nullptr;

	Record *record = free_.back();

	free_.pop_back();
	record->mount = mount;
	std::atomic_signal_fence(std::memory_order_seq_cst);
	record->id = random_id();
	return record;
}

void ReplyCaches::free(Record &record)
{
	for (Entry &entry : record.entries) {
		if (entry.state == Entry::empty)
			continue;
		record.id = random_id(); /* it no longer has all that it had */
		set_state(entry, Entry::empty);
	}
	record.id = 0;
	free_.push_back(&record);
}

} // namespace p9rdmad
