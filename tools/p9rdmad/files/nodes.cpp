// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "nodes.hpp"

#include <sys/stat.h>

namespace p9rdmad
{
namespace
{

/* In one review. */
constexpr size_t most_buckets_checked = 4096;

/* True if that is not known. */
bool has_links(const Node &node)
{
	struct statx status;

	return statx(node.fd.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		     STATX_NLINK, &status) ||
	       status.stx_nlink;
}

} // namespace

Nodes::Pin::Pin(Nodes &nodes, Held node, bool is_lasting, Use use)
	: nodes_(nodes), node_(node), mount_(use.mount)
{
	const std::lock_guard lock(nodes.mutex_);
	const At entry = nodes.enter(node, is_lasting, use);

	entry->pins++;
	nodes.move(entry, open);
}

Nodes::Pin::~Pin()
{
	const bool is_linked = has_links(*node_);
	Entries dropped;
	const std::lock_guard lock(nodes_.mutex_);
	const At entry = nodes_.index_.find(node_->identity)->second;

	if (--entry->pins)
		return;
	if (is_linked && !entry->is_removed)
		nodes_.touch(entry, { mount_ });
	else
		nodes_.drop(entry, dropped);
	nodes_.make_room(dropped);
}

Nodes::~Nodes()
{
	budget_.held -= index_.size();
}

/* The newer node is kept, as the name by which the older was found may have gone. */
Nodes::At Nodes::enter(Held &node, bool is_lasting, Use use)
{
	auto found = index_.find(node->identity);

	if (found == index_.end()) {
		Entries made = { { node->identity, node } };

		found = index_.emplace(made.front().identity, made.begin())
				.first;
		entries_[open].splice(entries_[open].end(), made);
	}

	const At entry = found->second;

	if (!entry->pins)
		entry->node.swap(node);
	entry->is_lasting = is_lasting;
	entry->is_removed = false;
	entry->linked_at = use.now;
	touch(entry, use);
	return entry;
}

void Nodes::move(At entry, Kind kind)
{
	if (entry->kind == open && kind != open)
		budget_.held++;
	else if (entry->kind != open && kind == open)
		budget_.held--;
	entries_[kind].splice(entries_[kind].end(), entries_[entry->kind],
			      entry);
	entry->kind = kind;
}

void Nodes::touch(At entry, Use use)
{
	if (std::exchange(entry->mount, use.mount) != use.mount)
		entry->used_by_other_at = entry->used_at;
	entry->used_at = use.now;
	if (!entry->pins && !entry->is_removed)
		move(entry, entry->is_lasting ? lasting : passing);
}

void Nodes::drop(At entry, Entries &dropped)
{
	move(entry, open);
	index_.erase(entry->identity);
	dropped.splice(dropped.end(), entries_[open], entry);
}

void Nodes::make_room(Entries &dropped)
{
	for (const Kind kind : { removed, passing, lasting }) {
		while (budget_.held > budget_.most && !entries_[kind].empty())
			drop(entries_[kind].begin(), dropped);
	}
}

Nodes::Held Nodes::add(Held node, bool is_lasting, Use use)
{
	Entries dropped;
	const std::lock_guard lock(mutex_);
	Held kept = enter(node, is_lasting, use)->node;

	make_room(dropped);
	return kept;
}

int Nodes::find(std::string_view identity, Use use, Held &node)
{
	const Held replaced = std::move(node);
	std::unique_lock lock(mutex_);
	const auto found = index_.find(identity);

	if (found == index_.end())
		return ENOENT;

	const At entry = found->second;

	node = entry->node;
	touch(entry, use);
	if (entry->pins || use.now < entry->linked_at + grace)
		return 0;
	entry->linked_at = use.now;
	lock.unlock();
	if (has_links(*node))
		return 0;
	forget(*node);
	return ESTALE;
}

void Nodes::forget(const Node &node)
{
	Entries dropped;
	const std::lock_guard lock(mutex_);
	const auto found = index_.find(node.identity);

	if (found != index_.end() && !found->second->pins)
		drop(found->second, dropped);
}

void Nodes::note_removal(const Node &node, Use use)
{
	Entries dropped;
	const std::lock_guard lock(mutex_);
	const auto found = index_.find(node.identity);

	if (found == index_.end())
		return;

	const At entry = found->second;

	entry->is_removed = true;
	touch(entry, use);
	entry->linked_at = use.now;
	if (entry->pins)
		return;
	if (entry->used_by_other_at != Clock::time_point() &&
	    use.now < entry->used_by_other_at + grace)
		move(entry, removed);
	else
		drop(entry, dropped);
}

/* Some of the lasting nodes that have not been seen to have a name of late. */
std::vector<Nodes::Held> Nodes::next_to_check(Clock::time_point now)
{
	const size_t buckets = index_.bucket_count();
	std::vector<Held> nodes;

	for (size_t left = min(buckets, most_buckets_checked); left; left--) {
		const size_t bucket = next_bucket_++ % buckets;

		for (auto at = index_.begin(bucket); at != index_.end(bucket);
		     ++at) {
			Entry &entry = *at->second;

			if (entry.kind != lasting ||
			    now < entry.linked_at + lifetime)
				continue;
			nodes.push_back(entry.node);
			entry.linked_at = now - grace;
		}
	}
	return nodes;
}

/* Lasting nodes leave a quarter of the budget to the others, and to other exports. */
void Nodes::review(Clock::time_point now, size_t exports)
{
	const size_t most_lasting = budget_.most - budget_.most / 4;
	Entries dropped;
	std::vector<Held> doubted;
	std::unique_lock lock(mutex_);
	const auto drop_while = [&](Kind kind, auto is_due) {
		while (!entries_[kind].empty() &&
		       is_due(entries_[kind].front()))
			drop(entries_[kind].begin(), dropped);
	};

	drop_while(removed, [&](const Entry &entry) {
		return now >= entry.linked_at + grace;
	});
	drop_while(passing, [&](const Entry &entry) {
		return now >= entry.used_at + lifetime;
	});
	drop_while(lasting, [&](const Entry &) {
		return budget_.held > most_lasting &&
		       entries_[lasting].size() > most_lasting / exports;
	});
	doubted = next_to_check(now);
	lock.unlock();
	for (const Held &node : doubted) {
		if (!has_links(*node))
			forget(*node);
	}
}

} // namespace p9rdmad
