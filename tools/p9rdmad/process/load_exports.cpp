// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "load_exports.hpp"

#include <netdb.h>

#include <filesystem>

#include <tools/p9rdmad/exports/exports_file.hpp>
#include <tools/p9rdmad/system.hpp>

namespace p9rdmad
{
namespace
{

using Mistake = std::invalid_argument;

constexpr size_t largest_file = 16 << 20;

std::vector<Network> resolve(const std::string &host)
{
	addrinfo hints{};
	addrinfo *found = nullptr;
	std::vector<Network> networks;

	hints.ai_socktype = SOCK_STREAM;
	if (const int error =
		    getaddrinfo(host.c_str(), nullptr, &hints, &found)) {
		const std::string text =
			"host '" + host + "': " + gai_strerror(error);

		if (error == EAI_AGAIN)
			throw std::runtime_error(text);
		throw Mistake(text);
	}

	const Owned<addrinfo, freeaddrinfo> owned(found);

	for (; found; found = found->ai_next)
		networks.emplace_back(Address(found->ai_addr));
	return networks;
}

void check_directory(const std::string &path)
{
	std::error_code error;

	if (!std::filesystem::is_directory(path, error))
		throw Mistake("'" + path + "': " +
			      (error ? error.message() : "not a directory"));
}

std::string read_file(const std::string &path)
{
	const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	std::string text;
	char piece[65536];
	ssize_t length = -1;

	while (file && text.size() <= largest_file &&
	       (length = read(file.get(), piece, sizeof(piece))) > 0)
		text.append(piece, length);
	if (length)
		throw Mistake(path + ": " +
			      (length > 0 ?
				       "it is larger than 16 MiB" :
				       std::generic_category().message(errno)));
	return text;
}

} // namespace

Exports load_exports(const Options &options)
{
	const auto check = [&](const std::string &path) {
		if (options.backend.empty())
			check_directory(path);
	};
	const std::string &file = options.exports_file;
	Exports exports;

	if (!file.empty()) {
		const std::string text = read_file(file);

		try {
			exports = parse_exports(text, { resolve, check });
		} catch (const Mistake &mistake) {
			throw Mistake(file + ":" + mistake.what());
		} catch (const std::runtime_error &error) {
			throw std::runtime_error(file + ":" + error.what());
		}
	}
	for (const std::string &path : options.exports) {
		check(path);
		for (const Network &network : options.allowed)
			exports.rules.push_back(
				{ path, network, options.export_options });
	}
	return exports;
}

} // namespace p9rdmad
