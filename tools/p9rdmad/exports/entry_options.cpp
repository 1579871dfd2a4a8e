// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "entry_options.hpp"

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <stdexcept>

namespace p9rdmad
{
namespace
{

using Mistake = std::invalid_argument;

struct Switch {
	std::string_view on, off;
	bool ExportOptions::*field;
	bool is_by_flavour; /* after sec=, it is for those flavours alone */
};

constexpr Switch switches[] = {
	{ "ro", "rw", &ExportOptions::read_only, true },
	{ "sync", "async", &ExportOptions::sync, false },
	{ "root_squash", "no_root_squash", &ExportOptions::root_squash, true },
	{ "all_squash", "no_all_squash", &ExportOptions::all_squash, true },
	{ "secure", "insecure", &ExportOptions::secure, true },
	{ "crossmnt", "nocrossmnt", &ExportOptions::crossmnt, false },
	{ "manage_gids", "no_manage_gids", &ExportOptions::manage_gids, false },
};

/* They tune parts of NFS that 9P lacks. */
constexpr char nfs_switches[] =
	"acl no_acl auth_nlm no_auth_nlm hide nohide insecure_locks secure_locks "
	"nordirplus pnfs no_pnfs security_label subtree_check no_subtree_check "
	"wdelay no_wdelay";
constexpr char nfs_settings[] = "fsid reexport replicas";

std::vector<std::string> split(std::string_view text, char separator)
{
	std::istringstream in{ std::string(text) };
	std::vector<std::string> words;

	for (std::string word; std::getline(in, word, separator);)
		words.push_back(word);
	return words;
}

bool is_among(const std::string &word, std::string_view words)
{
	return std::ranges::count(split(words, ' '), word);
}

std::string trimmed(std::string text)
{
	constexpr char blanks[] = " \t\r";

	text.erase(text.find_last_not_of(blanks) + 1);
	return text.erase(0, text.find_first_not_of(blanks));
}

/* Whether @list, with colons between, has the first of @known. */
bool offers(const std::string &list, std::string_view known)
{
	const std::vector<std::string> words = split(list, ':');

	for (const std::string &word : words) {
		if (!is_among(word, known))
			throw Mistake(in_quotes(word) +
				      " is not one of: " + std::string(known));
	}
	return std::ranges::count(words, split(known, ' ').front());
}

} // namespace

std::string in_quotes(std::string_view text)
{
	return "'" + std::string(text) + "'";
}

std::string lower_case(std::string text)
{
	for (char &c : text)
		c = static_cast<char>(tolower(static_cast<unsigned char>(c)));
	return text;
}

std::string escaped(std::string_view text)
{
	std::string result;

	for (const unsigned char c : text) {
		char octal[sizeof("\\377")];

		std::snprintf(octal, sizeof(octal),
			      c <= ' ' || c == 0x7f || c == '"' || c == '\\' ||
					      c == '(' || c == ')' ?
				      "\\%03o" :
				      "%c",
			      c);
		result += octal;
	}
	return result;
}

void EntryOptions::apply_flavours(const std::string &list)
{
	is_for_sys_ = offers(list, "sys none null krb5 krb5i krb5p");
	has_sys_ |= is_for_sys_;
	security_ = has_sys_ ? "" : "sec=" + list;
}

void EntryOptions::apply_word(const std::string &name, const std::string &value)
{
	const std::string word = value.empty() ? name : name + "=" + value;

	for (const Switch &each : switches) {
		if (word != each.on && word != each.off)
			continue;
		if (is_for_sys_ || !each.is_by_flavour)
			options_.*each.field = word == each.on;
		return;
	}
	if (name == "anonuid" || name == "anongid") {
		const auto id = parse_number(value, 0, ~1U);

		if (!id)
			throw Mistake(in_quotes(word) +
				      " needs a number from 0 to 4294967294");
		(name == "anonuid" ? options_.anonuid : options_.anongid) = *id;
	} else if (name == "mountpoint" || name == "mp") {
		if (!value.empty() && !value.starts_with('/'))
			throw Mistake(in_quotes(word) +
				      " needs an absolute path");
		mountpoint_ = normal_path(value);
	} else if (value.empty() && (is_among(name, nfs_settings) ||
				     is_among(name, "refer sec xprtsec"))) {
		throw Mistake(in_quotes(name) + " needs a value");
	} else if (name == "sec") {
		apply_flavours(lower_case(value));
	} else if (name == "xprtsec") {
		transport_ = offers(lower_case(value), "none tls mtls") ? "" :
									  word;
	} else if (name == "refer") {
		referral_ = word;
	} else if (!word.empty() && !is_among(word, nfs_switches) &&
		   !is_among(name, nfs_settings)) {
		throw Mistake(in_quotes(word) +
			      " is not an option; see p9rdmad.exports(5)");
	}
}

void EntryOptions::apply(std::string_view list)
{
	for (std::string word : split(list, ',')) {
		const size_t equals = std::min(word.find('='), word.size());
		const std::string name =
			lower_case(trimmed(word.substr(0, equals)));

		apply_word(name, trimmed(word.erase(0, equals + 1)));
	}
}

Rule EntryOptions::rule_for(const std::string &path, Clients clients) const
{
	Rule rule = { path, std::move(clients), options_ };

	for (const std::string *unmet :
	     { &referral_, &transport_, &security_ }) {
		if (!unmet->empty())
			rule.unmet = *unmet;
	}
	if (mountpoint_)
		rule.mountpoint = mountpoint_->empty() ? path : *mountpoint_;
	return rule;
}

std::string options_text(const Rule &rule)
{
	std::string text;

	for (const Switch &each : switches)
		text.append(rule.options.*each.field ? each.on : each.off) +=
			',';
	text += "anonuid=" + std::to_string(rule.options.anonuid) +
		",anongid=" + std::to_string(rule.options.anongid);
	if (!rule.mountpoint.empty())
		text += rule.mountpoint == rule.path ?
				",mountpoint" :
				",mountpoint=" + escaped(rule.mountpoint);
	return rule.unmet.empty() ? text : text + "," + escaped(rule.unmet);
}

} // namespace p9rdmad
