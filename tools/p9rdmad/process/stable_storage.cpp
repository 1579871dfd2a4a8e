// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "stable_storage.hpp"

#include <nettle/base16.h>
#include <sys/file.h>
#include <sys/sendfile.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

namespace fs = std::filesystem;

std::string hex(const Key &key)
{
	std::string text(BASE16_ENCODE_LENGTH(key.size()), '\0');

	base16_encode_update(text.data(), key.size(), key.data());
	return text;
}

std::optional<Key> key_in(const std::string &text)
{
	base16_decode_ctx context;
	size_t length = 0;
	Key key;

	base16_decode_init(&context);
	if (text.size() != BASE16_ENCODE_LENGTH(key.size()) ||
	    !base16_decode_update(&context, &length, key.data(), text.size(),
				  text.data()) ||
	    length != key.size())
		return {};
	return key;
}

Fd open_file(const std::string &path, int flags)
{
	return Fd(check(open(path.c_str(), flags | O_CLOEXEC, 0600), path));
}

void sync_path(const std::string &path)
{
	check(fsync(open_file(path, O_RDONLY).get()), path);
}

/* A crash leaves the old file, or the whole of the new one. */
void replace(const std::string &path,
	     const std::function<void(const Fd &)> &fill)
{
	const std::string fresh = path + ".new";

	fill(open_file(fresh, O_WRONLY | O_CREAT | O_TRUNC));
	sync_path(fresh);
	fs::rename(fresh, path);
	sync_path(fs::path(path).parent_path());
}

/* Holes stay holes. */
void copy_file(const Fd &from, const Fd &to)
{
	const std::string what = "cannot copy the replies";

	for (off_t at = 0; (at = lseek(from.get(), at, SEEK_DATA)) >= 0;) {
		const off_t end = check(lseek(from.get(), at, SEEK_HOLE), what);

		check(lseek(to.get(), at, SEEK_SET), what);
		while (at < end)
			check(sendfile(to.get(), from.get(), &at, end - at),
			      what);
	}
	check(ftruncate(to.get(), check(lseek(from.get(), 0, SEEK_END), what)),
	      what);
}

/* The last p9rdmad may be taking a moment to go. */
void lock_out_others(const Fd &directory, const std::string &path)
{
	using namespace std::chrono_literals;

	for (int tries = 20;
	     flock(directory.get(), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	     std::this_thread::sleep_for(100ms)) {
		if (!tries--)
			throw std::runtime_error("another p9rdmad is using " +
						 path +
						 ", so the port is in use");
	}
}

/* Throws no std::system_error, which a caller could take for a lack of a disk. */
std::optional<StoredState> read_state(const std::string &path)
{
	try {
		if (!fs::exists(path))
			return {};
		return StoredState::parse(
			(std::ostringstream() << std::ifstream(path).rdbuf())
				.str());
	} catch (const std::runtime_error &error) {
		throw std::runtime_error(path + ": " + error.what());
	}
}

/* The same @reason gives the same verifier. */
void change_verifier(StoredState &state, std::string_view reason)
{
	const Key code = Signer(state.key).sign("verifier " +
						std::to_string(state.verifier) +
						' ' + std::string(reason));

	std::memcpy(&state.verifier, code.data(), sizeof(state.verifier));
	state.verifier |= 1;
}

/* Not at random, so that each start in a boot agrees even if none can store it. */
void note_boot(StoredState &state, const std::string &boot_id)
{
	state.synced_verifier = state.is_synced ? state.verifier : 0;
	state.boot_id = boot_id;
	change_verifier(state, boot_id);
}

} // namespace

StoredState StoredState::parse(const std::string &text)
{
	std::istringstream in(text);
	std::string key;
	unsigned found = 0;
	StoredState state;
	const auto field = [&](const std::string &name, auto &value) {
		std::string word;

		if (!(in >> word >> value) || word != name)
			throw std::runtime_error("'" + name +
						 "' is missing or wrong");
	};

	field("format", found);
	if (found != format)
		throw std::runtime_error("its format is " +
					 std::to_string(found) +
					 ", which needs a later p9rdmad");
	field("key", key);
	field("boot_id", state.boot_id);
	field("verifier", state.verifier);
	field("synced_verifier", state.synced_verifier);
	field("synced", state.is_synced);

	const std::optional<Key> decoded = key_in(key);

	if (!decoded)
		throw std::runtime_error("'key' is not 32 hexadecimal digits");
	state.key = *decoded;
	return state;
}

std::string StoredState::text() const
{
	std::ostringstream out;

	out << "format " << format << "\nkey " << hex(key) << "\nboot_id "
	    << boot_id << "\nverifier " << verifier << "\nsynced_verifier "
	    << synced_verifier << "\nsynced " << is_synced << '\n';
	return out.str();
}

