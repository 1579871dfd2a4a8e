// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "delegations.hpp"

#include <algorithm>
#include <thread>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

using namespace std::chrono_literals;

constexpr u64 guaranteed = 256; /* for each mount */
constexpr auto longest_idle = 1h;
constexpr auto longest_catch_up = 1s;
constexpr auto watch_interval = 250ms;
/* Our own requests cause most events, and would each wake a thread. */
constexpr auto gathering_time = 10ms;

} // namespace

/* Its recalls start at a number that no earlier server is likely to have had. */
Delegations::Holder::Holder(Delegations &all, const Key &key)
	: DelegationTable::Holder(all.limit_, all.counts, random_id() / 2 + 1),
	  key(key)
{
}

Delegations::Delegations(Services &services, u64 most)
	: services_(services), limit_(min(guaranteed, most), most)
{
}

std::shared_ptr<Delegations::Holder> Delegations::holder_for(const Key &key)
{
	std::shared_ptr<Holder> &holder = holders_[key];

	if (!holder)
		holder = std::make_shared<Holder>(*this, key);
	return holder;
}

void Delegations::start(const std::set<Key> &holders,
			const std::set<Key> &writers)
{
	const std::lock_guard lock(mutex_);

	for (const Key &key : holders) {
		Holder &holder =
			*earlier_holders_.emplace_back(holder_for(key));

		holder.may_hold_any = holder.is_stored = true;
		holder.lease_end = Clock::now() + lease;
		enrolled_++;
	}
	for (const Key &key : writers) {
		Holder &holder = *holder_for(key);

		holder.is_stored_writer = holder.was_writer =
			holder.may_write_back = true;
		holder.wrote_at = Clock::now();
		holder.writes_end = holder.wrote_at + lease;
		earlier_writers_++;
	}
}

/* Leaves one at least, if any is still awaited. */
void Delegations::expire_earlier_holders(Clock::time_point now)
{
	while (!earlier_holders_.empty()) {
		Holder &holder = *earlier_holders_.back();

		if (holder.may_hold_any && now < holder.lease_end)
			return;
		if (std::exchange(holder.may_hold_any, false))
			log_limited(
				"changes no longer wait for a mount that had delegations, and has not come back");
		earlier_holders_.pop_back();
	}
}

void Delegations::end_lease(Holder &holder)
{
	holder.lease_end = std::min(holder.lease_end, Clock::now());
	holder.settled = holder.last_recall;
	holder.may_hold_any = holder.awaits_renewal = false;
	answered_.notify_all();
}

bool Delegations::wait(std::unique_lock<std::mutex> &lock, Holder *by,
		       Clock::duration patience,
		       const std::function<bool()> &is_over)
{
	u32 nobodys = 0;
	u32 &waiting = by ? by->waiting : nobodys;

	waiting++;

	const bool was_in_time = answered_.wait_for(lock, patience, is_over);

	waiting--;
	return was_in_time;
}

void Delegations::note(const Past &change)
{
	past_[changes_++ % past_.size()] = change;
}

/* By anyone but @except, which may be null. True if that is not known. */
bool Delegations::has_changed(const DelegationTable::Subject &file, u64 since,
			      const Holder *except) const
{
	const auto counts = [&](FileId id, const Holder *changer) {
		return id == file.id && (!except || changer != except);
	};

	if (changes_ - since > past_.size())
		return true;
	for (u64 at = since; at != changes_; at++) {
		const Past &past = past_[at % past_.size()];

		if (past.kind == Past::of_id ? counts(past.id, past.changer) :
		    past.kind == Past::of_handle ? past.handle == file.handle :
						   true)
			return true;
	}
	return std::ranges::any_of(running_, [&](const Change *change) {
		return change->is_of_any_ ||
		       std::ranges::any_of(change->files_, [&](auto &each) {
			       return counts(each.id, change->changer_of(each));
		       });
	});
}

void Delegations::recall_everything()
{
	note({ Past::of_any });
	for (const auto &[key, holder] : holders_)
		table.recall_all(*holder, Clock::now());
}

void Delegations::recall_all()
{
	const std::lock_guard lock(mutex_);

	recall_everything();
}

void Delegations::take_events()
{
	using Event = ChangeWatches::Event;

	const std::lock_guard reading(reading_);
	const std::vector<Event> events = watches_.read();

	if (events.empty())
		return;

	const std::lock_guard lock(mutex_);
	const Clock::time_point now = Clock::now();

	for (const Event &event : events) {
		if (event.kind == Event::unknown) {
			log_limited(
				"recalling all delegations, as fanotify has lost events; see fs.fanotify.max_queued_events");
			recall_everything();
			break;
		}
		note({ .kind = Past::of_handle, .handle = event.handle });
		table.recall_by_handle(event.handle,
				       event.kind == Event::changed, now);
	}
}

