// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "change_watches.hpp"

#include <poll.h>
#include <sys/fanotify.h>

#include <cstring>

#include <tools/p9rdmad/base/hash.hpp>

#include "kernel_handle.hpp"

namespace p9rdmad
{
namespace
{

/* A writer may have stored to a mapping since a file's status was read. */
constexpr u64 uses = FAN_OPEN | FAN_CLOSE_WRITE;
constexpr u64 changes = FAN_MODIFY | FAN_ATTRIB | FAN_CREATE | FAN_DELETE |
			FAN_MOVE | FAN_MOVE_SELF | FAN_DELETE_SELF;
/* So that a flood from one file system keeps no other's events waiting. */
constexpr int most_reads = 64;

template <typename T> bool copy_front(ConstBytes bytes, T &front)
{
	if (bytes.size() < sizeof(T))
		return false;
	std::memcpy(&front, bytes.data(), sizeof(T));
	return true;
}

/* As KernelHandle::text(). Empty if @record is not whole. */
std::string handle_in(ConstBytes record)
{
	struct {
		fanotify_event_info_header header;
		int fsid[2];
		u32 length, type;
	} info;

	if (!copy_front(record, info) ||
	    info.header.info_type != FAN_EVENT_INFO_TYPE_FID ||
	    info.length > record.size() - sizeof(info))
		return {};
	return std::string(bytes_of(Le32(info.type)))
		.append(record.begin() + sizeof(info),
			record.begin() + sizeof(info) + info.length);
}

/* Whoever lets go of a removed directory last is the first to tell of that. */
bool matters(const fanotify_event_metadata &event, pid_t self)
{
	if (event.pid == self)
		return event.mask & FAN_DELETE_SELF && event.mask & FAN_ONDIR;
	return event.mask & changes || !(event.mask & FAN_ONDIR);
}

} // namespace

Fd ChangeWatches::make_group(const Fd &directory)
{
	Fd group(check(fanotify_init(FAN_CLASS_NOTIF | FAN_REPORT_FID |
					     FAN_NONBLOCK | FAN_CLOEXEC,
				     O_RDONLY),
		       "fanotify_init"));

	check(fanotify_mark(group.get(), FAN_MARK_ADD | FAN_MARK_FILESYSTEM,
			    uses | changes | FAN_ONDIR, directory.get(), "."),
	      "fanotify_mark");
	return group;
}

u64 ChangeWatches::hash_of_handle(dev_t device, std::string_view handle)
{
	return hash_of({ device, std::hash<std::string_view>()(handle) });
}

ChangeWatches::Use::~Use()
{
	std::shared_ptr<Fd> last; /* which is slow to close */
	const std::lock_guard lock(watches_.mutex_);
	const auto watch = watches_.watches_.find(device_);

	if (--watch->second.users)
		return;
	last = std::move(watch->second.group);
	watches_.watches_.erase(watch);
}

int ChangeWatches::use(dev_t device, const std::function<int(Fd &)> &make,
		       std::unique_ptr<Use> &used)
{
	const auto group = std::make_shared<Fd>();
	std::unique_lock lock(mutex_);

	if (!watches_.contains(device)) {
		lock.unlock();
		PASS(make(*group));
		lock.lock();
	}
	watches_.try_emplace(device, Watch{ group, 0 }).first->second.users++;
	lock.unlock();
	used = std::make_unique<Use>(*this, device);
	return 0;
}

void ChangeWatches::parse(ConstBytes bytes, dev_t device, pid_t self,
			  std::vector<Event> &events)
{
	while (!bytes.empty()) {
		fanotify_event_metadata event;

		if (!copy_front(bytes, event) ||
		    event.vers != FANOTIFY_METADATA_VERSION ||
		    event.metadata_len < sizeof(event) ||
		    event.event_len < event.metadata_len ||
		    event.event_len > bytes.size())
			return events.push_back({ Event::unknown, 0 });

		ConstBytes record = must(bytes.take_front(event.event_len));

		must(record.take_front(event.metadata_len));
		if (!(event.mask & FAN_Q_OVERFLOW) && !matters(event, self))
			continue;

		const std::string handle = handle_in(record);

		events.push_back({ handle.empty()	? Event::unknown :
				   event.mask & changes ? Event::changed :
							  Event::opened,
				   hash_of_handle(device, handle) });
	}
}

std::map<dev_t, ChangeWatches::Watch> ChangeWatches::all()
{
	const std::lock_guard lock(mutex_);

	return watches_;
}

void ChangeWatches::wait(std::chrono::milliseconds timeout)
{
	const std::map<dev_t, Watch> watches = all();
	std::vector<pollfd> fds;

	fds.reserve(watches.size());
	for (const auto &[device, watch] : watches)
		fds.push_back({ watch.group->get(), POLLIN, 0 });
	poll(fds.data(), fds.size(), static_cast<int>(timeout.count()));
}

std::vector<ChangeWatches::Event> ChangeWatches::read()
{
	std::vector<Event> events;
	u8 room[16384];

	for (const auto &[device, watch] : all()) {
		for (int left = most_reads; left; left--) {
			const ssize_t length =
				::read(watch.group->get(), room, sizeof(room));

			if (length < 0 && errno != EAGAIN)
				events.push_back({ Event::unknown, 0 });
			if (length <= 0)
				break;
			parse({ room, static_cast<size_t>(length) }, device,
			      getpid(), events);
		}
	}
	return events;
}

} // namespace p9rdmad
