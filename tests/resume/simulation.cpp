// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "simulation.hpp"

#include <sys/mman.h>

#include <tools/p9rdmad/process/fd_messages.hpp>

#include "snapshot.hpp"

using namespace p9rdmad;
using namespace std::chrono_literals;

/* Local files, but that the server can die on either side of a job. */
class Simulation::Crashing final : public FileSystem {
public:
	Crashing(Simulation &simulation,
		 const std::optional<p9rdmad::HandleKeys> &keys)
		: simulation_(simulation),
		  files_(simulation.scratch.server, "client", keys)
	{
	}

	int attach(Job &job, const Rule &rule, const std::string &path) override
	{
		return around([&] { return files_.attach(job, rule, path); });
	}

	int serve(Job &job, const ExportOptions &options) override
	{
		if (job.request.tag == no_tag && job.request.type != tversion)
			return serve_folded(job, options);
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
	int serve_folded(Job &job, const ExportOptions &options)
	{
		const int error = files_.serve(job, options);

		simulation_.may_crash(simulation_.has_started_ ?
					      Step::prefetched :
					      Step::unfolded);
		return error;
	}

	template <typename Work> int around(Work work)
	{
		simulation_.has_started_ = true;
		simulation_.may_crash(Step::started);

		const int error = work();

		/* A user's thread makes an errno of what is thrown there. */
		if (simulation_.crash_)
			throw Crash();
		simulation_.may_crash(Step::done);
		return error;
	}

	Simulation &simulation_;
	LocalFiles files_;
};

Simulation::Simulation(WithNoMount how)
	: scratch(how.switches, 10000), delegates_(how.delegates),
	  replies_(memfd_create("replies", 0))
{
	start(nullptr);
}

Simulation::Simulation(bool caches_writes, u8 extension)
	: Simulation(WithNoMount{})
{
	highest_version = extension;
	add_link().mount.caches_writes = caches_writes;
	REQUIRE(mount->connect() > 0 && !mount->call(version(1 << 20)).error);
	requests = 0;
}

Simulation::~Simulation()
{
	plans.clear();
	choose_fault = nullptr;
	second_mount_.reset();
	mount.reset();
}

Simulation::Link &Simulation::add_link()
{
	static const char *const second_address = "192.0.2.2";

	REQUIRE(!second_mount_);

	Link &link =
		mount ? links_.emplace_back(second_mount_.emplace(),
					    second_address) :
			links_.emplace_back(mount.emplace(), client_address);

	link.mount.steps.clear();
	link.mount.on_connect = [this, &link] { accept(link); };
	link.mount.server = [this, &link] { run(link); };
	/* It may be waiting for the other to reclaim its locks. */
	link.mount.on_pause = [this, &link] {
		for (Link &other : links_) {
			if (&other != &link)
				other.mount.idle(500);
		}
	};
	return link;
}

FakeFs &Simulation::add_mount(u32 msize)
{
	Link &link = add_link();

	link.mount.options.msize = msize;
	REQUIRE(link.fs.attach() > 0);
	if (delegates_)
		link.fs.ask(p9rdma_fs_start_leasing, link.fs.root);
	return link.fs;
}

void Simulation::idle(u32 ms)
{
	for (Link &link : links_)
		link.mount.idle(ms);
}

bool Simulation::is_connected(const FakeMount &it) const
{
	return std::ranges::any_of(links_, [&](const Link &link) {
		return &link.mount == &it && link.rig;
	});
}

bool Simulation::server_has_fid(u32 fid)
{
	return links_.front().session->files().resumable()->has_fid(fid);
}

bool Simulation::server_has_fids()
{
	return !links_.front().session->files().resumable()->has_no_fids();
}

int Simulation::note_holder(Holding kind, const Key &key, bool may_hold)
{
	return storage_error ?: scratch.note_holder(kind, key, may_hold);
}

/* A process that ends leaves its records as they are. */
void Simulation::restart_delegations()
{
	const std::set<Key> holders = scratch.delegation_holders,
			    writers = scratch.writers;

	sessions.reset();
	std::destroy_at(&delegations());
	std::construct_at(&delegations(), scratch, 1000);
	delegations().table.shortest_pause = {};
	delegations().renewal = 1h;
	delegations().lease = 1h;
	delegations().start(scratch.delegation_holders = holders,
			    scratch.writers = writers);
	/* A Trestore blocks until each is back, and here no other could run meanwhile. */
	for (const Key &key : holders)
		p9rdmad::Delegations::Mount(delegations(), key, "").end_lease();
	scratch.watch_error = 0;
	scratch.server.patience = {};
	scratch.server.least_room = 1 << 20;
}

void Simulation::start(Loader *saved)
{
	if (delegates_)
		restart_delegations();
	sessions.reset();
	context_.reset(new SessionContext{
		scratch.exports, *this,
		[this](const Address &,
		       const std::optional<p9rdmad::HandleKeys> &keys) {
			return std::make_unique<Crashing>(*this, keys);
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

void Simulation::accept(Link &link)
{
	if (!is_reachable)
		return link.mount.raise(RDMAXX_CM_ERROR, -EHOSTUNREACH);
	last_offer = link.mount.device.private_data;
	release(link, false); /* the client has given that connection up */

	const auto offer =
		peek<ResumeOffer>({ last_offer.data(), last_offer.size() });

	link.session = sessions->grant(*Address::parse(link.address,
						       link.mount.local_port),
				       offer, 0)
			       .session;
	REQUIRE(link.session);
	link.session->set_waker([&link] { link.has_events = true; });

	const u8 version = std::min(offer.terms.version, highest_version);
	const ServerState state = sessions->state_of(*link.session);
	const std::string_view bytes = bytes_of(state);
	Data &answer = link.mount.private_data = greeting('!', 34, 0, version);

	link.rig.emplace().allow_resuming(offer.msize.get(), version);
	answer.insert(answer.end(), bytes.begin(), bytes.end());
	link.mount.raise(RDMAXX_CM_ESTABLISHED);
}

void Simulation::release(Link &link, bool has_ended)
{
	if (!link.session)
		return;
	link.session->set_waker(nullptr);
	sessions->release(std::move(link.session), has_ended);
}

void Simulation::disconnect(Link &link, bool has_ended)
{
	link.rig.reset();
	release(link, has_ended);
	link.mount.device.inbox.clear();
	if (link.mount.device.running && !has_ended)
		link.mount.device.flush();
}

void Simulation::inflict(Fault fault)
{
	Saver saved;
	const bool loses_data = fault == Fault::power_loss ||
				fault == Fault::shutdown;

	for (Link &link : links_) {
		if (fault == Fault::crash || loses_data)
			link.session.reset();
		disconnect(link, false);
	}
	if (fault == Fault::cut)
		return;
	/* Where it can, the supervisor syncs what its server has left. */
	recovery_.is_synced = !loses_data;
	if (disk && loses_data)
		disk->forget();
	else if (disk)
		disk->store_all();
	if (fault == Fault::restart) {
		delegations().end_write_leases();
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
	if (!request_)
		return {};
	for (const Plan &plan : plans) {
		if (plan.request == requests - 1 && plan.step == step)
			return plan.fault;
	}
	return choose_fault ? choose_fault(*request_, step) : std::nullopt;
}

void Simulation::may_crash(Step step)
{
	crash_ = planned(step);
	if (crash_)
		throw Crash();
}

void Simulation::deliver_replies(Link &link)
{
	for (Message &reply : link.rig->take_replies()) {
		on_reply(reply);
		link.mount.device.deliver(reply);
	}
}

void Simulation::serve(Link &link, const Message &request)
{
	NinePPeer &device = link.mount.device;
	Rig &rig = *link.rig;
	const bool is_placed = request.type() & Placed;
	const bool writes = is_placed &&
			    p9rdma::is_write(request.type() & ~Placed);
	const size_t offset = is_placed ? request.address() - Rig::base : 0;
	Data data(is_placed ? request.count() : 0);

	requests++;
	has_started_ = false;
	if (const auto fault = planned(Step::sent))
		return inflict(*fault);
	REQUIRE(!writes || device.move(request, data, true));
	rig.memory = Data(offset);
	rig.memory.insert(rig.memory.end(), data.begin(), data.end());
	rig.from_client(request);
	try {
		rig.serve([&](Job &job) { return link.session->serve(job); });
	} catch (const Crash &) {
		return inflict(*std::exchange(crash_, {}));
	}
	if (const auto fault = planned(Step::recorded))
		return inflict(*fault);
	data = Message(rig.memory).from(offset);
	REQUIRE(!is_placed || writes || device.move(request, data, false));
	deliver_replies(link);
	if (const auto fault = planned(Step::answered))
		inflict(*fault);
}

void Simulation::run(Link &link)
{
	while (link.rig && !link.mount.device.inbox.empty()) {
		const Message request = link.mount.take();

		request_ = &request;
		if (request.empty())
			disconnect(link, true);
		else
			serve(link, request);
		request_ = nullptr;
	}

	/* By the client's clock, as no real time passes. */
	const bool renews = delegates_ &&
			    link.mount.now_ms >= link.renewed_ms + 3000;

	if ((!std::exchange(link.has_events, false) && !renews) || !link.rig)
		return;

	const auto renewal = delegations().renewal;

	if (renews) {
		link.renewed_ms = link.mount.now_ms;
		delegations().renewal = {};
	}
	link.rig->dispatcher.wake();
	link.rig->serve([&](Job &job) { return link.session->serve(job); });
	delegations().renewal = renewal;
	deliver_replies(link);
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
	return snapshot_of(scratch / "");
}
