// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "command.hpp"

#include <getopt.h>
#include <libmount/libmount.h>
#include <syslog.h>
#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include <rdmaxx/version.h>
#include <tools/common/printable.hpp>

namespace mount_p9rdma
{
namespace
{

constexpr char usage[] =
	"Usage: mount -t p9rdma [-o OPTION,...] HOST:/PATH DIRECTORY\n"
	"Mounts a directory that p9rdmad exports. See mount.p9rdma(8).\n";

constexpr char version[] = "mount.p9rdma " RDMAXX_VERSION "\n";

constexpr option long_options[] = { { "help", no_argument, nullptr, 'h' },
				    { "version", no_argument, nullptr, 'V' },
				    {} };

bool is_in_background;

bool is_general(const std::string &option)
{
	char *own = nullptr;

	mnt_split_optstr(option.c_str(), nullptr, nullptr, &own, 0, 0);

	const bool general = !own;

	std::free(own);
	return general || option.starts_with("context=") ||
	       option.starts_with("fscontext=") ||
	       option.starts_with("defcontext=") ||
	       option.starts_with("rootcontext=");
}

void add_options(Command &command, char *list)
{
	char *name, *value;
	size_t name_size, value_size;
	int status;

	while (!(status = mnt_optstr_next_option(&list, &name, &name_size,
						 &value, &value_size))) {
		std::string option;

		for (const unsigned char c :
		     std::string_view(name, name_size)) {
			if (!std::isspace(c))
				option += static_cast<char>(std::tolower(c));
		}
		if (value)
			option.append("=").append(value, value_size);
		(is_general(option) ? command.general : command.own) +=
			option + ',';
	}
	if (status < 0)
		throw std::invalid_argument("the options are malformed");
}

} // namespace

bool Command::is_remount() const
{
	return ("," + general).find(",remount,") != std::string::npos;
}

bool parse_command(int argc, char **argv, Command &command)
{
	for (int letter; (letter = getopt_long(argc, argv, ":fhno:rst:vVw",
					       long_options, nullptr)) >= 0;) {
		if (letter == 'h' || letter == 'V') {
			std::fputs(letter == 'h' ? usage : version, stdout);
			return false;
		}
		if (letter == '?' || letter == ':')
			throw std::invalid_argument(
				"unknown or incomplete argument; see mount.p9rdma(8)");
		if (letter == 'o')
			add_options(command, optarg);
		if (letter == 'r' || letter == 'w')
			command.general += letter == 'r' ? "ro," : "rw,";
		command.fake |= letter == 'f';
		command.no_mtab |= letter == 'n';
		command.sloppy |= letter == 's';
		command.verbose |= letter == 'v';
	}
	if (argc - optind != 2 || !*argv[optind + 1])
		throw std::invalid_argument("give HOST:/PATH and a directory");
	command.source = argv[optind];
	command.target = std::filesystem::absolute(argv[optind + 1]);
	return true;
}

/* Text from a user or a server stays text. */
void say(const std::string &line)
{
	const std::string text = rdmaxx::printable(line);

	if (is_in_background)
		syslog(LOG_WARNING, "%s", text.c_str());
	else
		std::fprintf(stderr, "mount.p9rdma: %s\n", text.c_str());
}

void go_to_background()
{
	if (daemon(0, 0))
		throw std::system_error(errno, std::generic_category(),
					"cannot go on in the background");
	/* Its caller may be waiting for a pipe to close, or may hold a lock. */
	closefrom(STDERR_FILENO + 1);
	openlog("mount.p9rdma", LOG_PID, LOG_DAEMON);
	is_in_background = true;
}

} // namespace mount_p9rdma
