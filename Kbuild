# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

obj-m := svcrdma/
obj-$(if $(CONFIG_NET_9P),m) += p9rdma/
# As for the hfi1 driver itself.
ifeq ($(CONFIG_X86_64)$(CONFIG_MMU_NOTIFIER),yy)
obj-m += hfi1_exp_rcv/
endif
obj-$(RDMAXX_KUNIT) += kunit/
obj-$(RDMAXX_MODEL) += tests/hfi1/driver/
