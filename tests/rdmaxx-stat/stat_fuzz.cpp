// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Any command line, on a machine whose every file and directory is made up as
 * it is read. Text must come out printable, and JSON must come out valid.
 */
#include <fuzzer/FuzzedDataProvider.h>

#include <clocale>

#include "program.hpp"

using namespace rdmaxx_stat;

namespace
{

FuzzedDataProvider *input;

// clang-format off
const char *const phrases[] = {
	"1", "2", "0.5", "18446744073709551615", " ", "\n", "\\\n", "-", "--json",
	"--total", "-m", "svcrdma", "peer", "calls", "sent_bytes", "rdma_write_bytes",
	"memory_bytes", "call_inline", "errors", "a.conf",
	"sunrpc.svc_rdma.max_requests=", "a /b\\040", " nfs proto=rdma ", "th 8",
	"\nvalue calls ", "\ndepth wire 3 9000000", "\nobject 1", "\nfact peer [", "\nend",
	"\ntime queue 1 2 3 4 5 6 7 8 9 10 11 12 13 ", "\nerror a ", "\ngauges ",
	" 9p p9rdma_id=1 ",
	"secure,sec=sys", "transport=", "drop_in=", "size=", "(1 to 9;", "multiple of 2",
	"{\"version\":1,\"modules\":{\"svcrdma\":{\"inode\":1,\"objects\":[[1,[", "]]]}}}",
	"rdma 20049", "Max locked memory ", "Ethernet", "INIT",
};
// clang-format on

String made_up(int most_parts)
{
	String text;

	for (int n = input->ConsumeIntegralInRange(1, most_parts); n; n--)
		text += input->ConsumeIntegralInRange(0, 3) < 3 ?
				input->PickValueInArray(phrases) :
				input->ConsumeBytesAsString(
					input->ConsumeIntegralInRange(0, 4));
	return text;
}

bool rarely()
{
	return input->ConsumeIntegralInRange(0, 15) == 15;
}

void require(bool holds)
{
	if (!holds)
		std::abort();
}

void require_printable(const String &text)
{
	for (const char byte : text)
		require(byte == '\n' || (byte >= ' ' && byte <= '~'));
}

void require_json(const String &json)
{
	require(std::mbstowcs(nullptr, json.c_str(), 0) != String::npos);
	require(json.find('\n') == json.size() - 1 && Json::accept(json));
}

void run(const Options &options)
{
	if (input->ConsumeBool()) {
		const Findings findings = check_machine({}, options);

		require_printable(findings.as_text());
		return require_json(findings.as_json());
	}

	const Sample first = take_sample({}, options);
	Sample second = take_sample({}, options);

	compare(second, first, input->ConsumeIntegral<u64>());
	require_printable(as_table(first) + as_table(second));
	require_printable(
		Top({}, {}).draw(second, input->ConsumeIntegral<u8>()));

	PeerCounters counters(made_up(4));

	require_printable(as_prometheus(first, counters, 1));
	require(PeerCounters(counters.saved()).saved() == counters.saved());
	require_json(as_json(first));
	require_json(as_json(second));
}

} // namespace

/* A module's files are mostly numbers, or no sample would ever be complete. */
std::optional<String> Files::read(const String &path) const
{
	if (rarely())
		return {};
	if (path.starts_with("/sys/module") && !path.ends_with("peer") &&
	    !path.ends_with("stat") && !rarely())
		return std::to_string(input->ConsumeIntegral<u64>() >>
				      input->ConsumeIntegralInRange(0, 63));
	return made_up(6);
}

std::optional<Strings> Files::list(const String &) const
{
	Strings names(input->ConsumeIntegralInRange(0, 3));

	for (String &name : names)
		name = made_up(1);
	return rarely() ? std::nullopt : std::optional(names);
}

Installation Files::installation(const String &, const String &,
				 const String &) const
{
	return { rarely() ? "" : made_up(1),
		 rarely(),
		 !rarely(),
		 made_up(4),
		 { { "size", made_up(2) }, { "drop_in", "(bool)" } } };
}

bool Files::is_foreign(const String &) const
{
	return rarely();
}

std::optional<String> Files::ask(const String &path) const
{
	return read(path);
}

String Files::host_name(const String &) const
{
	return made_up(1);
}

u64 Files::inode(const String &) const
{
	return rarely() ? input->ConsumeIntegralInRange(0, 2) : 1;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const bool has_utf8 = std::setlocale(LC_CTYPE, "C.UTF-8");
	FuzzedDataProvider provider(data, size);

	require(has_utf8);
	input = &provider;
	try {
		Strings words(rarely() ? input->ConsumeIntegralInRange(1, 4) :
					 0);

		for (String &word : words)
			word = made_up(2);
		run(parse_words(words));
	} catch (const Failure &failure) {
		require(!failure.message.empty());
	}
	input = nullptr;
	return 0;
}
