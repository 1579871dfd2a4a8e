// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "file.hpp"

#include <fcntl.h>
#include <rdma/hfi/hfi1_user.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <system_error>

namespace hfi1
{

namespace
{

/* Real callers leave the fields that they do not use as rubbish. */
hfi1_tid_info request_for(const void *tidlist)
{
	hfi1_tid_info info;

	std::memset(&info, 0xa5, sizeof(info));
	info.tidlist = reinterpret_cast<uintptr_t>(tidlist);
	return info;
}

int call(int file, unsigned long command, void *argument)
{
	return ioctl(file, command, argument) ? errno : 0;
}

void configure(size_t entries, bool caching)
{
	const std::string parameters =
		"/sys/bus/pci/drivers/hfi1_model/module/parameters/";

	set(parameters + "entries", std::to_string(entries));
	set(parameters + "caching", caching ? "Y" : "N");
}

} // namespace

File::File(uint16_t sharers) : file_(open("/dev/hfi1_0", O_RDWR))
{
	hfi1_user_info user = { HFI1_USER_SWMAJOR << 16, 0, sharers, 1, {} };
	hfi1_ctxt_info about{};
	hfi1_base_info base{};
	void *events = MAP_FAILED;

	if (file_ >= 0 && !call(file_, HFI1_IOCTL_ASSIGN_CTXT, &user) &&
	    !call(file_, HFI1_IOCTL_CTXT_INFO, &about) &&
	    !call(file_, HFI1_IOCTL_USER_INFO, &base))
		events = mmap(nullptr, page, PROT_READ, MAP_SHARED, file_, 0);
	if (events == MAP_FAILED) {
		const int error = errno;

		close(file_);
		throw std::system_error(error, std::generic_category(),
					"opening a context");
	}
	context = about.ctxt;
	events_ = static_cast<uint64_t *>(events) + base.events_bufbase / 8;
}

File::~File()
{
	const size_t offset = reinterpret_cast<uintptr_t>(events_) % page;

	munmap(const_cast<uint64_t *>(events_) - offset / 8, page);
	close(file_);
}

int File::call_update(uint64_t address, uint32_t &length, const void *tidlist,
		      uint32_t &count) const
{
	hfi1_tid_info info = request_for(tidlist);

	info.vaddr = address;
	info.length = length;

	const int error = call(file_, HFI1_IOCTL_TID_UPDATE, &info);

	length = error ? 0 : info.length;
	count = error ? 0 : info.tidcnt;
	return error;
}

int File::call_free(const void *tidlist, uint32_t count) const
{
	hfi1_tid_info info = request_for(tidlist);

	info.tidcnt = count;
	return call(file_, HFI1_IOCTL_TID_FREE, &info);
}

int File::call_read_invalid(const void *tidlist, uint32_t &count) const
{
	hfi1_tid_info info = request_for(tidlist);
	const int error = call(file_, HFI1_IOCTL_TID_INVAL_READ, &info);

	count = error ? 0 : info.tidcnt;
	return error;
}

Registration File::update(uint64_t address, uint32_t length) const
{
	Registration result = { 0, length, Tids(max_tids) };
	uint32_t count = 0;

	result.error =
		call_update(address, result.length, result.tids.data(), count);
	result.tids.resize(count);
	return result;
}

Registration File::update(const Buffer &buffer) const
{
	return update(buffer.address(), buffer.bytes.size());
}

int File::free(const Tids &tids) const
{
	return call_free(tids.data(), tids.size());
}

Tids File::read_invalid() const
{
	Tids tids(max_tids);
	uint32_t count = 0;

	require(!call_read_invalid(tids.data(), count), "TID_INVAL_READ");
	tids.resize(count);
	return sorted(tids);
}

bool File::has_event() const
{
	return *events_ & HFI1_EVENT_TID_MMU_NOTIFY;
}

DriverSettings::DriverSettings(size_t entries, bool caching)
{
	configure(entries, caching);
}

DriverSettings::~DriverSettings()
{
	configure(max_tids, true);
}

Tids sorted(Tids tids)
{
	std::sort(tids.begin(), tids.end());
	return tids;
}

int in_child(const std::function<int()> &job)
{
	const pid_t child = fork();
	int status = 0;

	require(child >= 0, "fork");
	if (!child) {
		try {
			_exit(job());
		} catch (const std::exception &error) {
			std::fprintf(stderr, "child: %s\n", error.what());
			std::abort();
		}
	}
	require(waitpid(child, &status, 0) == child, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void drop_privileges(size_t lockable_bytes)
{
	constexpr uid_t nobody = 65534;
	const rlimit limit = { lockable_bytes, lockable_bytes };

	require(!setrlimit(RLIMIT_MEMLOCK, &limit) && !setuid(nobody),
		"dropping privileges");
}

} // namespace hfi1