void Delegations::renew_leases(Clock::time_point now)
{
	const std::lock_guard lock(mutex_);

	if (now < next_renewals_)
		return;
	next_renewals_ = now + renewal / 8;
	for (const auto &[key, holder] : holders_) {
		if (holder->awaits_renewal && holder->waker &&
		    now >= holder->renewed_at + renewal)
			holder->waker();
	}
}

void Delegations::watch_for_ever()
{
	for (;; std::this_thread::sleep_for(gathering_time)) {
		watches_.wait(watch_interval);
		take_events();
		renew_leases(Clock::now());
	}
}

/* Until its record has gone from the disk, the next server would wait for it. */
void Delegations::remove_if_gone(const std::shared_ptr<Holder> &holder)
{
	const std::lock_guard storage(holder->storage);
	std::unique_lock lock(mutex_);

	if (holder->mounts || holder->may_write_back)
		return;
	erase_writer_record(lock, *holder);
	if (holder->mounts || Clock::now() < holder->lease_end)
		return;
	table.forget_all(*holder);
	if (std::exchange(holder->is_stored, false)) {
		enrolled_--;
		lock.unlock();
		services_.note_holder(Holding::delegations, holder->key, false);
		lock.lock();
	}
	if (const auto found = holders_.find(holder->key);
	    !holder->mounts && found != holders_.end() &&
	    found->second == holder)
		holders_.erase(found);
}

void Delegations::review(Clock::time_point now)
{
	std::unique_lock lock(mutex_);
	const bool is_short = table.take_shortage();
	std::vector<std::shared_ptr<Holder>> gone, writers;

	expire_earlier_holders(Clock::now());
	recall_idle_writers(now);
	for (const auto &[key, holder] : holders_) {
		const u64 expiries = holder->counts->recalls_expired.get();

		if (std::exchange(holder->logged_expiries, expiries) !=
		    expiries)
			log_limited(
				holder->client +
				": it did not answer a recall, so changes waited until its lease was over");
		if (holder->is_stored_writer ||
		    !holder->recalled_writers.empty() || holder->may_write_back)
			writers.push_back(holder);
		if (!holder->mounts)
			gone.push_back(holder);
		else if (now >=
			 holder->lease_end + (is_short ? 0h : longest_idle))
			table.forget_all(*holder);
	}
	lock.unlock();
	for (const std::shared_ptr<Holder> &holder : writers)
		review_writers(*holder, now);
	for (const std::shared_ptr<Holder> &holder : gone)
		remove_if_gone(holder);
}

Delegations::Mount::Mount(Delegations &all, const Key &key,
			  const std::string &client)
	: all_(all)
{
	const std::lock_guard lock(all_.mutex_);

	holder_ = all_.holder_for(key);
	holder_->mounts++;
	holder_->client = client;
}

Delegations::Mount::~Mount()
{
	{
		const std::lock_guard lock(all_.mutex_);

		holder_->mounts--;
		holder_->waker = nullptr;
		if (Clock::now() < holder_->lease_end)
			all_.table.recall_all(*holder_, Clock::now());
		else
			all_.table.forget_all(*holder_);
	}
	all_.remove_if_gone(holder_);
}

int Delegations::Mount::enrol(dev_t device,
			      const std::function<int(Fd &)> &make_group)
{
	const std::lock_guard storage(holder_->storage);

	if (!watch_)
		PASS(all_.watches_.use(device, make_group, watch_));
	std::call_once(all_.first_lease_, all_.on_first_lease);
	if (!holder_->is_stored)
		PASS(all_.services_.note_holder(Holding::delegations,
						holder_->key, true));

	const std::lock_guard lock(all_.mutex_);

	all_.enrolled_ += !std::exchange(holder_->is_stored, true);
	/* What was read of a file before now may have changed unwatched. */
	if (!is_enrolled_.exchange(true))
		all_.note({ Past::of_any });
	return 0;
}

bool Delegations::Mount::may_grant(FileId id, std::optional<Facts> &facts)
{
	const std::lock_guard lock(all_.mutex_);

	if (all_.earlier_writers_ || all_.writers_.contains(id))
		return false;
	facts = all_.table.facts_of(id);
	return !all_.table.is_paused(id, Clock::now()) ||
	       all_.table.holds(*holder_, id);
}

bool Delegations::Mount::grant(const DelegationTable::Subject &file,
			       const Facts &facts, u64 since, bool is_own)
{
	const std::lock_guard lock(all_.mutex_);
	const Clock::time_point now = Clock::now();
	DelegationTable &table = all_.table;
	const bool has_changed = all_.has_changed(file, since, nullptr);

	if (has_changed && all_.has_changed(file, since, holder_.get()))
		return false;
	if (facts.has_writer && !is_own && !table.holds(*holder_, file.id)) {
		table.pause(file.id, now);
		return false;
	}
	return table.grant(*holder_, file,
			   has_changed || facts.has_writer ? nullptr : &facts,
			   now);
}

