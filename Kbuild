# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

obj-m := svcrdma/
obj-$(if $(CONFIG_NET_9P),m) += p9rdma/
obj-$(RDMAXX_KUNIT) += kunit/
