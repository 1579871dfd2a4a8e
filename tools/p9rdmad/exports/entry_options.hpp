/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The options of an entry in an exports file, from text and to text. */
#pragma once

#include "exports.hpp"

namespace p9rdmad
{

class EntryOptions {
public:
	/* Words with commas between. Throws std::invalid_argument. */
	void apply(std::string_view list);
	Rule rule_for(const std::string &path, Clients clients) const;

private:
	void apply_word(const std::string &name, const std::string &value);
	void apply_flavours(const std::string &list);

	ExportOptions options_;
	std::optional<std::string> mountpoint_; /* empty: the export itself */
	/* Each is empty, or an option that 9P cannot honour. */
	std::string security_, transport_, referral_;
	bool has_sys_ = false;
	bool is_for_sys_ = true; /* what follows */
};

/* All of them, defaults too. */
std::string options_text(const Rule &rule);

std::string in_quotes(std::string_view text);
std::string lower_case(std::string text);
/* With an octal escape for each byte that could mean something else in the file. */
std::string escaped(std::string_view text);

} // namespace p9rdmad
