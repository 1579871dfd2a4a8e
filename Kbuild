# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

include $(src)/scripts/Kbuild.stack

# "make clean" has no configuration, and must work anywhere.
ifdef CONFIG_HZ
refusal := $(shell $(CONFIG_SHELL) $(src)/scripts/require.sh $(objtree) \
	'$(CC)' '$(RDMA_INCLUDE)' '$(RDMA_SYMVERS)')
$(if $(refusal),$(error $(refusal:.=)))
lack-for-9p := $(shell $(CONFIG_SHELL) $(src)/scripts/require-9p.sh $(objtree))
$(if $(lack-for-9p),$(info $(lack-for-9p)))
endif

# A vendor's RDMA stack. scripts/Kbuild.cxx takes its headers, RDMA_INCLUDE.
override KBUILD_EXTRA_SYMBOLS += $(RDMA_SYMVERS)

obj-m := svcrdma/
obj-m += $(if $(lack-for-9p),,p9rdma/)
# As for the hfi1 driver itself.
ifeq ($(CONFIG_X86_64)$(CONFIG_MMU_NOTIFIER),yy)
RDMAXX_HFI1 ?= m
endif
# Not in obj-, which "make clean" enters: the DKMS package lacks these.
obj-m += $(if $(RDMAXX_HFI1),hfi1_exp_rcv/) $(if $(RDMAXX_KUNIT),kunit/) \
	$(if $(RDMAXX_MODEL),tests/hfi1/driver/) \
	$(if $(RDMAXX_RETRIES),tests/p9rdma/retries/)
