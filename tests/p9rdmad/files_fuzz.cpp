// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The input is a client's requests, and the order in which they are done. They run
 * against real files, among links that lead out. Nothing outside the export may be
 * opened or changed, a read-only export stays as it is, and nothing is left held.
 */
#include <dirent.h>
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/inotify.h>
#include <sys/fanotify.h>
#include <sys/prctl.h>

#include "scratch.hpp"

namespace
{

using p9rdmad::Fd;
using p9rdmad::Job;

using namespace p9rdma;

/*
 * f a fid, n a name, x an attribute's name, b a byte, 4 and 8 numbers; h a handle,
 * u a user, o the flags of an open, m a mode, s a small size, d data, c its count.
 */
constexpr std::pair<u8, std::string_view> shapes[] = {
	{ Tstatfs, "f" },
	{ Tlopen, "f4" },
	{ Tlcreate, "fn444" },
	{ Tsymlink, "fnn4" },
	{ Tmknod, "fn4444" },
	{ Trename, "ffn" },
	{ Treadlink, "f" },
	{ Tgetattr, "f8" },
	{ Tsetattr, "f444488888" },
	{ Txattrwalk, "ffx" },
	{ Txattrcreate, "fx84" },
	{ Treaddir, "f84" },
	{ Tfsync, "f4" },
	{ Tlock, "fb0884n" },
	{ Tgetlock, "fb884n" },
	{ Tlink, "ffn" },
	{ Tmkdir, "fn44" },
	{ Trenameat, "fnfn" },
	{ Tunlinkat, "fn4" },
	{ Tattach, "ffnp4" },
	{ Tread, "f84" },
	{ Tclunk, "f" },
	{ Tremove, "f" },
	{ tlookup, "fhun" },
	{ topenat, "ffhunho44" },
	{ tmknodat, "fhunm444n" },
	{ tlinkat, "fhunh" },
	{ trenameat2, "fhunhn488" },
	{ tunlink, "fhun48" },
	{ treadlinkat, "fhu" },
	{ tstatx, "fhu" },
	{ tsetstat, "fhu444488888" },
	{ taccess, "fhub" },
	{ tfstatfs, "fhu" },
	{ tgetxattr, "f84hux" },
	{ tsetxattr, "f8chuxc4d" },
	{ tnotify, "f8b" },
	{ tpread, "f84" },
	{ tappend, "f8c8d" },
	{ tfallocate, "fu48s" },
	{ tlseek, "f8b" },
	{ tcopy, "ffu88sb" },
	{ treadfile, "f84hu" },
	{ tlistdir, "f84hub" },
	{ twriteback, "f8c884444488888bd" },
};

constexpr u32 data_size = 3;
/* The first is empty, and the last is not the server's. */
std::vector<std::string> handles;

/* Whatever the server does wrong, it does as nobody, so it harms no machine. */
struct World {
	World()
	{
		REQUIRE(geteuid() || (!setegid(65534) && !seteuid(65534)));
		prctl(PR_SET_DUMPABLE, 1);
		scratch.emplace();
		/* Or the scratch itself would look for the file outside too. */
		scratch->handle_error = EPERM;
		scratch->write("../secret", "secret");
		mkdir((*scratch / "../outside").c_str(), 0777);
		fill();
		watch(outside, "..", IN_ALL_EVENTS);
		watch(outside, "../outside", IN_ALL_EVENTS);
		watch(inside, "",
		      IN_ALL_EVENTS &
			      ~(IN_ACCESS | IN_OPEN | IN_CLOSE_NOWRITE));
	}

	~World()
	{
		REQUIRE(!seteuid(getuid()) && !setegid(getgid()));
		prctl(PR_SET_DUMPABLE, 1); /* for LeakSanitizer */
	}

	void watch(const Fd &watcher, const std::string &name, u32 events)
	{
		REQUIRE(inotify_add_watch(watcher.get(),
					  (*scratch / name).c_str(),
					  events) >= 0);
	}

	void fill()
	{
		const Fd root(open((*scratch / "").c_str(), O_PATH));
		const Fd file(
			openat(root.get(), "file", O_CREAT | O_WRONLY, 0666));

		REQUIRE(write(file.get(), "data", 4) == 4 &&
			!mkdirat(root.get(), "dir", 0777) &&
			!symlinkat("../secret", root.get(), "link") &&
			!symlinkat("../outside", root.get(), "out"));
	}

