// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The helper that mount(8) runs for "-t p9rdma". It makes a mount of type 9p. */
#include <fcntl.h>
#include <libmount/libmount.h>
#include <getopt.h>
#include <netdb.h>
#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include <rdmaxx/version.h>
#include <tools/common/printable.hpp>

#include "plan.hpp"

namespace mount_p9rdma
{
namespace
{

constexpr char usage[] =
	"Usage: mount -t p9rdma [-o OPTION,...] HOST:/PATH DIRECTORY\n"
	"Mounts a directory that p9rdmad exports. See mount.p9rdma(8).\n";

constexpr char version[] = "mount.p9rdma " RDMAXX_VERSION "\n";

constexpr char mount_table[] = "/proc/self/mountinfo";

constexpr option long_options[] = { { "help", no_argument, nullptr, 'h' },
				    { "version", no_argument, nullptr, 'V' },
				    {} };

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

struct Command {
	std::string source, target;
	std::string general; /* mount(8)'s own options */
	std::string own;
	bool sloppy = false, fake = false, no_mtab = false, verbose = false;
};

/* Text from a user or a server stays text. */
void say(const std::string &line)
{
	std::fprintf(stderr, "mount.p9rdma: %s\n",
		     rdmaxx::printable(line).c_str());
}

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

/* False if it printed the help or the version. */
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
	if (argc - optind != 2)
		throw std::invalid_argument("give HOST:/PATH and a directory");
	command.source = argv[optind];
	command.target = argv[optind + 1];
	return true;
}

/* The kernel takes only numbers. */
std::vector<std::string> addresses_of(const std::string &host)
{
	addrinfo hints{};
	addrinfo *found = nullptr;
	std::vector<std::string> addresses;

	hints.ai_socktype = SOCK_STREAM;
	if (const int error =
		    getaddrinfo(host.c_str(), nullptr, &hints, &found))
		throw std::runtime_error("cannot resolve '" + host +
					 "': " + gai_strerror(error));

	const Owned<addrinfo> owned(found, freeaddrinfo);

	for (char text[NI_MAXHOST]; found; found = found->ai_next) {
		if (!getnameinfo(found->ai_addr, found->ai_addrlen, text,
				 sizeof(text), nullptr, 0, NI_NUMERICHOST))
			addresses.emplace_back(text);
	}
	return addresses;
}

/* "mount -a" cannot tell, as the kernel lists the mount by its address. */
bool is_mounted(const Command &command, const Plan &plan,
		const std::vector<std::string> &addresses)
{
	const Owned<libmnt_table> table(mnt_new_table_from_file(mount_table),
					mnt_unref_table);
	libmnt_fs *mount = mnt_table_find_target(
		table.get(), command.target.c_str(), MNT_ITER_BACKWARD);
	char *path;
	size_t size;

	if (!mount || !mnt_fs_match_fstype(mount, "9p") ||
	    mnt_fs_get_option(mount, "aname", &path, &size) ||
	    plan.path != std::string_view(path, size))
		return false;
	for (const std::string &address : addresses) {
		if (mnt_fs_streq_srcpath(mount, address.c_str()))
			return true;
	}
	return false;
}

/* Returns an errno. */
int try_mount(const Command &command, const std::string &address,
	      const std::string &own)
{
	const Owned<libmnt_context> context(mnt_new_context(),
					    mnt_free_context);
	libmnt_context *mount = context.get();
	const std::string options = command.general + own;

	if (command.verbose)
		say("mount -t 9p -o " + options + " " + address + " " +
		    command.target);
	mnt_context_set_optsmode(mount, MNT_OMODE_NOTAB);
	mnt_context_disable_helpers(mount, true);
	mnt_context_disable_mtab(mount, command.no_mtab);
	mnt_context_enable_fake(mount, command.fake);
	mnt_context_enable_rwonly_mount(mount, true);
	mnt_context_set_fstype(mount, "9p");
	mnt_context_set_source(mount, address.c_str());
	mnt_context_set_target(mount, command.target.c_str());
	mnt_context_set_options(mount, options.c_str());

	const int status = mnt_context_mount(mount);

	if (!status || mnt_context_get_syscall_errno(mount))
		return mnt_context_get_syscall_errno(mount);
	return status == -EPERM ? EPERM : EINVAL;
}

bool has_p9rdma()
{
	return !access("/sys/module/p9rdma", F_OK);
}

/* The first try loads p9rdma, if there is one. It picks its port by itself. */
int mount_at(const Command &command, const Plan &plan,
	     const std::string &address)
{
	const int error = try_mount(command, address,
				    plan.options + ",trans=p9rdma" +
					    (plan.privport ? ",privport" : ""));

	if (error != EINVAL || has_p9rdma())
		return error;
	return try_mount(command, address,
			 plan.options + ",trans=rdma" +
				 (plan.no_privport ? "" : ",privport"));
}

/* What p9rdma has said of a mount of @address since @log was last read. */
std::string logged_cause(int log, const std::string &address)
{
	const std::string start = "p9rdma: " + address + " port ";
	const std::string mark = "cannot mount: ";
	std::string cause;
	char record[8192];

	for (ssize_t size; (size = read(log, record, sizeof(record))) > 0;) {
		const std::string line(record, size);
		const size_t at = line.find(mark, line.find(start));

		if (at != std::string::npos)
			cause = line.substr(at + mark.size(),
					    line.find('\n') - at - mark.size());
	}
	return cause;
}

/* With no word from p9rdma, most errors are the server's answer to the attach. */
std::string explain(int error, const Plan &plan)
{
	switch (error) {
	case EACCES:
		return "the server does not export " + plan.path +
		       " to this client, or not to this user or port; see its log";
	case ENOENT:
		return "the server has no directory " + plan.path;
	case ENOTDIR:
		return plan.path + " or the mount point is not a directory";
	case EPERM:
		return "only root may mount";
	case ENODEV:
		return "this kernel has no 9P, or the route to the server has no RDMA device";
	case ENOTCONN:
		return "9pnet_rdma could not connect; see the server's log. It can make only one mount from a privileged port";
	default:
		return std::strerror(error);
	}
}

/* Those of the last entry for @target in that table, but for mount(8)'s own. */
std::string options_in(const char *file, const std::string &target)
{
	const Owned<libmnt_table> table(mnt_new_table_from_file(file),
					mnt_unref_table);
	libmnt_fs *entry = mnt_table_find_target(table.get(), target.c_str(),
						 MNT_ITER_BACKWARD);
	const char *options = entry ? mnt_fs_get_fs_options(entry) : nullptr;

	return options ? options : "";
}

int remount(const Command &command)
{
	const std::string listed = options_in(mount_table, command.target);

	if (listed.empty())
		throw std::runtime_error(command.target + " is not mounted");
	check_remount(command.own, listed,
		      options_in(mnt_get_fstab_path(), command.target),
		      command.sloppy);
	if (const int error = try_mount(command, command.source, ""))
		throw std::runtime_error("cannot remount " + command.target +
					 ": " + std::strerror(error));
	return MNT_EX_SUCCESS;
}

int run(const Command &command)
{
	if (("," + command.general).find(",remount,") != std::string::npos)
		return remount(command);

	const Plan plan =
		make_plan(command.source, command.own, command.sloppy);
	const std::vector<std::string> addresses = addresses_of(plan.host);
	const int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	std::vector<std::string> failures;

	if (access(command.target.c_str(), F_OK) && errno == ENOENT)
		throw std::runtime_error("the mount point " + command.target +
					 " does not exist");
	if (is_mounted(command, plan, addresses))
		return MNT_EX_SUCCESS;
	lseek(log, 0, SEEK_END);
	for (const std::string &address : addresses) {
		const int error = mount_at(command, plan, address);

		if (!error)
			return MNT_EX_SUCCESS;

		const std::string cause = logged_cause(log, address);

		failures.push_back(
			(address == plan.host ? "" : " at " + address) + ": " +
			(cause.empty() ? explain(error, plan) : cause));
	}
	for (const std::string &failure : failures)
		say("cannot mount " + command.source + failure);
	return MNT_EX_FAIL;
}

} // namespace
} // namespace mount_p9rdma

int main(int argc, char **argv)
{
	using namespace mount_p9rdma;

	try {
		Command command;

		return parse_command(argc, argv, command) ? run(command) :
							    MNT_EX_SUCCESS;
	} catch (const std::invalid_argument &mistake) {
		say(mistake.what());
		return MNT_EX_USAGE;
	} catch (const std::exception &error) {
		say(error.what());
		return MNT_EX_FAIL;
	}
}
