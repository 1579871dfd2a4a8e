// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "resolver.hpp"

#include <netdb.h>

#include <algorithm>

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{
namespace
{

/* Returns an EAI_ code. */
int addresses_of(const std::string &host, std::vector<Network> &networks)
{
	addrinfo hints{};
	addrinfo *found = nullptr;

	hints.ai_socktype = SOCK_STREAM;
	PASS(getaddrinfo(host.c_str(), nullptr, &hints, &found));

	const Owned<addrinfo, freeaddrinfo> owned(found);

	for (; found; found = found->ai_next)
		networks.emplace_back(Address(found->ai_addr));
	return 0;
}

/* These two return why they failed, or null. */
const char *look_up_host(const std::string &host,
			 std::vector<Network> &networks)
{
	const int error = addresses_of(host, networks);

	return error ? gai_strerror(error) : nullptr;
}

/* As in exports(5), a member with no host stands for none. */
const char *look_up_netgroup(const char *name, std::vector<std::string> &hosts)
{
	const bool exists = setnetgrent(name);

	for (char *host, *user, *domain;
	     exists && getnetgrent(&host, &user, &domain);) {
		if (host && *host && std::string_view(host) != "-")
			hosts.emplace_back(host);
	}
	endnetgrent();
	return exists ? nullptr : "it is not known";
}

bool is_absent(int error)
{
	return error == EAI_NONAME || error == EAI_NODATA;
}

} // namespace

void Resolver::start_round(Clock::duration patience)
{
	round_++;
	patience_ = patience;
}

/* Once in a round for each name. */
template <typename Value, typename LookUp>
const std::optional<Value> &Resolver::ask(Known<Value> &known,
					  const std::string &what,
					  Failures &failures, LookUp look_up)
{
	if (std::exchange(known.round, round_) != round_) {
		const Clock::time_point start = Clock::now();
		Value value;
		const char *failure = patience_.count() > 0 ?
					      look_up(value) :
					      "the name service is too slow";

		known.failure = failure ? failure : "";
		if (failure)
			patience_ -= Clock::now() - start;
		else
			known.value = std::move(value);
	}
	if (!known.failure.empty())
		failures.push_back(
			what + ": " + known.failure +
			(known.value ? "; the last answer stands" :
				       "; it is left out until it resolves"));
	return known.value;
}

Resolver::Failures Resolver::resolve(Clients &clients)
{
	const std::string &name = clients.name;
	std::optional<Hosts> hosts = Hosts{ name };
	Failures failures;

	if (clients.is_complete)
		return failures;
	if (clients.kind == Clients::netgroup)
		hosts = ask(netgroups_[name], "netgroup '" + name + "'",
			    failures, [&](Hosts &found) {
				    return look_up_netgroup(&name[1], found);
			    });
	clients.is_complete = hosts.has_value();
	for (const std::string &host : hosts.value_or(Hosts())) {
		const auto &networks =
			ask(hosts_[host], "host '" + host + "'", failures,
			    [&](std::vector<Network> &found) {
				    return look_up_host(host, found);
			    });

		if (networks)
			clients.networks.insert(clients.networks.end(),
						networks->begin(),
						networks->end());
		else
			clients.is_complete = false;
	}
	return failures;
}

std::optional<std::string> name_of(Address address)
{
	char name[NI_MAXHOST];
	std::vector<Network> networks;
	int error = getnameinfo(address.get(), sizeof(sockaddr_in6), name,
				sizeof(name), nullptr, 0, NI_NAMEREQD);

	if (!error && !Address::parse(name, 0))
		error = addresses_of(name, networks);
	if (error && !is_absent(error))
		return {};
	return std::ranges::count(networks, Network(address)) ? name : "";
}

} // namespace p9rdmad
