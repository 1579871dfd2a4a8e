// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "exports_file.hpp"

#include <algorithm>
#include <stdexcept>

namespace p9rdmad
{
namespace
{

using Mistake = std::invalid_argument;

struct Switch {
	std::string_view name;
	bool ExportOptions::*field;
	bool value;
};

constexpr Switch switches[] = {
	{ "ro", &ExportOptions::read_only, true },
	{ "rw", &ExportOptions::read_only, false },
	{ "root_squash", &ExportOptions::root_squash, true },
	{ "no_root_squash", &ExportOptions::root_squash, false },
	{ "all_squash", &ExportOptions::all_squash, true },
	{ "no_all_squash", &ExportOptions::all_squash, false },
	{ "secure", &ExportOptions::secure, true },
	{ "insecure", &ExportOptions::secure, false },
	{ "crossmnt", &ExportOptions::crossmnt, true },
	{ "nocrossmnt", &ExportOptions::crossmnt, false },
	{ "sync", &ExportOptions::sync, true },
	{ "async", &ExportOptions::sync, false },
	/* NFS's word for what p9rdmad always does. */
	{ "no_subtree_check", nullptr, true },
};

std::string quoted(std::string_view text)
{
	return "'" + std::string(text) + "'";
}

bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

void apply_option(std::string_view typed, ExportOptions &options)
{
	std::string word(typed);

	std::erase_if(word, is_blank);
	for (char &c : word)
		c = static_cast<char>(tolower(static_cast<unsigned char>(c)));
	if (const auto *known =
		    std::ranges::find(switches, word, &Switch::name);
	    known != std::end(switches)) {
		if (known->field)
			options.*known->field = known->value;
	} else if (word.starts_with("anonuid=") ||
		   word.starts_with("anongid=")) {
		const auto id =
			parse_number(word.substr(word.find('=') + 1), 0, ~1U);

		if (!id)
			throw Mistake(quoted(word) +
				      " needs a number from 0 to 4294967294");
		(word.starts_with("anonuid") ? options.anonuid :
					       options.anongid) = *id;
	} else if (!word.empty()) {
		throw Mistake(quoted(word) +
			      " is not an option; see p9rdmad.exports(5)");
	}
}

ExportOptions with_options(ExportOptions options, std::string_view list)
{
	while (!list.empty()) {
		const std::string_view word = list.substr(0, list.find(','));

		apply_option(word, options);
		list.remove_prefix(std::min(word.size() + 1, list.size()));
	}
	return options;
}

/* Splits the text into entries, and those into words. */
class Scanner {
public:
	explicit Scanner(std::string_view text) : rest_(text)
	{
		if (rest_.starts_with("\xef\xbb\xbf"))
			rest_.remove_prefix(3);
	}

	unsigned line() const
	{
		return line_;
	}

	/* After an entry's last word. False at the end of the text. */
	bool next_entry()
	{
		if (rest_.empty())
			return false;
		take();
		line_++;
		return true;
	}

	/* Nothing at the end of an entry. */
	std::optional<std::string> word()
	{
		std::string text;
		char closer = 0;

		skip_space();
		if (at_line_end())
			return {};
		while (!at_line_end() &&
		       (closer || (!is_blank(rest_[0]) && !is_continued()))) {
			const char c = take();

			if (c == '"' && closer != ')') {
				closer = closer ? '\0' : '"';
				continue;
			}
			if (c == '(' && !closer && !text.starts_with('/'))
				closer = ')';
			else if (c == closer)
				closer = 0;
			text += c == '\\' ? take_octal() : c;
		}
		if (closer)
			throw Mistake(std::string("a ") + closer +
				      " is missing");
		if (text.find('\0') != std::string::npos)
			throw Mistake(
				"there is a NUL byte; save the file as UTF-8");
		return text;
	}

private:
	char take()
	{
		const char c = rest_[0];

		rest_.remove_prefix(1);
		return c;
	}

