// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The helper that mount(8) runs for "-t p9rdma": whom it tries, how, and how long. */
#include <libmount/libmount.h>
#include <netdb.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

#include "v9fs.hpp"

namespace mount_p9rdma
{
namespace
{

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::seconds;
using Strings = std::vector<std::string>;

/* Which mounts try again after a failure, in rising order. */
enum class Retry { never, in_background, always };

struct Failure {
	Retry retry = Retry::never;
	Strings lines;
};

/* What comes late in a boot is, at a prompt, more likely a mistake. */
Retry retry_after(int error)
{
	switch (error) {
	case ETIMEDOUT:
	case ECONNREFUSED:
	case ECONNRESET:
	case EHOSTUNREACH:
		return Retry::always;
	case ENETUNREACH:
	case ENODEV:
	case EUSERS:
	case ENOTCONN: /* 9pnet_rdma's, whatever the cause */
		return Retry::in_background;
	default:
		return Retry::never;
	}
}

std::string words_for(const Outcome &outcome)
{
	if (!outcome.cause.empty())
		return outcome.cause;
	return outcome.error == EPERM ? "only root may mount" :
					std::strerror(outcome.error);
}

/* The kernel takes only numbers. Returns an error of getaddrinfo()'s. */
int resolve(const std::string &host, Strings &addresses)
{
	addrinfo hints{};
	addrinfo *found = nullptr;

	hints.ai_socktype = SOCK_STREAM;
	if (const int error =
		    getaddrinfo(host.c_str(), nullptr, &hints, &found))
		return error;

	const Owned<addrinfo, freeaddrinfo> owned(found);

	for (char text[NI_MAXHOST]; found; found = found->ai_next) {
		if (!getnameinfo(found->ai_addr, found->ai_addrlen, text,
				 sizeof(text), nullptr, 0, NI_NUMERICHOST))
			addresses.emplace_back(text);
	}
	return 0;
}

std::string why_no_file_system()
{
	if (is_loaded("p9rdma"))
		return "the loaded p9rdma module is too old to have the file system";
	if (is_loaded("9pnet_rdma"))
		return "9pnet_rdma is loaded in place of the p9rdma module";
	return "the p9rdma module is missing, too old, or cannot load";
}

class Mounter {
public:
	explicit Mounter(const Command &command)
		: command_(command),
		  plan_(make_plan(command.source, command.own, command.sloppy))
	{
	}

	int run();

private:
	std::optional<Failure> try_once();
	bool is_mounted(const Strings &addresses) const;
	Outcome mount_at(const std::string &address);
	Outcome fall_back(const std::string &address,
			  const std::string &reason);

