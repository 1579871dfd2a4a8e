// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A generator for systemd: orders p9rdmad.service after the mounts of its exports.
 * It requires none of them, so that a disk that fails costs only its own exports.
 */
#include <sys/stat.h>
#include <wordexp.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include <rdmaxx/version.h>
#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/base/system.hpp>
#include <tools/p9rdmad/process/load_exports.hpp>
#include <tools/p9rdmad/process/mount_points.hpp>

namespace p9rdmad
{
namespace
{

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr char settings_file[] = "/etc/default/p9rdmad";
constexpr size_t longest_unit_name = 255;
constexpr unsigned most_links = 40;

/* Nothing while a quotation is open. */
std::optional<Words> words_in(const std::string &text)
{
	wordexp_t found;

	if (wordexp(text.c_str(), &found, WRDE_NOCMD))
		return {};

	const Owned<wordexp_t, wordfree> owned(&found);

	return Words(found.we_wordv, found.we_wordv + found.we_wordc);
}

/* The last OPTIONS, with its own quotation marks taken off. */
std::string read_setting()
{
	constexpr std::string_view start = "OPTIONS=";
	std::ifstream file(settings_file);
	std::string setting;

	for (std::string line, more; std::getline(file >> std::ws, line);) {
		if (!line.starts_with(start))
			continue;
		line.erase(0, start.size());
		while ((line.ends_with('\\') || !words_in(line)) &&
		       std::getline(file, more))
			line += '\n' + more;
		setting.clear();
		for (const std::string &word : words_in(line).value_or(Words()))
			setting += word + ' ';
	}
	std::ranges::replace_if(
		setting, [](char c) { return c == '\n' || c == '\r'; }, ' ');
	return setting;
}

std::optional<Options> service_options()
{
	Words words = words_in("p9rdmad " + read_setting())
			      .value_or(Words{ "p9rdmad" });
	std::vector<char *> argv(words.size() + 1);

	std::ranges::transform(words, argv.begin(),
			       [](std::string &word) { return word.data(); });
	return parse_options(static_cast<int>(words.size()), argv.data());
}

/*
 * Adds @path, each directory above it, and the same for where its first link leads.
 * It stays on the root file system, as systemd cannot automount while it waits for us.
 */
void add_places(const fs::path &path, std::set<std::string> &places,
		unsigned links = 0)
{
	bool may_look = links < most_links;
	fs::path place = "/";
	struct statx status;

	for (const fs::path &name : path.relative_path()) {
		places.insert(place /= name);
		may_look = may_look &&
			   !statx(AT_FDCWD, place.c_str(),
				  AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW |
					  AT_STATX_DONT_SYNC,
				  STATX_TYPE, &status) &&
			   !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
		if (!may_look || !S_ISLNK(status.stx_mode))
			continue;

		const fs::path target =
			place.parent_path() / fs::read_symlink(place);

		add_places(normal_path((target / path.lexically_relative(place))
					       .string()),
			   places, links + 1);
		may_look = false;
	}
}

/* Of systemd.unit(5). */
std::string unit_name(std::string_view path)
{
	std::string name;

	for (const unsigned char c : path.substr(1)) {
		const bool is_plain = isalnum(c) || c == ':' || c == '_' ||
				      (c == '.' && !name.empty());
		char text[sizeof("\\xff")];

		std::snprintf(text, sizeof(text), is_plain ? "%c" : "\\x%02x",
			      c);
		name += c == '/' ? "-" : text;
	}
	return name;
}

std::set<std::string> places_of(const Options &options)
{
	const std::vector<std::string> expected = expected_mounts();
	std::set<std::string> places;

	add_places(options.state_directory, places);
	for (const Rule &rule : read_exports(options).rules) {
		add_places(rule.path, places);
		add_places(rule.mountpoint, places);
		for (const std::string &point : expected) {
			if (rule.options.crossmnt &&
			    is_within(point, rule.path))
				places.insert(point);
		}
	}
	return places;
}

void write_order(const std::set<std::string> &places, const fs::path &units)
{
	const fs::path path = units / "p9rdmad.service.d/exports.conf";
	std::string text = "# Made by p9rdmad-generator\n[Unit]\n";

	for (const std::string &place : places) {
		for (const char *type : { ".mount", ".automount" }) {
			const std::string name = unit_name(place) + type;

			if (name.size() <= longest_unit_name)
				text += "After=" + name + '\n';
		}
	}
	fs::create_directories(path.parent_path());
	write_all(Fd(check(creat(path.c_str(), 0644), path)), text, path);
}

} // namespace
} // namespace p9rdmad

int main(int argc, char **argv)
{
	using namespace p9rdmad;

	if (argc == 2 && std::string_view(argv[1]) == "--version")
		return std::puts("p9rdmad-generator " RDMAXX_VERSION) < 0;
	try {
		if ((argc != 2 && argc != 4) || *argv[1] == '-')
			throw std::runtime_error(
				"p9rdmad-generator is run by systemd; see p9rdmad(8)");

		const std::optional<Options> options = service_options();

		if (options && options->backend.empty())
			write_order(places_of(*options), argv[1]);
	} catch (const std::invalid_argument &) {
		return EXIT_SUCCESS; /* p9rdmad will name it, if it is ever started */
	} catch (const std::exception &error) {
		log(error.what());
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
