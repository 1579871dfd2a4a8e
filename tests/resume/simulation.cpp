// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "simulation.hpp"

#include <sys/mman.h>
#include <sys/xattr.h>

#include <filesystem>

#include <tools/p9rdmad/process/fd_messages.hpp>

using namespace p9rdmad;
using namespace std::chrono_literals;

/* Local files, but that the server can die on either side of a job. */
class Simulation::Crashing final : public FileSystem {
public:
	Crashing(Simulation &simulation, const std::optional<Key> &key)
		: simulation_(simulation),
		  files_(simulation.scratch.server, "client", key)
	{
	}

	int attach(Job &job, const Rule &rule, const std::string &path) override
	{
		return around([&] { return files_.attach(job, rule, path); });
	}

	int serve(Job &job, const ExportOptions &options) override
	{
		if (job.before_commit)
			job.before_commit = [this, note = job.before_commit] {
				note();
				simulation_.may_crash(Step::committing);
			};
		return around([&] { return files_.serve(job, options); });
	}

	Resumable *resumable() override
	{
		return files_.resumable();
	}

private:
	template <typename Work> int around(Work work)
	{
		simulation_.may_crash(Step::started);

		const int error = work();

		simulation_.may_crash(Step::done);
		return error;
	}

	Simulation &simulation_;
	LocalFiles files_;
};

Simulation::Simulation(bool caches_writes)
	: replies_(memfd_create("replies", 0)), mount(std::in_place)
{
	start(nullptr);
	mount->caches_writes = caches_writes;
	mount->steps.clear();
	mount->on_connect = [this] { accept(); };
	mount->server = [this] { run(); };
	REQUIRE(mount->connect() > 0 && !mount->call(version(1 << 20)).error);
	requests = 0;
}

Simulation::~Simulation()
{
	plans.clear();
	mount.reset();
}

int Simulation::note_locks(const Key &key, bool may_hold)
{
	return storage_error ?: scratch.note_locks(key, may_hold);
}

void Simulation::start(Loader *saved)
{
	sessions.reset();
	context_.reset(new SessionContext{
		scratch.exports, *this,
		[this](const Address &, const std::optional<Key> &key) {
			return std::make_unique<Crashing>(*this, key);
		} });
	recovery_.lock_holders = scratch.lock_holders;
	sessions.emplace(*context_, SessionTable::Config{ 4, 600s, 60s },
			 recovery_, replies_);
	sessions->start(saved);
}

void Simulation::review_after(std::chrono::seconds time)
{
	sessions->review(SessionTable::Clock::now() + time);
}

void Simulation::accept()
{
	if (!is_reachable)
		return mount->raise(RDMAXX_CM_ERROR, -EHOSTUNREACH);
	last_offer = mount->device.private_data;
	if (session_) /* the client has given that connection up */
		sessions->release(std::move(session_), false);

	const auto offer =
		peek<ResumeOffer>({ last_offer.data(), last_offer.size() });

	session_ = sessions->grant(*Address::parse(client_address,
						   mount->local_port),
				   offer, 0)
			   .session;
	REQUIRE(session_);
	rig_.emplace().dispatcher.allow_resuming(offer.msize.get());

	const ServerState state = sessions->state_of(*session_);
	const std::string_view bytes = bytes_of(state);

	mount->private_data = greeting('!', 34, 0, 2);
	mount->private_data.insert(mount->private_data.end(), bytes.begin(),
				   bytes.end());
	mount->raise(RDMAXX_CM_ESTABLISHED);
}

void Simulation::disconnect(bool has_ended)
{
	rig_.reset();
	if (session_)
		sessions->release(std::move(session_), has_ended);
	mount->device.inbox.clear();
	if (mount->device.running && !has_ended)
		mount->device.flush();
}

void Simulation::inflict(Fault fault)
{
	Saver saved;
	const bool loses_data = fault == Fault::power_loss ||
				fault == Fault::shutdown;

	if (fault == Fault::crash || loses_data)
		session_.reset();
	disconnect(false);
	if (fault == Fault::cut)
		return;
	/* Where it can, the supervisor syncs what its server has left. */
	recovery_.is_synced = !loses_data;
	if (disk && loses_data)
		disk->forget();
	else if (disk)
		disk->store_all();
	if (fault == Fault::restart) {
		sessions->save(saved);

		Loader loader = unpack_archive(pack_archive(saved));

		return start(&loader);
	}
	if (fault != Fault::crash) {
		recovery_.synced_verifier =
			fault == Fault::reboot ? recovery_.verifier : 0;
		recovery_.verifier++;
	}
	if (fault == Fault::power_loss)
		replies_ = Fd(memfd_create("replies", 0));
	start(nullptr);
}

std::optional<Fault> Simulation::planned(Step step)
{
	for (const Plan &plan : plans) {
		if (plan.request == requests - 1 && plan.step == step)
			return plan.fault;
	}
	return {};
}

void Simulation::may_crash(Step step)
{
	if (const std::optional<Fault> fault = planned(step)) {
		crash_ = *fault;
		throw Crash();
	}
}

void Simulation::serve(const Message &request)
{
	NinePPeer &device = mount->device;
	const bool is_placed = request.type() & Placed;
	const bool writes = request.type() == (Twrite | Placed);
	const size_t offset = is_placed ? request.address() - Rig::base : 0;
	Data data(is_placed ? request.count() : 0);

	requests++;
	if (const auto fault = planned(Step::sent))
		return inflict(*fault);
	REQUIRE(!writes || device.move(request, data, true));
	rig_->memory = Data(offset);
	rig_->memory.insert(rig_->memory.end(), data.begin(), data.end());
	rig_->from_client(request);
	try {
		rig_->serve([this](Job &job) { return session_->serve(job); });
	} catch (const Crash &) {
		return inflict(crash_);
	}
	if (const auto fault = planned(Step::recorded))
		return inflict(*fault);
	data = Message(rig_->memory).from(offset);
	REQUIRE(!is_placed || writes || device.move(request, data, false));
	for (Message &reply : rig_->take_replies()) {
		on_reply(reply);
		device.deliver(reply);
	}
	if (const auto fault = planned(Step::answered))
		inflict(*fault);
}

void Simulation::run()
{
	while (rig_ && !mount->device.inbox.empty()) {
		const Message request = mount->take();

		if (request.empty())
			disconnect(true);
		else
			serve(request);
	}
}

bool Simulation::is_locked(const std::string &name, off_t offset) const
{
	const Fd file(open((scratch / name).c_str(), O_RDWR));
	struct flock record = { F_WRLCK, SEEK_SET, offset, 1, 0 };

	REQUIRE(!fcntl(file.get(), F_OFD_GETLK, &record));
	return record.l_type != F_UNLCK;
}

std::string Simulation::snapshot() const
{
	const std::string top = scratch / "";
	std::set<std::string> lines;
	std::string text;

	for (const auto &entry :
	     std::filesystem::recursive_directory_iterator(top)) {
		const std::string name =
			entry.path().string().substr(top.size());
		const struct stat status = scratch.status(name);
		char value[16] = "";

		lgetxattr(entry.path().c_str(), "user.x", value,
			  sizeof(value) - 1);
		lines.insert(
			name + ' ' + std::to_string(status.st_mode) + ' ' +
			value + ' ' +
			std::to_string(
				std::min<time_t>(status.st_mtime, 1000)) +
			' ' +
			std::to_string(std::hash<std::string>()(
				S_ISREG(status.st_mode) ? scratch.read(name) :
							  "")));
	}
	for (const std::string &line : lines)
		text += line + '\n';
	return text;
}
