// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* glibc's wrappers would change every thread, so the calls here are raw. */
#include "user_thread.hpp"

#include <linux/capability.h>
#include <semaphore.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include <optional>
#include <thread>

namespace p9rdmad
{
namespace
{

#ifdef SYS_setgroups32
constexpr long set_groups = SYS_setgroups32;
#else
constexpr long set_groups = SYS_setgroups;
#endif

template <typename... Numbers> constexpr uint64_t bits(Numbers... numbers)
{
	return ((uint64_t{ 1 } << numbers) | ...);
}

/* None if it is not known, as after a failure. */
thread_local std::optional<Credentials> current;

/* setfsuid() reports no failure, but returns the ID that it found. */
int become(const Credentials &user)
{
	static thread_local const uint64_t permitted = permitted_capabilities();

	if (current == user)
		return 0;
	current.reset();
	if (const int error =
		    set_capabilities(switching_capabilities, permitted))
		return error;
	if (syscall(set_groups, user.groups.size(), user.groups.data()))
		return errno;
	setfsgid(user.gid);
	setfsuid(user.uid);
	if (static_cast<gid_t>(setfsgid(-1)) != user.gid ||
	    static_cast<uid_t>(setfsuid(-1)) != user.uid)
		return EACCES;
	if (const int error = set_capabilities(
		    (common_capabilities | (user.uid ? 0 : root_capabilities)) &
			    permitted,
		    permitted))
		return error;
	current = user;
	return 0;
}

class Semaphore {
public:
	Semaphore()
	{
		sem_init(&semaphore_, 0, 0);
	}

	void post()
	{
		sem_post(&semaphore_);
	}

	/* std::binary_semaphore would spin first. */
	void wait()
	{
		while (sem_wait(&semaphore_))
			continue;
	}

private:
	sem_t semaphore_;
};

class UserThread {
public:
	~UserThread()
	{
		if (!thread_.joinable())
			return;
		work_ = nullptr;
		asked_.post();
		thread_.join();
	}

	int run(const Credentials &user, const std::function<int()> &work)
	{
		while (!thread_.joinable())
			start();
		user_ = &user;
		work_ = &work;
		asked_.post();
		done_.wait();
		return result_;
	}

private:
	/* A shortage passes, and an error could cost the client its data. */
	void start()
	{
		try {
			thread_ = std::thread(&UserThread::serve, this);
		} catch (const std::system_error &) {
			std::this_thread::sleep_for(
				std::chrono::milliseconds(100));
		}
	}

	void serve()
	{
		for (asked_.wait(); work_; asked_.wait()) {
			try {
				result_ = become(*user_);
				if (!result_)
					result_ = (*work_)();
			} catch (const std::bad_alloc &) {
				result_ = ENOMEM;
			} catch (const std::exception &) {
				result_ = EIO;
			}
			done_.post();
		}
	}

	Semaphore asked_, done_;
	const Credentials *user_ = nullptr;
	const std::function<int()> *work_ = nullptr;
	int result_ = 0;
	std::thread thread_;
};

} // namespace

const uint64_t switching_capabilities = bits(CAP_SETUID, CAP_SETGID);
const uint64_t common_capabilities = bits(CAP_LEASE);
const uint64_t root_capabilities = bits(CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER,
					CAP_FSETID, CAP_MKNOD, CAP_SETFCAP);

uint64_t permitted_capabilities()
{
	__user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	__user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3]{};

	syscall(SYS_capget, &header, sets);
	return sets[0].permitted | uint64_t{ sets[1].permitted } << 32;
}

int set_capabilities(uint64_t effective, uint64_t permitted)
{
	__user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	__user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3]{};

	for (__user_cap_data_struct &set : sets) {
		set.effective = std::exchange(effective, effective >> 32);
		set.permitted = std::exchange(permitted, permitted >> 32);
	}
	return syscall(SYS_capset, &header, sets) ? errno : 0;
}

int run_as(const Credentials &user, const std::function<int()> &work)
{
	static thread_local UserThread thread;

	return thread.run(user, work);
}

int use_group(uint32_t gid)
{
	if (!current)
		return EACCES;

	Credentials user = *current;

	user.gid = gid;
	return become(user);
}

} // namespace p9rdmad
