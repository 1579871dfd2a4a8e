/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* All that the program writes. Each of these throws a Failure. */
#pragma once

#include "text.hpp"

namespace rdmaxx_stat
{

void print(const String &text);
/* A reader finds the old file, or the whole of the new one. */
void replace_file(const String &path, const String &text);

/* What one run leaves for the next. Other runs wait while it is open. */
class StateFile {
public:
	explicit StateFile(const String &path);
	StateFile(const StateFile &) = delete;
	~StateFile();

	void write(const String &text) const;

private:
	const String path_;
	const int file_;
};

} // namespace rdmaxx_stat
