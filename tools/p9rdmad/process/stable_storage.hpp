/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What p9rdmad keeps on disk, for the supervisor and its helpers. */
#pragma once

#include <tools/p9rdmad/session/session_table.hpp>

namespace p9rdmad
{

/* The file "state". */
struct StoredState {
	static constexpr unsigned format = 1;

	Key key{};
	std::string boot_id; /* of the machine that last served */
	u64 verifier = 0;
	u64 synced_verifier = 0;
	/* It stopped in order, with its exports on disk. */
	bool is_synced = false;

	/* Throws std::runtime_error. */
	static StoredState parse(const std::string &text);
	std::string text() const;
};

/* The calls may wait for a disk, and throw. */
class StableStorage {
public:
	/* Keeps nothing, so no mount outlasts this process's crash. */
	StableStorage();
	/*
	 * Makes @directory if need be, and keeps any other p9rdmad out of it. If it has
	 * a key but cannot be written, that is logged, and the key is used.
	 */
	StableStorage(std::string directory, const std::string &boot_id);

	/* For a server that is about to start. */
	Recovery recovery() const;
	void note_holder(Holding kind, const Key &mount, bool may_hold) const;
	/* Fills an empty @replies with any that the last server left as it stopped. */
	void take_replies(const Fd &replies) const;
	/* Gives the next server a new verifier, even if that cannot be stored. */
	void note_possible_loss();
	/* Once nothing is served, and the exports have been synced. */
	void note_synced(const Fd &replies);

	/* Whether the last server is known to have got that far. */
	bool was_synced() const
	{
		return has_replies_ && !is_stale_;
	}

private:
	void store_state() const;
	std::string directory_of(Holding kind) const;
	std::set<Key> holders_of(Holding kind) const;

	const std::string directory_;
	Fd lock_;
	StoredState state_;
	bool has_replies_ = false;
	/* The disk will go on saying that the last server stopped in order. */
	bool is_stale_ = false;
};

std::string this_boot();

} // namespace p9rdmad
