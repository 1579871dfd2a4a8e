// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Whether our transport, and not the kernel's own, gets the name "rdma". */
#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "check.hpp"
#include "machine.hpp"

namespace rdmaxx_stat
{
namespace
{

/* What is wrong with @value, or nothing. A description has its parameter's range. */
String fault_in(const String &value, const String &description, int base)
{
	static const std::regex range(R"(\((\d{1,18}) to (\d{1,18});)");
	static const std::regex multiple(R"(multiple of ([1-9]\d{0,8}))");
	std::smatch found;

	if (value.size() > 64)
		return "is too long";
	if (description.ends_with("(bool)"))
		return std::regex_match(value, std::regex("|([ytnf01]|on|of).*",
							  std::regex::icase)) ?
			       "" :
			       "must be Y or N";
	if (description.find("15 letters and digits") != description.npos)
		return std::regex_match(
			       value, std::regex("[A-Za-z][A-Za-z0-9]{0,14}")) ?
			       "" :
			       "must be 1 to 15 letters and digits, a letter first";
	if (!std::regex_search(description, found, range))
		return {};

	char *end;
	const u64 number = std::strtoull(value.c_str(), &end, base);

	if (value.empty() || *end || value[0] == '-' ||
	    number < std::stoull(found[1]) || number > std::stoull(found[2]))
		return "must be a number from " + found.str(1) + " to " +
		       found.str(2);
	if (std::regex_search(description, found, multiple) &&
	    number % std::stoull(found[1]))
		return "must be a " + found.str();
	return {};
}

/* Commands that take the setting out of each file that has it. */
Strings remove_option(const Files &files, const String &module,
		      const String &name)
{
	Strings commands;

	if (!std::ranges::all_of(name, [](unsigned char byte) {
		    return std::isalnum(byte) || byte == '_' || byte == '-';
	    }))
		return commands;
	for (const String &path : conf_files(files, "modprobe.d")) {
		Findings unreported;
		const Strings words = split(
			read_or_note(files, path, unreported), "= \t\r\n\\");

		if (contains(words, module) && contains(words, name))
			commands.push_back(fmt::format(
				R"(sed -Ei ':a; /\\$/{{N;ba}}; /^\s*options\s+{}\s/s/\s{}(=\S*|\b)//g' {})",
				module, name, shell_word(path)));
	}
	return commands;
}

} // namespace

/* The .conf files in force, in order. One hides those of its name after it. */
Strings conf_files(const Files &files, const String &directory)
{
	std::map<String, String> by_name;
	Strings paths;

	for (String path : conf_roots) {
		path += directory + '/';
		for (const String &name : files.names(path)) {
			if (name.ends_with(".conf") && name[0] != '.')
				by_name.emplace(name, path + name);
		}
	}
	for (const auto &[name, path] : by_name)
		paths.push_back(path);
	return paths;
}

/* A file that only root may read is reported, and taken as empty. */
String read_or_note(const Files &files, const String &path, Findings &findings)
try {
	return files.text(path);
} catch (const Forbidden &forbidden) {
	findings.add(Status::note, "access",
		     forbidden.message + "; run this as root");
	return {};
}

Transport::Transport(const Files &files, const ModulePair &pair)
	: files_(files), pair_(pair), ours_(pair.ours.name),
	  kernel_(files.text("/proc/sys/kernel/osrelease")),
	  installation_(files.installation(kernel_, ours_, pair.in_tree))
{
}

bool Transport::is_loaded() const
{
	return files_.exists(pair_.ours.directory() + "counters");
}

bool Transport::is_installed() const
{
	return !installation_.path.empty() && !installation_.is_foreign;
}

/* The kernel ignores a name that it does not know, and fails the load for a bad value. */
bool Transport::check_options(Findings &findings)
{
	bool can_load = true;

	for (String word : split(installation_.options, " \t")) {
		std::erase(word, '"');

		const String typed = word.substr(0, word.find('='));
		const String value =
			word.substr(std::min(typed.size() + 1, word.size()));
		String name = typed;

		std::ranges::replace(name, '-', '_');

		const bool is_known = installation_.parameters.contains(name);
		const String fault =
			is_known ? fault_in(value,
					    installation_.parameters.at(name),
					    pair_.number_base) :
				   "";

		if (name == "transport" || name == "drop_in")
			stands_aside_ =
				name == "transport" ?
					value != "rdma" :
					std::regex_search(
						value.substr(0, 2),
						std::regex("^([nf0]|of)",
							   std::regex::icase));
		if (!is_known && name != "dyndbg" && name != "async_probe")
			findings.add(Status::warning, "parameter",
				     ours_ + " ignores " + word +
					     ", as it has no such parameter",
				     remove_option(files_, ours_, typed));
		if (fault.empty())
			continue;
		can_load = false;
		findings.add(Status::problem, "parameter",
			     fmt::format("{} cannot load with {}, which {}",
					 ours_, word, fault),
			     remove_option(files_, ours_, typed));
	}
	return can_load;
}

/* depmod chooses between modules of one name by their directories. */
Strings Transport::prefer_ours() const
{
	for (const String place :
	     { "updates/rdmaxx", "updates/dkms", "updates", "extra" }) {
		const String directory =
			"/lib/modules/" + kernel_ + '/' + place + '/';

		for (const String &name : files_.names(directory)) {
			if (name.starts_with(ours_ + ".ko") &&
			    !files_.is_foreign(directory + name))
				return {
					"mkdir -p /etc/depmod.d",
					"echo 'override " + ours_ + " * " +
						place +
						"' >>/etc/depmod.d/zzz-rdmaxx-local.conf",
					"depmod"
				};
		}
	}
	return {};
}

/* A missing module or softdep is a problem only if it is one now. */
void Transport::check_installed(Findings &findings)
{
	const Status bad = is_loaded() ? Status::warning : Status::problem;
	const String text = ours_ + " is not installed for Linux " + kernel_;

	if (installation_.is_foreign)
		return findings.add(bad, "install",
				    "modprobe would load " +
					    installation_.path +
					    ", which is not rdmaxx's " + ours_,
				    prefer_ours());
	if (!is_installed() && files_.exists("/var/lib/dkms/rdmaxx"))
		return findings.add(
			bad, "install", text,
			{ files_.exists("/etc/debian_version") ?
				  "apt install " + shell_word("linux-headers-" +
							      kernel_) :
				  "dnf install " +
					  shell_word("kernel-devel-" + kernel_),
			  "dkms autoinstall" });
	if (!is_installed())
		return findings.add(
			bad, "install",
			text + "; install rdmaxx-dkms, or run make install in rdmaxx's source");
	/* libkmod passes over what it may not read. */
	for (const String &path : conf_files(files_, "modprobe.d"))
		read_or_note(files_, path, findings);
	can_load_ = check_options(findings);
	if (installation_.loads_first)
		return findings.add(
			Status::ok, "install",
			ours_ + " is installed, and loads ahead of " +
				pair_.in_tree);
	findings.add(bad, "install",
		     "nothing makes " + ours_ + " load ahead of " +
			     pair_.in_tree,
		     { String("echo 'softdep ") + pair_.in_tree +
		       " pre: " + ours_ + "' >>" + local_conf });
}

/* Unmounts, the latest first, only what is in the way. */
Strings Transport::swap_modules(const Strings &stop, const Strings &start) const
{
	const String option = pair_.option;
	String unload = "rmmod";
	Strings commands;

	for (const Mount &mount : read_mounts(files_, "/proc/mounts")) {
		if (mount.has(option) || mount.has(option + '6'))
			commands.insert(commands.begin(),
					"umount " + shell_word(mount.point));
	}
	for (const char *module : { pair_.ours.name, pair_.in_tree }) {
		if (files_.exists(String("/sys/module/") + module))
			unload += String(" ") + module;
	}
	commands.insert(commands.end(), stop.begin(), stop.end());
	commands.push_back(unload);
	commands.push_back("modprobe -a " + ours_ + ' ' + pair_.in_tree);
	commands.insert(commands.end(), start.begin(), start.end());
	return commands;
}

/* Ours refuses to load unless it gets its name. */
void Transport::check(const Strings &stop, const Strings &start,
		      Findings &findings)
{
	const String name = pair_.name, in_tree = pair_.in_tree;
	const String own = "/sys/module/" + ours_;
	const bool has_stub = !is_loaded() && files_.exists(own);

	check_installed(findings);
	if (is_loaded())
		stands_aside_ = files_.read(own + "/parameters/transport")
						.value_or("rdma") != "rdma" ||
				files_.text(own + "/parameters/drop_in") == "N";
	if (stands_aside_ && can_load_)
		return findings.add(Status::note, "transport",
				    ours_ + " is set to leave " + name +
					    " to the in-tree " + in_tree);
	if (is_loaded())
		return findings.add(Status::ok, "transport",
				    ours_ + " provides " + name);
	if (!has_stub && !files_.exists("/sys/module/" + in_tree))
		return findings.add(Status::note, "transport",
				    "no module provides " + name +
					    " until its first use");

	const String text =
		has_stub ? "the " + ours_ + " that is loaded is not rdmaxx's" :
			   "the in-tree " + in_tree + " provides " + name;

	if (can_load_)
		findings.add(Status::problem, "transport",
			     text + "; changing that interrupts its users",
			     swap_modules(stop, start));
	else
		findings.add(Status::problem, "transport",
			     text + "; mend the above, and check again");
}

} // namespace rdmaxx_stat
