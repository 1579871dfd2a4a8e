// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The host's fake of the services in the file system's adaptor. */
#include "fake_fs.hpp"

void p9rdma_io_done(p9rdma_io *io)
{
	FakeFs::on_io_done(*io);
}

void p9rdma_wake_lock_waiter(p9rdma_lock_waiter *waiter)
{
	FakeFs::on_woken(*waiter);
}