	static void empty(const Fd &directory)
	{
		alignas(dirent64) char entries[8192];
		const int fd = directory.get();
		const ssize_t length = getdents64(fd, entries, sizeof(entries));

		for (ssize_t at = 0; at < length;) {
			const auto *entry =
				reinterpret_cast<dirent64 *>(entries + at);
			const std::string_view name = entry->d_name;

			at += entry->d_reclen;
			if (name == "." || name == ".." ||
			    !unlinkat(fd, name.data(), 0))
				continue;
			fchmodat(fd, name.data(), 0777, 0);
			empty(Fd(openat(fd, name.data(), O_RDONLY)));
			REQUIRE(!unlinkat(fd, name.data(), AT_REMOVEDIR));
		}
	}

	/* Whether anything has happened since, other than to @except. */
	static bool take_events(const Fd &watcher, std::string_view except)
	{
		alignas(inotify_event) char events[4096];
		bool any = false;

		for (ssize_t length; (length = read(watcher.get(), events,
						    sizeof(events))) > 0;) {
			for (ssize_t at = 0; at < length;) {
				const auto *event =
					reinterpret_cast<inotify_event *>(
						events + at);

				any |= !event->len || event->name != except;
				at += static_cast<ssize_t>(sizeof(*event) +
							   event->len);
			}
		}
		return any;
	}

	/* Changes within "dir" leave a trace in its times, or in the export. */
	void check_and_reset()
	{
		const bool changed = take_events(inside, "");

		REQUIRE(!take_events(outside, "export"));
		REQUIRE(!read_only || !changed);
		if (!changed && scratch->status("dir").st_size == empty_size)
			return;
		REQUIRE(!read_only);
		chmod((*scratch / "").c_str(), 0777);
		empty(Fd(open((*scratch / "").c_str(), O_RDONLY)));
		fill();
		take_events(inside, "");
	}

