// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The system calls that the server keeps. Any other fails with ENOSYS. */
#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/quota.h>
#include <sys/socket.h>

#include <sstream>

#include <tools/p9rdmad/base/system.hpp>

#include "confinement.hpp"

namespace p9rdmad
{
namespace
{

/* By name, as no architecture has them all. */
constexpr char unconditional[] =
	/* files */
	"access chmod close copy_file_range dup faccessat faccessat2 fallocate "
	"fchmod fchmodat fchownat fcntl "
	"fcntl64 fdatasync flistxattr flock fstat fstat64 fstatat64 fstatfs fstatfs64 fsync "
	"ftruncate ftruncate64 getdents64 getxattr linkat listxattr lseek _llseek "
	"memfd_create mkdirat mknodat name_to_handle_at "
	"newfstatat openat openat2 pread64 pwrite64 pwritev2 read readlink "
	"readlinkat removexattr renameat renameat2 setxattr statx symlinkat "
	"getrlimit sync syncfs ugetrlimit "
	"truncate truncate64 unlinkat utimensat utimensat_time64 write writev "
	/* users */
	"capget capset geteuid geteuid32 getuid getuid32 setfsgid setfsgid32 "
	"setfsuid setfsuid32 setgroups setgroups32 "
	/* sockets that it has been given, and waiting */
	"accept4 bind epoll_ctl epoll_pwait epoll_wait eventfd2 getsockname poll ppoll "
	"recv recvfrom recvmsg sendmsg sendto setsockopt shutdown "
	/* the C library, and those of RDMA's drivers */
	"brk clock_gettime clock_gettime64 clock_nanosleep clock_nanosleep_time64 "
	"exit exit_group futex futex_time64 get_mempolicy getcpu getpid getrandom "
	"gettid gettimeofday madvise mmap mmap2 mprotect mremap munmap "
	"restart_syscall rseq rt_sigaction rt_sigprocmask rt_sigreturn "
	"sched_getaffinity sched_yield set_robust_list sysinfo uname";

} // namespace

void filter_system_calls()
{
	const Owned<void, seccomp_release> filter(
		check(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), "seccomp"));
	const auto allow = [&](const char *name, auto... conditions) {
		const int error =
			seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW,
					 seccomp_syscall_resolve_name(name),
					 sizeof...(conditions), conditions...);

		if (error)
			fail(std::string("cannot allow ") + name, -error);
	};
	const auto is = [](unsigned argument, uint64_t value,
			   uint64_t mask = UINT32_MAX) {
		return scmp_arg_cmp{ argument, SCMP_CMP_MASKED_EQ, mask,
				     value };
	};
	std::istringstream names(unconditional);

	for (std::string name; names >> name;)
		allow(name.c_str());
	allow("clone", is(0, CLONE_THREAD, CLONE_THREAD));
	allow("ioctl", is(1, RDMA_VERBS_IOCTL));
	allow("ioctl", is(1, FICLONERANGE));
	allow("ioctl", is(1, FS_IOC_GETFLAGS));
	allow("prlimit64", is(0, 0), is(2, 0, UINT64_MAX));
	allow("quotactl_fd", is(1, QCMD(Q_XGETQSTAT, USRQUOTA)));
	allow("socket", is(0, AF_NETLINK), is(2, NETLINK_RDMA));
	allow("socketpair", is(0, AF_UNIX),
	      is(1, SOCK_SEQPACKET | SOCK_CLOEXEC));
	allow("tgkill", is(0, getpid()));
	if (const int error = seccomp_load(filter.get()))
		fail("cannot filter its system calls", -error);
}

} // namespace p9rdmad