	bool at_line_end() const
	{
		return rest_.empty() || rest_[0] == '\n';
	}

	std::string_view rest_of_line() const
	{
		return rest_.substr(0, rest_.find('\n'));
	}

	bool is_continued() const
	{
		return rest_.starts_with('\\') &&
		       std::ranges::all_of(rest_of_line().substr(1), is_blank);
	}

	void skip_space()
	{
		while (!at_line_end()) {
			if (rest_[0] == '#') {
				rest_.remove_prefix(rest_of_line().size());
			} else if (is_continued()) {
				rest_.remove_prefix(rest_of_line().size());
				next_entry();
			} else if (is_blank(rest_[0])) {
				take();
			} else {
				return;
			}
		}
	}

	char take_octal()
	{
		int value = 0;

		for (int i = 0; i < 3; i++) {
			if (rest_.empty() || rest_[0] < '0' ||
			    rest_[0] > (i ? '7' : '3'))
				throw Mistake(
					"a backslash needs three octal digits, as in \\040");
			value = value * 8 + take() - '0';
		}
		return static_cast<char>(value);
	}

	std::string_view rest_;
	unsigned line_ = 1;
};

std::vector<Network> networks_of(const std::string &client,
				 const Surroundings &surroundings)
{
	if (client == "*")
		return { Network("0.0.0.0/0"), Network("::/0") };
	if (client.empty())
		throw Mistake(
			"options must follow a client with no space between; for everyone, write *(...)");
	if (client.find_first_of("*?@") != std::string::npos)
		throw Mistake(
			quoted(client) +
			": wildcards and netgroups are not supported; give a host or a network");
	if (client.find_first_of(":/") == std::string::npos &&
	    client.find_first_not_of("0123456789.") != std::string::npos)
		return surroundings.resolve(client);
	try {
		return { Network(client) };
	} catch (const Mistake &mistake) {
		throw Mistake(quoted(client) + " " + mistake.what());
	}
}

void add_client(Exports &exports, const std::string &path,
		const std::string &word, ExportOptions options,
		const Surroundings &surroundings)
{
	const size_t open = word.find('(');

	if (open != std::string::npos) {
		if (!word.ends_with(')'))
			throw Mistake(quoted(word) + " goes on after its )");
		options = with_options(
			options, word.substr(open + 1, word.size() - open - 2));
	}
	for (const Network &network :
	     networks_of(word.substr(0, open), surroundings))
		exports.rules.push_back({ path, network, options });
}

void parse_entry(Scanner &scanner, Exports &exports,
		 const Surroundings &surroundings)
{
	const std::optional<std::string> first = scanner.word();
	const size_t before = exports.rules.size();
	ExportOptions defaults;

	if (!first)
		return;
	if (!first->starts_with('/'))
		throw Mistake(quoted(*first) + " is not an absolute path");

	const std::string path = normal_path(*first);

	surroundings.check_directory(path);
	while (const std::optional<std::string> word = scanner.word()) {
		if (word->starts_with('-'))
			defaults = with_options(defaults, word->substr(1));
		else
			add_client(exports, path, *word, defaults,
				   surroundings);
	}
	if (exports.rules.size() == before)
		throw Mistake(quoted(path) +
			      " has no client; for everyone, write *");
}

} // namespace

Exports parse_exports(std::string_view text, const Surroundings &surroundings)
{
	Scanner scanner(text);
	Exports exports;

	try {
		do
			parse_entry(scanner, exports, surroundings);
		while (scanner.next_entry());
	} catch (const Mistake &mistake) {
		throw Mistake(std::to_string(scanner.line()) + ": " +
			      mistake.what());
	} catch (const std::runtime_error &error) {
		throw std::runtime_error(std::to_string(scanner.line()) + ": " +
					 error.what());
	}
	return exports;
}

} // namespace p9rdmad
