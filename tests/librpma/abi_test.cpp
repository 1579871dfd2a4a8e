// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What we ship, beside Debian's librpma. Run from the top of the tree. */
#include <gtest/gtest.h>

namespace
{

constexpr char ours[] = "build/lib/librpma.so.0";
constexpr char debians[] = "/usr/lib/x86_64-linux-gnu/librpma.so.0";

std::string output_of(const std::string &command)
{
	FILE *const pipe = popen(command.c_str(), "r");
	std::string output;

	for (int byte; pipe && (byte = getc(pipe)) != EOF;)
		output += static_cast<char>(byte);
	EXPECT_TRUE(pipe && !pclose(pipe)) << command;
	return output;
}

std::string describe(const std::string &aspect, const char *path)
{
	return output_of("tests/librpma/abi.sh " + aspect + ' ' + path);
}

int count(const std::string &text, const std::string &part)
{
	int found = 0;

	for (size_t at = 0; (at = text.find(part, at)) != text.npos; at++)
		found++;
	return found;
}

TEST(Abi, has_debians_soname_symbols_and_versions_and_no_others)
{
	const std::string symbols = describe("symbols", ours);

	EXPECT_EQ(symbols, describe("symbols", debians));
	EXPECT_EQ(count(symbols, "T rpma_"), 84);
}

TEST(Abi, needs_no_other_library_than_debians_does)
{
	EXPECT_EQ(describe("needs", ours), describe("needs", debians));
}

TEST(Abi, has_debians_prototypes_and_constants)
{
	const std::string header = describe("header", "tools/librpma");

	EXPECT_EQ(header, describe("header", "/usr/include"));
	EXPECT_EQ(count(header, "extern "), 84);
	EXPECT_EQ(count(header, "\nRPMA_E_"), 10);
}

TEST(Manual, covers_every_function_and_constant)
{
	EXPECT_EQ(output_of("grep -oE '\\brpma_\\w+\\(|\\bRPMA_\\w*[A-Z]\\b' "
			    "tools/librpma/librpma.h | tr -d '(' | sort -u | "
			    "while read -r name; do grep -qw $name "
			    "Documentation/man/librpma.3 || echo $name; done"),
		  "");
}

TEST(Install, gives_what_the_example_needs_to_build)
{
	const char script[] = R"(set -e
		root=$(mktemp -d)
		trap 'rm -r "$root"' EXIT
		make -s -f tools/Makefile install-librpma DESTDIR="$root" PREFIX=/p
		cd "$root"
		sed -n "s|^prefix=||p; s|^Version: ||p" p/lib/pkgconfig/*
		gcc-12 -o server p/share/doc/librpma/example/server.c -Ip/include \
			-Lp/lib $(grep -o ' -l[a-z]*' p/lib/pkgconfig/librpma.pc)
		find p ! -type d ! -path '*/example/*' | LC_ALL=C sort)";

	EXPECT_EQ(output_of(script), "/p\n1.3.0\n"
				     "p/include/librpma.h\n"
				     "p/lib/librpma.so\n"
				     "p/lib/librpma.so.0\n"
				     "p/lib/pkgconfig/librpma.pc\n"
				     "p/share/man/man3/librpma.3\n");
}

} // namespace
