// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a program may expect of a file system. A local disk passes every case. */
#include <getopt.h>

#include <climits>

#include "fixture.hpp"

using namespace files;

namespace
{

constexpr char usage[] =
	"usage: files-test [--gtest_OPTION...] [OPTION...] [DIRECTORY]\n"
	"Without a directory, it makes one in /var/tmp.\n"
	"  --other DIRECTORY    the same one, through another client\n"
	"  --server DIRECTORY   the same one, on the server's disk\n"
	"  --differs CASE=TEXT  that case must fail, and each failure show that text\n";

bool is_a_case(const string &name)
{
	const testing::UnitTest &all = *testing::UnitTest::GetInstance();

	for (int i = 0; i < all.total_test_suite_count(); i++) {
		const testing::TestSuite &suite = *all.GetTestSuite(i);

		for (int j = 0; j < suite.total_test_count(); j++) {
			if (name == string(suite.name()) + '.' +
					    suite.GetTestInfo(j)->name())
				return true;
		}
	}
	return false;
}

void add_difference(const string &word)
{
	const size_t equals = word.find('=');
	const string name = word.substr(0, equals);

	if (equals == string::npos || equals + 1 == word.size())
		throw std::runtime_error("'" + word + "' is not CASE=TEXT");
	if (!is_a_case(name))
		throw std::runtime_error("there is no case '" + name + "'");
	settings.differences[name] = word.substr(equals + 1);
}

/* Absolute, as some cases change their working directory. */
Path directory(const char *name)
{
	char found[PATH_MAX];

	must(realpath((string(name) + '/').c_str(), found) ? 0 : -1, name);
	return { found };
}

/* Returns whether the command line has the right form. */
bool read_options(int argc, char **argv)
{
	const option options[] = {
		{ "other", required_argument, nullptr, 'o' },
		{ "server", required_argument, nullptr, 's' },
		{ "differs", required_argument, nullptr, 'd' },
		{}
	};

	for (int letter;
	     (letter = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
		if (letter == 'o')
			settings.top.two = directory(optarg);
		else if (letter == 's')
			settings.top.disk = directory(optarg);
		else if (letter == 'd')
			add_difference(optarg);
		else
			return false;
	}
	if (optind + 1 == argc)
		settings.top.one = directory(argv[optind++]);
	return optind == argc;
}

int run_in(const Path &directory)
{
	settings.top.one = directory;
	for (Path *view : { &settings.top.two, &settings.top.disk }) {
		if (view->text.empty())
			*view = directory;
	}
	umask(022);

	const int status = RUN_ALL_TESTS();

	if (!testing::UnitTest::GetInstance()->test_to_run_count()) {
		std::fputs("files-test: the filter matches no case\n", stderr);
		return 2;
	}
	return status;
}

int run_in_a_new_directory()
{
	char made[] = "/var/tmp/files-test-XXXXXX";

	must(mkdtemp(made) ? 0 : -1, made);
	MUST(chmod(made, 0755));

	const int status = run_in({ made });

	MUST(rmdir(made));
	return status;
}

} // namespace

int main(int argc, char **argv)
{
	testing::InitGoogleTest(&argc, argv);
	try {
		if (!read_options(argc, argv)) {
			std::fputs(usage, stderr);
			return 2;
		}
		return settings.top.one.text.empty() ?
			       run_in_a_new_directory() :
			       run_in(settings.top.one);
	} catch (const std::exception &error) {
		std::fprintf(stderr, "files-test: %s\n", error.what());
		return 2;
	}
}
