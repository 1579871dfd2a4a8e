// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Running an operation on both sides, and judging a difference. */
#include "comparison.hpp"

#include <cstring>
#include <filesystem>
#include <sstream>

#include <tools/p9rdmad/files/user_thread.hpp>

using p9rdmad::Fd;

Comparison::Comparison(bool switches)
	: Simulation(WithNoMount{ switches }), switches_(switches)
{
	scratch.set_exports("@/export *(rw,no_root_squash)");
	disk.emplace(scratch / "");
	mounts_[0] = &add_mount(most_data + 24);
	mounts_[1] = &add_mount();
}

Comparison::~Comparison()
{
	choose_fault = nullptr;
	for (Descriptor &file : descriptors) {
		stop_waiting(file);
		fs_of(file.process).close(file.remote);
	}
}

int Comparison::must(int result)
{
	if (result < 0)
		throw Failure{ -result };
	return result;
}

long Comparison::sys(long result)
{
	if (result < 0)
		throw Failure{ errno };
	return result;
}

/* A time counts only if it was set, which is to less than 1000. */
std::string Comparison::text_for(const p9rdma_status &status)
{
	std::ostringstream text;

	text << std::oct << status.mode << std::dec << ' ' << status.uid << ':'
	     << status.gid << " size "
	     << (S_ISDIR(status.mode) ? 0 : status.size);
	if (status.mtime.seconds < 1000)
		text << " time " << status.mtime.seconds << '.'
		     << status.mtime.nanoseconds;
	return text.str();
}

std::string Comparison::text_for(const struct stat &status)
{
	p9rdma_status same{};

	same.mode = status.st_mode;
	same.uid = status.st_uid;
	same.gid = status.st_gid;
	same.size = status.st_size;
	same.mtime = { status.st_mtim.tv_sec, u32(status.st_mtim.tv_nsec) };
	return text_for(same);
}

std::string Comparison::with_links(const p9rdma_status &status) const
{
	return text_for(status) + " links " +
	       std::to_string(status.links - disk->has_link_to(status.inode));
}

struct stat Comparison::status_of(const Fd &file)
{
	struct stat status;

	sys(fstat(file.get(), &status));
	return status;
}

Comparison::Path Comparison::parent_of(const Path &path)
{
	return std::filesystem::path(path).parent_path();
}

/* It lies within @path, and so ends in a null. */
std::string_view Comparison::name_of(const Path &path)
{
	return std::string_view(path).substr(path.rfind('/') + 1);
}

FakeFs &Comparison::fs_of(const Process &who)
{
	FakeFs &fs = *mounts_[who.mount];

	fs.user = { who.user.uid, who.user.gid, who.user.groups };
	return fs;
}

/* Neither of these two follows a link. */
p9rdma_entry Comparison::find(const Process &who, const Path &path)
{
	FakeFs &fs = fs_of(who);
	p9rdma_entry found = fs.root;

	for (const std::string name : std::filesystem::path(path))
		must(fs.look_up(p9rdma_entry(found), name, found));
	return found;
}

Fd Comparison::find_locally(const Path &path) const
{
	Fd found(::open((local_ / "").c_str(), O_PATH));

	for (const std::string name : std::filesystem::path(path))
		found = Fd(int(sys(openat(found.get(), name.c_str(),
					  O_PATH | O_NOFOLLOW))));
	return found;
}

std::vector<std::pair<Comparison::Path, mode_t>> Comparison::paths() const
{
	const std::string top = local_ / "";
	std::vector<std::pair<Path, mode_t>> found = { { "", S_IFDIR } };

	for (const auto &entry :
	     std::filesystem::recursive_directory_iterator(top)) {
		const Path path = entry.path().string().substr(top.size());

		found.emplace_back(path, local_.status(path).st_mode & S_IFMT);
	}
	std::ranges::sort(found);
	return found;
}

void Comparison::fail(const std::string &why) const
{
	std::string text = why + "\nafter:\n";

	for (const std::string &line : history_)
		text += "  " + line + '\n';
	text += "p9rdmad's log ends:\n";
	for (size_t at = std::max<size_t>(logged.size(), 5) - 5;
	     at < logged.size(); at++)
		text += "  " + logged[at] + '\n';
	throw std::runtime_error(text);
}