void Delegations::Mount::refuse_for_now(FileId id)
{
	const std::lock_guard lock(all_.mutex_);

	all_.table.pause(id, Clock::now());
}

std::optional<DelegationTable::Recalls>
Delegations::Mount::notify(u64 answered, Wish wish, bool must_answer,
			   const ExportOptions &options)
{
	const std::lock_guard lock(all_.mutex_);
	const Clock::time_point now = Clock::now();
	Holder &holder = *holder_;
	const bool had_recalls = holder.answered != holder.last_recall;

	if (wish != renews) {
		all_.end_lease(holder);
		holder.has_written_back |= wish == gives_up;
		all_.settle_writers(holder);
		return must_answer ? std::optional<DelegationTable::Recalls>(
					     { answered, false, {} }) :
				     std::nullopt;
	}
	if (std::exchange(options_, options) != options)
		all_.table.recall_all(holder, now);
	all_.table.note_answer(holder, answered, now);
	all_.settle_writers(holder);
	if (had_recalls)
		all_.answered_.notify_all();
	holder.awaits_renewal = !must_answer &&
				holder.answered == holder.last_recall &&
				now < holder.renewed_at + all_.renewal;
	if (holder.awaits_renewal)
		return {};

	DelegationTable::Recalls recalls = all_.table.recalls_for(holder, now);

	holder.renewed_at = now;
	holder.lease_end = holder.writes_end = now + all_.lease;
	holder.has_written_back = false;
	return recalls;
}

void Delegations::Mount::catch_up()
{
	if (!is_enrolled_)
		return;
	all_.take_events();

	std::unique_lock lock(all_.mutex_);
	const Holder &holder = *holder_;
	const u64 last = holder.last_recall;

	all_.answered_.wait_until(
		lock,
		std::min(holder.lease_end, Clock::now() + longest_catch_up),
		[&] { return max(holder.answered, holder.settled) >= last; });
}

void Delegations::Mount::end_lease()
{
	const std::lock_guard lock(all_.mutex_);

	all_.end_lease(*holder_);
}

void Delegations::Mount::set_waker(std::function<void()> waker)
{
	const std::lock_guard lock(all_.mutex_);

	holder_->waker = std::move(waker);
}

Delegations::Change::Change(Delegations &all, const Mount *by,
			    const std::vector<FileId> &directories)
	: all_(all), by_(by ? by->holder_.get() : nullptr)
{
	const auto shares_directory = [&](const Change *other) {
		return std::any_of(
			other->files_.begin(),
			other->files_.begin() +
				static_cast<long>(other->directories_),
			[&](const File &file) {
				return std::ranges::count(directories, file.id);
			});
	};
	std::unique_lock lock(all_.mutex_);

	is_of_any_ = !all_.enrolled_;
	if (!is_of_any_) {
		all_.directory_left_.wait(lock, [&] {
			return std::ranges::none_of(all_.running_,
						    shares_directory);
		});
		for (const FileId &id : directories)
			files_.push_back({ id, keeps_up });
		directories_ = files_.size();
	}
	all_.running_.push_back(this);
}

void Delegations::Change::leave()
{
	if (std::exchange(has_left_, true))
		return;
	std::erase(all_.running_, this);
	if (is_of_any_)
		all_.note({ Past::of_any });
	for (const File &file : files_)
		all_.note({ Past::of_id, file.id, changer_of(file) });
	if (directories_)
		all_.directory_left_.notify_all();
}

Delegations::Change::~Change()
{
	const std::lock_guard lock(all_.mutex_);

	leave();
}

void Delegations::Change::add(FileId id, Knowledge knowledge)
{
	const std::lock_guard lock(all_.mutex_);

	files_.push_back({ id, knowledge });
}

bool Delegations::Change::must_wait(Clock::time_point now)
{
	all_.expire_earlier_holders(now);

	bool must = !all_.earlier_holders_.empty();

	for (const File &file : files_) {
		must |= all_.must_await_writer(file.id, changer_of(file));
		if (file.knowledge == drops && by_)
			all_.table.forget(*by_, file.id);
		if (all_.table.recall(file.id, changer_of(file), now)) {
			all_.table.pause(file.id, now);
			must = true;
		}
	}
	return must;
}

Delegations::Change::Outcome
Delegations::Change::recall(Clock::duration patience)
{
	std::unique_lock lock(all_.mutex_);

	if (!must_wait(Clock::now()))
		return may_go_on;
	leave();
	return all_.wait(lock, by_, patience,
			 [this] { return !must_wait(Clock::now()); }) ?
		       may_try_again :
		       is_held_up;
}

} // namespace p9rdmad