	static constexpr off_t empty_size = 40; /* on tmpfs */
	std::optional<Scratch> scratch;
	bool read_only = false;
	Fd inside{ inotify_init1(IN_NONBLOCK) },
		outside{ inotify_init1(IN_NONBLOCK) };
};

World world;

std::string name(FuzzedDataProvider &input)
{
	const std::string names[] = { "file",	   "dir",    "link", "out",
				      "new",	   "secret", "..",   ".",
				      "../secret", "out/x",  "" };
	const u8 choice = input.ConsumeIntegral<u8>() % (std::size(names) + 1);

	return choice < std::size(names) ? names[choice] :
					   input.ConsumeRandomLengthString(8);
}

u64 number(FuzzedDataProvider &input)
{
	constexpr u64 edges[] = { 0777,	  01002, 02002, 0x200, 0x1ff,
				  010666, 4096,	 ~0U,	~0ULL, INT64_MAX };
	const u8 choice = input.ConsumeIntegral<u8>();

	if (choice == 255)
		return input.ConsumeIntegral<u64>();
	return choice < 200 ? choice : edges[choice % std::size(edges)];
}

/* False if it is not one of those that only the file system's requests have. */
bool add_fs_field(Message &message, char field, FuzzedDataProvider &input)
{
	constexpr u32 flags[] = { O_CREAT,  O_EXCL,	  O_DIRECTORY,
				  O_APPEND, open_execute, open_temporary };

	if (field == 'c' || field == 'd') {
		message.add(data_size, field == 'c' ? 4 : data_size);
		return true;
	}
	if (!std::strchr("huoms", field))
		return false;

	const u8 choice = input.ConsumeIntegral<u8>();
	u32 open_flags = choice >> 6;

	for (size_t bit = 0; bit < std::size(flags); bit++)
		open_flags |= choice >> bit & 1 ? flags[bit] : 0;
	if (field == 'h')
		message.text(handles.at(choice % handles.size()));
	else if (field == 'u')
		message.add(choice == 255).add(0).add(0, 1).add(1, 2).add(choice);
	else if (field == 'o')
		message.add(open_flags);
	else if (field == 'm')
		message.add((choice << 12 & S_IFMT) | 0777);
	else
		message.add(choice, 8);
	return true;
}

void add_field(Message &message, char field, FuzzedDataProvider &input)
{
	if (add_fs_field(message, field, input))
		return;
	if (field == 'f')
		message.add(input.ConsumeIntegral<u8>() % 8);
	else if (field == 'n')
		message.text(name(input));
	else if (field == 'p')
		message.text(*world.scratch / name(input));
	else if (field == 'x')
		message.text(input.PickValueInArray<const char *>(
			{ "user.a", "", "security.capability",
			  "system.posix_acl_access" }));
	else if (field == '0') /* a lock that waited would slow it down */
		message.add(p9::Tlock::notify_flag);
	else if (field == 'b')
		message.add(input.ConsumeIntegral<u8>() % 4, 1);
	else
		message.add(number(input), field - '0');
}

Message request(FuzzedDataProvider &input, int tag)
{
	const u8 choice = input.ConsumeIntegral<u8>() % (std::size(shapes) + 5);

	if (choice < std::size(shapes)) {
		Message message(shapes[choice].first, tag);

		for (const char field : shapes[choice].second)
			add_field(message, field, input);
		return message;
	}

	const u8 word = input.ConsumeIntegral<u8>();
	std::vector<std::string> names(word / 64);

	switch (choice - std::size(shapes)) {
	case 0:
		std::ranges::generate(names, [&] { return name(input); });
		return walk(tag, word % 8, word / 8 % 8, names);
	case 1:
		return transfer(Twrite, tag, word % 8, number(input), word / 8)
			.append(Data(word / 8));
	case 2:
		return placed(word & 8	? (word & 16 ? +tpread : +Tread) :
			      word & 16 ? Twrite :
					  Treaddir,
			      tag, number(input), word * 3, word % 8);
	case 3:
		return Message(Tflush, tag).add(tag - word % 4, 2);
	default:
		return Message(word, tag).append(input.ConsumeBytes<u8>(
			input.ConsumeIntegral<u8>() % 48));
	}
}

void converse(Client &client, FuzzedDataProvider &input)
{
	Rig &rig = client.rig;
	std::deque<Job *> taken;
	const auto finish = [&] {
		rig.dispatcher.on_done(*taken.back(),
				       client.mount.serve(*taken.back()));
		taken.pop_back();
	};

	for (int tag = 4; input.remaining_bytes(); tag++) {
		const u8 turn = input.ConsumeIntegral<u8>();

		if (!rig.receives.empty())
			rig.from_client(request(input, tag));
		if (!(turn & 1))
			rig.run();
		if (turn & 8) {
			world.scratch->server.lock_watches.poll();
			rig.dispatcher.wake();
		}
		while (!(turn & 2) && rig.dispatcher.has_job())
			taken.push_back(&rig.dispatcher.take_job());
		while (!(turn & 4) && !taken.empty())
			finish();
	}
	rig.dispatcher.stop();
	while (!taken.empty())
		finish();
	rig.run();
	REQUIRE(rig.dispatcher.is_idle() &&
		rig.receives.size() == Rig::credits);
}

void collect_handles(Client &client)
{
	constexpr size_t start = p9::size_of(p9::Rlookup{});

	client.rig.dispatcher.allow_resuming(1 << 20);
	for (const char *name : { "file", "dir", "out" }) {
		const Data handle = client.ask(Message(tlookup, 1)
						       .add(0)
						       .text("")
						       .append(Data(11))
						       .text(name))
					    .from(start);

		handles.emplace_back(handle.begin(), handle.end());
	}
	handles.emplace_back(40, 0);
}

void parse_as_events(const u8 *data, size_t size)
{
	std::vector<p9rdmad::ChangeWatches::Event> events;
	Message bytes(Data(data, data + size));

	/* Few inputs would have the first event's version and lengths. */
	if (size >= 8)
		bytes.set(1, 7,
			  FANOTIFY_METADATA_VERSION << 24 |
				  u64{ FAN_EVENT_METADATA_LEN } << 40);
	p9rdmad::ChangeWatches::parse({ bytes.data(), size }, 0, 0, events);
	REQUIRE(events.size() <= size / FAN_EVENT_METADATA_LEN + 1);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	FuzzedDataProvider input(data, size);
	const u8 setting = input.ConsumeIntegral<u8>();
	const bool read_only = setting % 4 == 3, resumes = setting & 48;
	Scratch &scratch = *world.scratch;
	const int lowest_fd = Fd(dup(0)).get();

	parse_as_events(data, size);
	if (std::exchange(world.read_only, read_only) != read_only)
		scratch.set_exports(read_only ? "@/export *" :
						"@/export *(rw)");
	try {
		Client client(
			scratch,
			std::make_unique<p9rdmad::LocalFiles>(
				scratch.server, "client",
				resumes ? std::optional(p9rdmad::HandleKeys()) :
					  std::nullopt));

		REQUIRE(!client.fails(attach(1, 0, "")));
		handles = { "" };
		if (resumes)
			collect_handles(client);
		client.rig.memory.resize(1024);
		client.find({ setting & 4 ? "dir" :
			      setting & 8 ? "link" :
					    "out" });
		client.open({ "file" }, setting % 4 == 1 ? O_RDWR : O_RDONLY);
		converse(client, input);
	} catch (const p9rdmad::Violation &) {
	}
	REQUIRE(Fd(dup(0)).get() == lowest_fd);
	logged.clear();
	world.check_and_reset();
	return 0;
}