std::string this_boot()
{
	std::string id = "unknown";

	std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
	return id;
}

StableStorage::StableStorage() : state_{ random_value<Key>(), {}, random_id() }
{
}

StableStorage::StableStorage(std::string directory, const std::string &boot_id)
	: directory_(std::move(directory)), state_{ random_value<Key>(), {} }
{
	const std::string path = directory_ + "/state";

	fs::create_directories(directory_);
	lock_ = open_file(directory_, O_RDONLY);
	lock_out_others(lock_, directory_);

	const std::optional<StoredState> found = read_state(path);

	state_ = found.value_or(state_);
	/* What the last machine had not written to disk is gone. */
	if (state_.boot_id != boot_id)
		note_boot(state_, boot_id);
	has_replies_ = std::exchange(state_.is_synced, false);
	try {
		if (!has_replies_)
			unlink((directory_ + "/replies").c_str());
		store_state();
		fs::create_directory(directory_ + "/locks");
		fs::create_directory(directory_ + "/delegations");
	} catch (const std::system_error &error) {
		if (!found)
			throw;
		log("warning: going on with the stored key, but cannot write to " +
		    directory_ + ": " + error.code().message());
		/* The next start will take the stored verifier's data to be safe. */
		is_stale_ = found->is_synced;
		if (is_stale_) {
			state_ = *found;
			note_boot(state_, boot_id);
			state_.is_synced = false;
		}
	}
	if (!found)
		log("made a new key in " + directory_);
}

void StableStorage::store_state() const
{
	const std::string path = directory_ + "/state", text = state_.text();

	replace(path, [&](const Fd &file) { write_all(file, text, path); });
}

std::string StableStorage::directory_of(Holding kind) const
{
	constexpr std::array names = { "/locks", "/delegations",
				       "/write-delegations" };

	return directory_ + names.at(static_cast<size_t>(kind));
}

std::set<Key> StableStorage::holders_of(Holding kind) const
{
	std::set<Key> holders;

	if (directory_.empty() || !fs::exists(directory_of(kind)))
		return holders;
	for (const fs::path &path :
	     fs::directory_iterator(directory_of(kind))) {
		if (const std::optional<Key> mount = key_in(path.filename()))
			holders.insert(*mount);
	}
	return holders;
}

Recovery StableStorage::recovery() const
{
	return { .key = state_.key,
		 .verifier = state_.verifier,
		 .synced_verifier = state_.synced_verifier,
		 .lock_holders = holders_of(Holding::locks),
		 .delegation_holders = holders_of(Holding::delegations),
		 .writers = holders_of(Holding::write_delegations) };
}

/* Locks are served with no record, but a delegation is a promise that needs one. */
void StableStorage::note_holder(Holding kind, const Key &mount,
				bool may_hold) const
{
	const std::string holders = directory_of(kind),
			  path = holders + '/' + hex(mount);

	if (directory_.empty() && kind == Holding::locks)
		return;
	if (directory_.empty())
		fail("there is no --state-dir", EROFS);
	if (may_hold) {
		if (fs::create_directory(holders))
			sync_path(directory_);
		open_file(path, O_WRONLY | O_CREAT);
	} else if (fs::exists(path)) {
		fs::remove(path);
	} else if (access(holders.c_str(), W_OK) &&
		   (errno == EROFS || errno == ENOENT)) {
		return; /* otherwise, an earlier removal may not be on the disk yet */
	}
	sync_path(holders);
}

void StableStorage::take_replies(const Fd &replies) const
{
	const std::string path = directory_ + "/replies";

	if (has_replies_ && fs::exists(path) &&
	    !lseek(replies.get(), 0, SEEK_END))
		copy_file(open_file(path, O_RDONLY), replies);
	if (!is_stale_)
		return;
	/* A later start may find that file again, and no client may take it for ours. */
	unlink(path.c_str());

	ReplyCaches caches(replies, 0);

	for (ReplyCache::Record *record : caches.take_left())
		record->id = random_id();
}

/* At random, so that two losses differ even if neither can be stored. */
void StableStorage::note_possible_loss()
{
	change_verifier(state_, bytes_of(random_id()));
	try {
		if (!directory_.empty())
			store_state();
	} catch (const std::system_error &error) {
		log_limited(error.what());
	}
}

void StableStorage::note_synced(const Fd &replies)
{
	if (directory_.empty())
		return;
	replace(directory_ + "/replies",
		[&](const Fd &file) { copy_file(replies, file); });
	state_.is_synced = true;
	store_state();
}

} // namespace p9rdmad
