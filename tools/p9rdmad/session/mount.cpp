// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "mount.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

/* For an export that cannot be served yet. A client gives up after twice that. */
constexpr std::chrono::minutes longest_wait(5);
constexpr std::chrono::seconds retry_delay(1);

} // namespace

Mount::Mount(const CurrentExports &exports, const Address &client,
	     std::unique_ptr<FileSystem> files)
	: exports_(exports), client_(client), files_(std::move(files))
{
}

Mount::~Mount()
{
	if (mounted_)
		log(client_.text() + ": unmounted '" + *mounted_ + "'");
}

int Mount::refuse(int error, const std::string &why) const
{
	log_limited(client_.text() + ": refused: " + why);
	return error;
}

/* The innermost export that holds @path. An empty one becomes the only export. */
int Mount::choose_rule(const std::vector<Rule> &rules, std::string &path,
		       std::optional<Rule> &rule) const
{
	if (!rules.empty() && rules.front().path.empty()) {
		rule = rules.front();
		return 0;
	}
	if (path.empty() && rules.size() > 1)
		return refuse(
			EINVAL,
			"there are several exports, and aname= names none");
	path = path.empty() && !rules.empty() ? rules.front().path :
						normal_path(path);
	for (const Rule &each : rules) {
		if (is_within(path, each.path))
			rule = each;
	}
	return rule ? 0 :
		      refuse(EACCES, "'" + path + "' is not exported to it");
}

/* Each user of a mount attaches again, perhaps after exports have been added. */
int Mount::attach(Job &job)
{
	const std::shared_ptr<const Exports> exports = exports_.get();
	const Host host = exports_.host_at(client_);
	std::unique_lock lock(mutex_);
	std::string path(text_in(job.request.as<p9::Tattach>().aname));
	std::optional<Rule> rule;

	if (!export_) {
		if (const int error =
			    choose_rule(exports->rules_for(host), path, rule))
			return error;
	} else {
		rule = exports->rule_for(*export_, host);
		if (!export_->empty())
			path = path.empty() ? *export_ : normal_path(path);
		if (!rule || !(export_->empty() || is_within(path, *export_)))
			return refuse(EACCES,
				      "'" + path + "' is not in its export");
	}
	if (!has_right_port(client_, rule->options))
		return refuse(EACCES, "its port is not privileged");
	export_ = rule->path;
	lock.unlock();
	if (const int error = files_->attach(job, *rule, path))
		return refuse(error,
			      "'" + path + "': " +
				      std::generic_category().message(error));
	lock.lock();
	if (!mounted_) {
		mounted_ = path;
		log(client_.text() + ": mounted '" + path + "'" +
		    (rule->options.read_only ? " read-only" : ""));
	}
	return 0;
}

/* The handle says which export it is for, and that must still be this client's. */
int Mount::try_restore(Job &job)
{
	const std::shared_ptr<const Exports> exports = exports_.get();
	const Host host = exports_.host_at(client_);
	std::unique_lock lock(mutex_);
	const std::optional<std::string> known = export_;

	lock.unlock();
	for (const Rule &rule : exports->rules_for(host)) {
		if ((known && rule.path != *known) ||
		    !has_right_port(client_, rule.options))
			continue;

		const int error = files_->resumable()->restore(job, rule);

		if (error == ENOKEY)
			continue;
		lock.lock();
		export_ = export_.value_or(rule.path);
		if (!mounted_ && error != Job::try_later) {
			mounted_ = rule.path;
			log(client_.text() + ": resumed '" + rule.path + "'");
		}
		return error;
	}
	if (exports->is_in_doubt(host))
		return Job::try_later;
	return refuse(
		ESTALE,
		"a handle was not given to it for any export that it has");
}

/* A disk or a name service that is late is a pause, like a server that is. */
int Mount::restore(Job &job)
{
	std::unique_lock lock(mutex_);

	if (Clock::now() < retry_at_)
		return Job::try_later;
	lock.unlock();

	const int error = try_restore(job);
	const Clock::time_point now = Clock::now();

	lock.lock();
	if (error != Job::try_later) {
		waiting_since_.reset();
		return error;
	}
	if (!waiting_since_) {
		waiting_since_ = now;
		log_limited(client_.text() +
			    ": waiting until its export can be served");
	}
	if (now >= *waiting_since_ + longest_wait)
		return ESTALE;
	retry_at_ = now + retry_delay;
	return error;
}

void Mount::save(Saver &out)
{
	const std::lock_guard lock(mutex_);

	out.put(export_.value_or(""), mounted_.value_or(""));
	files_->resumable()->save(out);
}

void Mount::load(Loader &in)
{
	for (std::optional<std::string> *path : { &export_, &mounted_ }) {
		if (std::string text = in.text(); !text.empty())
			*path = std::move(text);
	}
	files_->resumable()->load(in);
}

std::optional<ExportOptions> Mount::current_options()
{
	const u64 generation = exports_.generation();
	const std::lock_guard lock(mutex_);

	if (!export_ || generation == generation_)
		return options_;

	const std::shared_ptr<const Exports> exports = exports_.get();
	const std::optional<Rule> rule =
		exports->rule_for(*export_, exports_.host_at(client_));

	generation_ = generation;
	if (rule && has_right_port(client_, rule->options))
		options_ = rule->options;
	else if (std::exchange(options_, std::nullopt))
		log(client_.text() + ": '" + *export_ +
		    "' is no longer exported to it");
	return options_;
}

int Mount::serve(Job &job)
{
	Request &request = job.request;

	if (request.type == tattach)
		return attach(job);
	if (request.type == trestore)
		return restore(job);

	const std::optional<ExportOptions> options = current_options();
	const bool lets_go = request.type == tclunk ||
			     request.type == tversion ||
			     request.type == tnotify ||
			     (request.type == tlock && !request.takes_lock());
	/* Whether a Topenat would change anything depends on what it finds. */
	const bool modifies = request.has(p9::modifies) &&
			      request.type != topenat;

	if (!options && lets_go)
		return files_->serve(job, { .all_squash = true });
	if (options && !(options->read_only && modifies))
		return files_->serve(job, *options);
	if (request.ends_fid()) {
		request.turn_into_clunk();
		files_->serve(job, { .all_squash = true });
	}
	return options ? EROFS : EACCES;
}

} // namespace p9rdmad