	const Command &command_;
	const Plan plan_;
	std::string last_reason_; /* for falling back */
};

Outcome Mounter::fall_back(const std::string &address,
			   const std::string &reason)
{
	if (!command_.fake && lacks_file_system("9p"))
		return {
			EPROTONOSUPPORT,
			reason + ", and this kernel has no 9P client of its own"
		};
	if (!plan_.suits_v9fs())
		return {
			EINVAL,
			reason +
				", and the kernel's 9P client takes no path with a comma or a quotation mark"
		};
	if (!plan_.has("v9fs") && std::exchange(last_reason_, reason) != reason)
		say("using the kernel's 9P client, as " + reason);
	return mount_v9fs(command_, plan_, address);
}

Outcome Mounter::mount_at(const std::string &address)
{
	if (const auto option = plan_.option_for_v9fs())
		return fall_back(address, "the p9rdma file system lacks '" +
						  *option + "'");
	if (plan_.has("v9fs"))
		return fall_back(address, "'v9fs' was asked for");

	Outcome outcome =
		mount_in_context(command_, { "p9rdma", command_.source,
					     plan_.options_at(address) });

	if (outcome.error == EPROTONOSUPPORT)
		return fall_back(
			address,
			"the server lacks the requests of the p9rdma file system");
	if (outcome.error == ENODEV && lacks_file_system("p9rdma"))
		return fall_back(address, why_no_file_system());
	return outcome;
}

/* "mount -a" cannot tell for the type 9p, which is listed by its address. */
bool Mounter::is_mounted(const Strings &addresses) const
{
	const auto mount = mounted_on(command_.target);

	if (mount && mount->type == "p9rdma")
		return mount->source == command_.source;
	return mount && mount->type == "9p" &&
	       std::ranges::count(addresses, mount->source) &&
	       (',' + mount->options + ',').find(",aname=" + plan_.path + ',') !=
		       std::string::npos;
}

std::optional<Failure> Mounter::try_once()
{
	const std::string host = plan_.server();
	Strings addresses;
	Failure failure;

	if (const int error = resolve(host, addresses))
		return Failure{ Retry::in_background,
				{ "cannot resolve '" + host +
				  "': " + gai_strerror(error) } };
	if (access(command_.target.c_str(), F_OK) && errno == ENOENT)
		return Failure{ Retry::in_background,
				{ "the mount point " + command_.target +
				  " does not exist" } };
	if (is_mounted(addresses))
		return {};
	for (const std::string &address : addresses) {
		const Outcome outcome = mount_at(address);

		if (!outcome.error)
			return {};
		failure.retry =
			std::max(failure.retry, retry_after(outcome.error));
		failure.lines.push_back(
			"cannot mount " + command_.source +
			(address == plan_.host ? "" : " at " + address) + ": " +
			words_for(outcome));
	}
	return failure;
}

/* As nfs(5) describes bg, fg and retry. */
int Mounter::run()
{
	const bool is_bg = plan_.has("bg");
	const Retry least = is_bg ? Retry::in_background : Retry::always;
	const Seconds longest_pause(is_bg ? 30 : 5);
	const auto end = Clock::now() + plan_.retry_time();
	Seconds pause(1);
	Strings said;

	while (const auto failure = try_once()) {
		const auto left = end - Clock::now();
		const bool is_first = said.empty();

		if (std::exchange(said, failure->lines) != failure->lines)
			std::ranges::for_each(said, say);
		if (failure->retry < least || command_.fake ||
		    left <= Seconds(0)) {
			if (!is_first)
				say("giving up on " + command_.source);
			return MNT_EX_FAIL;
		}
		if (is_first)
			say(std::string("trying again") +
			    (is_bg ? " in the background" : "") +
			    " for up to " +
			    std::to_string(plan_.retry_time().count()) +
			    " min");
		if (is_first && is_bg)
			go_to_background();
		std::this_thread::sleep_for(
			std::min<Clock::duration>(pause, left));
		pause = std::min(2 * pause, longest_pause);
	}
	if (!said.empty())
		say("mounted " + command_.source + " on " + command_.target);
	return MNT_EX_SUCCESS;
}

/* By the type that the mount has, which a line in fstab does not tell. */
int remount(const Command &command)
{
	auto mount = mounted_on(command.target);
	Outcome outcome;

	if (!mount)
		throw std::runtime_error(command.target + " is not mounted");
	if (mount->type == "p9rdma") {
		mount->options = options_to_remount(command.own, mount->options,
						    command.sloppy);
		outcome = remount_in_context(command, *mount);
	} else {
		check_v9fs_remount(
			command.own, mount->options,
			in_fstab_for(command.target).value_or(Request()).options,
			command.sloppy);
		outcome = mount_plainly(command, { "9p", command.source, "" });
	}
	if (outcome.error)
		throw std::runtime_error("cannot remount " + command.target +
					 ": " + words_for(outcome));
	return MNT_EX_SUCCESS;
}

} // namespace
} // namespace mount_p9rdma

int main(int argc, char **argv)
{
	using namespace mount_p9rdma;

	try {
		Command command;

		if (!parse_command(argc, argv, command))
			return MNT_EX_SUCCESS;
		return command.is_remount() ? remount(command) :
					      Mounter(command).run();
	} catch (const std::invalid_argument &mistake) {
		say(mistake.what());
		return MNT_EX_USAGE;
	} catch (const std::exception &error) {
		say(error.what());
		return MNT_EX_FAIL;
	}
}
