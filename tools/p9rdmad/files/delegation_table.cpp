// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "delegation_table.hpp"

#include <tools/p9rdmad/base/hash.hpp>

namespace p9rdmad
{
namespace
{

constexpr int longest_pause = 64; /* times the shortest */
/* Of a holder that has no room, so that it need not ask for each file in vain. */
constexpr size_t recalled_for_room = 64;

void count(DelegationTable::Holder &holder, Count DelegationCounts::*counter,
	   u64 amount)
{
	*holder.counts.*counter += amount;
	holder.total.*counter += amount;
}

bool is_awaited(const DelegationTable::Holder &holder,
		const DelegationTable::Delegation &delegation)
{
	return delegation.recall > holder.settled &&
	       delegation.deadline > delegation.recalled_at;
}

} // namespace

DelegationTable::Holder::Holder(Limit &all, DelegationCounts &total,
				u64 first_recall)
	: limit(all), last_recall(first_recall), answered(first_recall),
	  settled(first_recall), total(total)
{
}

bool DelegationTable::holds(Holder &holder, FileId id) const
{
	const auto file = files_.find(id);

	if (file == files_.end())
		return false;

	const auto found = file->second.holders.find(&holder);

	return found != file->second.holders.end() && !found->second->recall;
}

std::optional<DelegationTable::Facts> DelegationTable::facts_of(FileId id) const
{
	const auto file = files_.find(id);

	return file == files_.end() ? std::nullopt : file->second.facts;
}

DelegationTable::Pause &DelegationTable::pause_of(FileId id)
{
	return pauses_[hash_of({ id.first, id.second }) % pauses_.size()];
}

bool DelegationTable::is_paused(FileId id, Time now)
{
	return now < pause_of(id).end;
}

/* It doubles if the file was delegated again for less than four times as long. */
void DelegationTable::pause(FileId id, Time now)
{
	Pause &pause = pause_of(id);

	if (now >= pause.end + 4 * pause.length)
		pause.length = shortest_pause;
	else if (now >= pause.end)
		pause.length = std::min(2 * pause.length,
					longest_pause * shortest_pause);
	pause.end = now + pause.length;
}

bool DelegationTable::grant(Holder &holder, const Subject &subject,
			    const Facts *facts, Time now)
{
	auto found = files_.find(subject.id);

	/* That file has gone, and this one has its number. */
	if (found != files_.end() && found->second.handle != subject.handle) {
		recall(subject.id, nullptr, now);
		return false;
	}
	if (found == files_.end() || !found->second.holders.contains(&holder)) {
		if (!holder.limit.take(1)) {
			was_short_ = true;
			while (!holder.held.empty() &&
			       holder.recalled.size() < recalled_for_room)
				recall(holder, holder.held.begin(), now);
			return false;
		}
		if (found == files_.end()) {
			by_handle_.emplace(subject.handle, subject.id);
			found = files_.emplace(subject.id,
					       File{ subject.id,
						     subject.handle })
					.first;
		}
		found->second.holders[&holder] = holder.held.insert(
			holder.held.end(), { &found->second, subject.inode });
		count(holder, &DelegationCounts::granted, 1);
	}
	if (facts)
		found->second.facts = *facts;
	return !found->second.holders[&holder]->recall;
}

/* No lease that outlasts the present one is given without this recall. */
void DelegationTable::recall(Holder &holder, At delegation, Time now)
{
	if (delegation->recall)
		return;
	delegation->recall = ++holder.last_recall;
	delegation->recalled_at = now;
	delegation->deadline = holder.lease_end;
	holder.recalled.splice(holder.recalled.end(), holder.held, delegation);
	count(holder, &DelegationCounts::recalls, 1);
	if (holder.waker && holder.recalled.size() == 1)
		holder.waker();
}

DelegationTable::Holder *
DelegationTable::recall(FileId id, const Holder *changer, Time now)
{
	const auto found = files_.find(id);
	std::vector<std::pair<Holder *, At>> settled;
	Holder *awaited = nullptr;

	if (found == files_.end())
		return nullptr;
	found->second.facts.reset();
	for (const auto &[holder, delegation] : found->second.holders) {
		if (holder == changer && !delegation->recall)
			continue;
		recall(*holder, delegation, now);
		if (is_awaited(*holder, *delegation) &&
		    now < delegation->deadline)
			awaited = holder;
		else
			settled.emplace_back(holder, delegation);
	}
	for (const auto &[holder, delegation] : settled) {
		if (is_awaited(*holder, *delegation))
			count(*holder, &DelegationCounts::recalls_expired, 1);
		detach(*holder, *delegation);
	}
	return awaited;
}

void DelegationTable::recall_by_handle(u64 handle, bool has_changed, Time now)
{
	std::vector<FileId> ids;

	for (auto [at, end] = by_handle_.equal_range(handle); at != end; ++at)
		ids.push_back(at->second);
	for (const FileId &id : ids) {
		recall(id, nullptr, now);
		if (has_changed)
			pause(id, now);
	}
}

void DelegationTable::recall_all(Holder &holder, Time now)
{
	while (!holder.held.empty()) {
		holder.held.front().file->facts.reset();
		recall(holder, holder.held.begin(), now);
	}
	for (const Delegation &delegation : holder.recalled) {
		if (delegation.file)
			delegation.file->facts.reset();
	}
}

u64 DelegationTable::recall_from(Holder &holder, FileId id, u64 inode, Time now)
{
	if (holds(holder, id)) {
		recall(holder, files_.at(id).holders.at(&holder), now);
	} else {
		recall(holder,
		       holder.held.insert(holder.held.end(),
					  { nullptr, inode }),
		       now);
		holder.limit.take_anyway(1);
		count(holder, &DelegationCounts::granted, 1);
	}
	return holder.last_recall;
}

u64 DelegationTable::revoke(Holder &holder)
{
	count(holder, &DelegationCounts::recalls_expired, 1);
	holder.recall_of_all = ++holder.last_recall;
	return holder.last_recall;
}

void DelegationTable::detach(Holder &holder, Delegation &delegation)
{
	File *file = std::exchange(delegation.file, nullptr);

	if (!file)
		return;
	file->holders.erase(&holder);
	if (!file->holders.empty())
		return;

	const FileId id = file->id;
	auto at = by_handle_.equal_range(file->handle).first;

	while (at->second != id)
		++at;
	by_handle_.erase(at);
	files_.erase(id);
}

void DelegationTable::erase(Holder &holder, At delegation)
{
	detach(holder, *delegation);
	(delegation->recall ? holder.recalled : holder.held).erase(delegation);
	holder.limit.give_back(1);
	count(holder, &DelegationCounts::ended, 1);
}

void DelegationTable::forget(Holder &holder, FileId id)
{
	if (holds(holder, id))
		erase(holder, files_.at(id).holders.at(&holder));
}

void DelegationTable::forget_all(Holder &holder)
{
	if (holder.held.empty() && holder.recalled.empty())
		return;
	for (std::list<Delegation> *each : { &holder.held, &holder.recalled }) {
		while (!each->empty())
			erase(holder, each->begin());
	}
	holder.recall_of_all = ++holder.last_recall;
}

/* A number that is not ours is from a server that has gone, or a new mount's. */
void DelegationTable::note_answer(Holder &holder, u64 last, Time now)
{
	using std::chrono::milliseconds;
	u64 longest_ms = 0;

	if (last < holder.answered || last > holder.last_recall) {
		holder.recall_of_all = ++holder.last_recall;
		return;
	}
	holder.answered = last;
	while (!holder.recalled.empty() &&
	       holder.recalled.front().recall <= last) {
		const Delegation &oldest = holder.recalled.front();

		if (!longest_ms && is_awaited(holder, oldest))
			longest_ms = duration_cast<milliseconds>(
					     std::min(now, oldest.deadline) -
					     oldest.recalled_at)
					     .count();
		erase(holder, holder.recalled.begin());
	}
	count(holder, &DelegationCounts::recall_wait_ms, longest_ms);
}

DelegationTable::Recalls DelegationTable::recalls_for(Holder &holder, Time now)
{
	Recalls recalls = { holder.last_recall, false, {} };

	if (holder.recall_of_all > holder.answered ||
	    holder.recalled.size() > p9::Rnotify::most_recalls) {
		recall_all(holder, now);
		return { holder.last_recall, true, {} };
	}
	for (const Delegation &delegation : holder.recalled)
		recalls.inodes.push_back(delegation.inode);
	return recalls;
}

} // namespace p9rdmad
