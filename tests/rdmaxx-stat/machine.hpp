/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A made-up /sys, /proc and /etc in a temporary directory. */
#pragma once

#include <ftw.h>
#include <gtest/gtest.h>

#include <tools/rdmaxx-stat/files.cpp> // NOLINT(bugprone-suspicious-include)

#include "program.hpp"

namespace rdmaxx_stat
{

template <typename Action> String failure_of(Action action)
try {
	action();
	return "no failure";
} catch (const Failure &failure) {
	return failure.message;
}

#define EXPECT_HAS(text, part) \
	EXPECT_PRED_FORMAT2(testing::IsSubstring, String(part), text)

struct Machine {
	Machine()
	{
		EXPECT_TRUE(mkdtemp(files.root.data()));
	}

	Machine(const Machine &) = delete;

	~Machine()
	{
		remove("");
	}

	/* "PATH=TEXT" writes a file, "PATH/" makes a directory, "-PATH" removes. */
	void change(const Strings &changes, const String &under = "/") const
	{
		for (const String &each : changes) {
			const size_t equals = each.find('=');

			if (each[0] == '-')
				remove(under + each.substr(1));
			else
				write(under + each.substr(0, equals),
				      each.substr(equals + 1));
		}
	}

	/* An object file with those strings in its .modinfo. */
	void add_module(const String &name, const Strings &info) const
	{
		const String path = "/lib/modules/6.12/" + name;
		String source = ".section .modinfo";

		for (const String &each : info)
			source += "\n.asciz \"" + each + '"';
		write(path + ".s", source);

		const String word = shell_word(files.root + path);

		// NOLINTNEXTLINE(bugprone-command-processor)
		EXPECT_EQ(std::system(("as -o " + word + ".ko " + word + ".s")
					      .c_str()),
			  0);
	}

	/* It complains that the modules have no symbols, and lists them all the same. */
	void run_depmod(const String &kernel) const
	{
		const String command = "/sbin/depmod -b " +
				       shell_word(files.root) + ' ' + kernel +
				       " 2>/dev/null";

		// NOLINTNEXTLINE(bugprone-command-processor)
		EXPECT_EQ(std::system(command.c_str()), 0);
	}

	Sample sample(const Strings &words = {}) const
	{
		return take_sample(files, parse_words(words));
	}

	Files files = { testing::TempDir() + "rdmaxx-stat-XXXXXX" };

private:
	void write(const String &name, const String &text) const
	{
		const String path = files.root + name;

		for (size_t i = files.root.size(); i < path.size(); i++) {
			if (path[i] == '/')
				mkdir(path.substr(0, i).c_str(), 0700);
		}
		if (FILE *file = std::fopen(path.c_str(), "w")) {
			std::fprintf(file, "%s\n", text.c_str());
			std::fclose(file);
		}
	}

	void remove(const String &name) const
	{
		nftw((files.root + name).c_str(),
		     [](const char *path, const struct stat *, int, FTW *) {
			     return std::remove(path);
		     },
		     8, FTW_DEPTH | FTW_PHYS);
	}
};

} // namespace rdmaxx_stat
