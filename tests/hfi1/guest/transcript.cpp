// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage, in a guest: hfi1-transcript same|different
 * Prints what a user sees of a series of calls, without the TIDs themselves, for
 * comparing our engine with the in-tree one.
 */
#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <iostream>
#include <random>

#include "file.hpp"

using namespace hfi1;

namespace
{

void say(const char *what, int error)
{
	std::cout << what << ": " << (error ? strerrorname_np(error) : "ok")
		  << '\n';
}

size_t total_bytes(const Tids &tids)
{
	size_t total = 0;

	for (const uint32_t tid : tids)
		total += bytes_of(tid);
	return total;
}

/* Registers part of @buffer, sends to it, and hashes all of the buffer. */
Tids receive(const char *what, const File &file, const Buffer &buffer,
	     size_t offset, size_t length)
{
	static uint64_t seed;
	const auto held = file.update(buffer.address(offset), length);
	const size_t sent =
		Wire().send_pattern(file.context, held.tids, ++seed);
	const std::string_view bytes(
		reinterpret_cast<char *>(buffer.bytes.data()),
		buffer.bytes.size());

	say(what, held.error);
	std::cout << "  of " << length << ", registered " << held.length
		  << ", delivered " << sent << ", hash "
		  << std::hash<std::string_view>()(bytes) << '\n';
	return held.tids;
}

void bad_requests()
{
	const DriverSettings settings(64);
	const File file;
	const Buffer buffer(65 * page), read_only(page);
	uint32_t count = 0;

	mprotect(read_only.bytes.data(), page, PROT_READ);
	receive("unaligned", file, buffer, 8, page);
	receive("empty", file, buffer, 0, 0);
	receive("longer than the context", file, buffer, 0, 64 * page + 1);
	receive("4 GiB", file, buffer, 0, ~0U);
	receive("no access", file, buffer, 65 * page, page);
	receive("read-only", file, read_only, 0, page);
	say("null", file.update(0, page).error);
	say("the last page", file.update(-page, page).error);
	say("wrapping", file.update(-page, 2 * page).error);
	say("free nothing", file.free({}));
	say("free with none held", file.free({ 1 << 20 | 1 }));

	const Tids tids = receive("one byte", file, buffer, 0, 1);
	const uint32_t tid = tids.at(0);

	say("free too many", file.free({ tid, tid }));
	say("free from null", file.call_free(nullptr, 1));
	say("free neither half", file.free({ tid & ~(3 << 20) }));
	say("free both halves", file.free({ tid | 3 << 20 }));
	say("free past the context", file.free({ 32 << 22 | 1 << 20 }));
	say("free an unused entry", file.free({ tid ^ 3 << 20 }));
	say("read none into null", file.call_read_invalid(nullptr, count));
	say("free with another length", file.free({ tid ^ 0x7ff }));
	receive("up to a hole", file, buffer, 62 * page, 9 * page);
}

void invalidations()
{
	const File file;
	const Buffer buffer(24 * page, Layout::scattered), elsewhere(8 * page);
	Tids tids[3];
	const auto report = [&](const char *what) {
		std::cout << what << ": event " << file.has_event()
			  << ", invalid " << total_bytes(file.read_invalid())
			  << ", delivered";
		for (const Tids &each : tids)
			std::cout << ' '
				  << Wire().send_pattern(file.context, each, 0);
		std::cout << '\n';
	};

	for (size_t i = 0; i < 3; i++)
		tids[i] = receive("a third", file, buffer, i * 8 * page,
				  8 * page);
	buffer.unmap(8 * page, 8 * page);
	report("munmap");
	mremap(&buffer.bytes[16 * page], 8 * page, 8 * page,
	       MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere.bytes.data());
	report("mremap");
	for (const Tids &each : tids)
		say("free", file.free(each));
}

void limits()
{
	const DriverSettings settings(32);
	const Buffer buffer(32 * page, Layout::scattered);
	const File files[] = { File(3), File(3), File(3) };
	Tids tids[3];

	/* Behind an IOMMU the quota goes further: see different(). */
	for (size_t i = 0; i < 3 && !behind_iommu(); i++) {
		tids[i] = receive("past the quota", files[i], buffer, 0,
				  32 * page);
		receive("with no quota left", files[i], buffer, 0, page);
		if (i)
			say("free another's", files[i].free({ tids[0].at(0) }));
	}
	for (size_t i = 0; i < 3; i++)
		say("free", files[i].free(tids[i]));

	/* The driver gives each of four contexts a sixteenth of the limit. */
	for (const uint32_t pages : { 8, 9 })
		say("RLIMIT_MEMLOCK", in_child([&] {
			    drop_privileges(8 * page * 16);
			    return File()
				    .update(buffer.address(), pages * page)
				    .error;
		    }));
}

void random_calls()
{
	const File file;
	const Buffer buffers[] = { Buffer(48 * page, Layout::scattered),
				   Buffer(48 * page, Layout::contiguous),
				   Buffer(48 * page, Layout::huge),
				   Buffer(48 * page, Layout::shared) };
	std::minstd_rand random(1);
	std::deque<Buffer> others;

	for (int step = 0; step < 40; step++) {
		const Buffer &buffer = buffers[random() % std::size(buffers)];
		const size_t offset = random() % 48 * page;
		const size_t length = 1 + random() % (48 * page - offset);

		const Tids tids =
			receive("random", file, buffer, offset, length);

		/* These stay, and leave gaps in the groups. */
		say("another", file.update(others.emplace_back(page)).error);
		say("free", file.free(tids));
	}
}

void same()
{
	bad_requests();
	invalidations();
	limits();
	random_calls();
	for (const Layout layout : { Layout::scattered, Layout::huge })
		receive("2 MiB", File(), Buffer(huge_page, layout), 0,
			huge_page);
}

void show(const char *what, long figure)
{
	std::cout << what << ": " << figure << '\n';
}

/* Each line is in Documentation/reference/hfi1.md. It needs the IOMMU on. */
void different()
{
	const Wire wire;
	const auto entries = [&] { return wire.census().valid_entries; };
	const auto with_a_page = [](const auto &job) {
		const File file;
		const Buffer buffer(page), other(page);

		file.update(other);
		job(file, buffer, file.update(buffer).tids.at(0));
	};
	uint32_t count = 0;

	show("entries for a scattered 2 MiB",
	     static_cast<long>(
		     File().update(Buffer(huge_page, Layout::scattered))
			     .tids.size()));
	with_a_page([&](const File &file, const Buffer &, uint32_t tid) {
		file.free({ tid, 0 });
		show("entries freed by a list that ends badly", 2 - entries());
	});
	with_a_page([&](const File &file, const Buffer &buffer, uint32_t tid) {
		uint32_t length = page;

		file.free({ tid });
		file.call_update(buffer.address(), length, nullptr, count);
		show("entries left by a bad tidlist", entries() - 1);
	});
	with_a_page([&](const File &file, const Buffer &buffer, uint32_t) {
		buffer.unmap(0, page);
		file.call_read_invalid(nullptr, count);
		show("invalidations kept after a failed read",
		     static_cast<long>(file.read_invalid().size()));
	});
	with_a_page([&](const File &file, const Buffer &buffer, uint32_t tid) {
		buffer.unmap(0, page);
		file.free({ tid });
		show("invalidations of a TID that was freed since",
		     static_cast<long>(file.read_invalid().size()));
	});
	with_a_page([&](const File &file, const Buffer &buffer, uint32_t) {
		madvise(buffer.bytes.data(), page, MADV_DONTNEED);
		show("invalidations after MADV_DONTNEED",
		     static_cast<long>(file.read_invalid().size()));
	});
	with_a_page([&](const File &file, const Buffer &, uint32_t tid) {
		std::cout.flush();
		say("a child frees its parent's TID",
		    in_child([&] { return file.free({ tid }); }));
	});
}

} // namespace

int main(int argc, char **argv)
try {
	const std::string_view part = argc == 2 ? argv[1] : "";

	if (part != "same" && part != "different")
		throw std::runtime_error(
			"usage: hfi1-transcript same|different");
	part == "same" ? same() : different();
	return Wire().census().violations != 0;
} catch (const std::exception &error) {
	std::cerr << "hfi1-transcript: " << error.what() << '\n';
	return 1;
}
