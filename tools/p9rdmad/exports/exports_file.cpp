// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "exports_file.hpp"

#include <algorithm>
#include <stdexcept>

#include "entry_options.hpp"

namespace p9rdmad
{
namespace
{

using Mistake = std::invalid_argument;

bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Splits the text into entries, and those into words. */
class Scanner {
public:
	Scanner(std::string_view text, std::string file)
		: rest_(text), file_(std::move(file))
	{
		if (rest_.starts_with("\xef\xbb\xbf"))
			rest_.remove_prefix(3);
	}

	std::string place() const
	{
		return file_ + ':' + std::to_string(line_);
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
	const std::string file_;
	unsigned line_ = 1;
};

/* Letters, digits and @others. */
bool is_made_of(const std::string &text, std::string_view others)
{
	return std::ranges::all_of(text, [&](unsigned char c) {
		return isalnum(c) ||
		       others.find(static_cast<char>(c)) != others.npos;
	});
}

Clients wildcard_of(std::string pattern)
{
	if (pattern.find_first_not_of("0123456789.*?[]-") ==
		    std::string::npos &&
	    isdigit(static_cast<unsigned char>(pattern[0])))
		throw Mistake(
			"is matched with names, not addresses; give a network, such as 192.0.2.0/24");
	if (!is_made_of(pattern, "-._*?[]!^"))
		throw Mistake(
			"is not a wildcard, such as node[0-9]*.example.org");
	if (pattern.ends_with('.'))
		pattern.erase(pattern.find_last_not_of('.') + 1);
	if (pattern == "*")
		throw Mistake("is not a wildcard; for everyone, write *");
	return { Clients::wildcard, lower_case(pattern) };
}

Clients clients_of(const std::string &text)
{
	if (text.starts_with('@')) {
		if (text == "@" || !is_made_of(text.substr(1), "-._+"))
			throw Mistake("is not a netgroup, such as @nodes");
		return { Clients::netgroup, text };
	}

	const bool is_numeric = text.find_first_of(":/") != std::string::npos ||
				text.find_first_not_of("0123456789.") ==
					std::string::npos;

	if (text == "*" || is_numeric) {
		Clients clients = Network(is_numeric ? text : "0.0.0.0/0");

		if (!is_numeric)
			clients.networks.emplace_back("::/0");
		clients.name = text;
		return clients;
	}
	if (text.find_first_of("*?[") != std::string::npos)
		return wildcard_of(text);
	if (!is_made_of(text, "-._"))
		throw Mistake(
			"is not a host name; put spaces between clients, and options in parentheses");
	return { Clients::addresses, lower_case(text) };
}

Rule rule_of(const std::string &path, const std::string &word,
	     EntryOptions options)
{
	const size_t open = word.find('(');
	const std::string client = word.substr(0, open);

	if (open != std::string::npos) {
		if (!word.ends_with(')'))
			throw Mistake(in_quotes(word) + " goes on after its )");
		options.apply(word.substr(open + 1, word.size() - open - 2));
	}
	if (client.empty())
		throw Mistake(
			"options must follow a client with no space between; for everyone, write *(...)");
	try {
		return options.rule_for(path, clients_of(client));
	} catch (const Mistake &mistake) {
		throw Mistake(in_quotes(client) + " " + mistake.what());
	}
}

void parse_entry(Scanner &scanner, Exports &exports)
{
	const std::optional<std::string> first = scanner.word();
	const size_t before = exports.rules.size();
	EntryOptions defaults;

	if (!first)
		return;
	if (!first->starts_with('/'))
		throw Mistake(in_quotes(*first) + " is not an absolute path");

	const std::string path = normal_path(*first);

	while (const std::optional<std::string> word = scanner.word()) {
		if (word->starts_with('-')) {
			defaults.apply(word->substr(1));
			continue;
		}
		exports.rules.push_back(rule_of(path, *word, defaults));
		exports.rules.back().origin = scanner.place();
	}
	if (exports.rules.size() == before)
		throw Mistake(in_quotes(path) +
			      " has no client; for everyone, write *");
}

} // namespace

Exports parse_exports(std::string text, const std::string &file)
{
	if (text.find('\n') == std::string::npos)
		std::ranges::replace(text, '\r', '\n');

	Scanner scanner(text, file);
	Exports exports;

	try {
		do
			parse_entry(scanner, exports);
		while (scanner.next_entry());
	} catch (const Mistake &mistake) {
		throw Mistake(scanner.place() + ": " + mistake.what());
	}
	return exports;
}

std::string list_exports(const Exports &exports)
{
	std::string text;

	for (const Rule &rule : exports.rules)
		text += (rule.path.empty() ? "# any path" :
					     escaped(rule.path)) +
			'\t' + escaped(rule.clients.name) + '(' +
			options_text(rule) + ")\n";
	return text;
}

} // namespace p9rdmad