void Comparison::compare_trees()
{
	const std::string theirs = snapshot(), ours = snapshot_of(local_ / "");

	if (theirs != ours)
		fail("the export has\n" + theirs + "and not\n" + ours);
}

void Comparison::note_fault(Fault fault, Step step)
{
	history_.push_back("fault " + std::to_string(int(fault)) + " at step " +
			   std::to_string(int(step)));
	tally["fault " + std::to_string(int(fault))]++;
	if (fault == Fault::cut || fault == Fault::restart)
		return;
	losses_++;
	for (Descriptor &file : descriptors)
		file.may_be_lost = true;
	if (fault == Fault::power_loss)
		std::ranges::fill(is_in_doubt_, true);
	if (step == Step::started || step == Step::done ||
	    (step == Step::committing && fault == Fault::shutdown))
		is_in_doubt_[active_] = true;
}

Comparison::Outcome Comparison::attempt(const Side &side)
{
	try {
		return { 0, side() };
	} catch (const Failure &failure) {
		return { failure.error, std::strerror(failure.error) };
	}
}

Comparison::Outcome Comparison::attempt_locally(const Process &who,
						const Side &side) const
{
	Outcome outcome;
	const auto work = [&] {
		umask(who.umask);
		outcome = attempt(side);
		umask(0);
		return 0;
	};

	REQUIRE(!(switches_ ? p9rdmad::run_as(who.user, work) : work()));
	return outcome;
}

bool Comparison::is_gone(const Descriptor &file) const
{
	return file.may_be_lost && !status_of(file.local).st_nlink;
}

/* The locks on a file that has gone cannot be reclaimed. */
bool Comparison::is_allowed(const Operation &operation, int error) const
{
	const int mount = operation.who.mount;

	if (error == EIO && operation.is_only_once && is_in_doubt_[mount])
		return true;
	return (error == ESTALE ||
		(error == EIO &&
		 mounts_[mount]->mount.logged("lost a lock"))) &&
	       std::ranges::any_of(operation.files, [&](const Descriptor *it) {
		       return is_gone(*it);
	       });
}

/* It must have been done whole, or not at all. */
bool Comparison::find_out(const Operation &operation)
{
	bool was_done;

	if (operation.catch_up) {
		was_done = operation.catch_up();
	} else {
		was_done = snapshot() != snapshot_of(local_ / "");
		if (was_done)
			attempt_locally(operation.who, operation.local);
	}
	compare_trees();
	return was_done;
}

int Comparison::compare(const Operation &operation)
{
	const Process &who = operation.who;

	active_ = who.mount;
	if (is_connected(mounts_[active_]->mount))
		is_in_doubt_[active_] = false;
	while (history_.size() > 30)
		history_.pop_front();
	history_.push_back("user " + std::to_string(who.user.uid) +
			   " of mount " + std::to_string(who.mount) + ": " +
			   operation.name + ' ' + operation.details);

	const Outcome remote = attempt(operation.remote);

	history_.back() += " -> " + remote.second;
	if (is_allowed(operation, remote.first)) {
		const bool was_done = find_out(operation);

		tally[remote.first == ESTALE ? "gone" :
		      was_done		     ? "cut short, and done" :
					       "cut short, and not done"]++;
		return was_done ? 0 : -1;
	}

	const Outcome local = attempt_locally(who, operation.local);

	if (remote != local)
		fail(operation.name + " gave \"" + remote.second +
		     "\" and not \"" + local.second + '"');
	tally[local.first ? local.second : operation.name]++;
	return local.first;
}

/* The server may still have it. If not, that is all that its users may be told. */
void Comparison::close_if_gone()
{
	std::set<ino_t> gone;

	for (Descriptor &file : descriptors) {
		if (!is_gone(file))
			continue;
		gone.insert(file.inode);
		stat(file);
	}
	for (auto at = descriptors.begin(); at != descriptors.end();) {
		Descriptor &file = *at++;

		if (gone.contains(file.inode))
			close(file);
	}
}

void Comparison::settle()
{
	const auto chooser = std::exchange(choose_fault, nullptr);

	if (server_logged("cannot take over"))
		fail("a restart has lost what the last server left");
	close_if_gone();
	wake_waiters();
	choose_fault = chooser;
}
