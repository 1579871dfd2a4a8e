# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

KDIR ?= /lib/modules/$(shell uname -r)/build

kbuild = $(MAKE) -C $(KDIR) M=$(CURDIR)

.PHONY: modules hfi1 tools clean demo shell test soak bench help kernel-headers

modules: kernel-headers
	+$(kbuild) modules

hfi1: modules
	+scripts/hfi1.sh $(KDIR) '$(KSOURCE)' Module.symvers build/hfi1

kernel-headers:
	@test -e $(KDIR)/Makefile || { echo "error: no kernel headers in" \
		"$(KDIR). Install them, set KDIR, or try 'make demo'." >&2; false; }

tools:
	+$(MAKE) -f tools/Makefile

clean:
	+$(if $(wildcard $(KDIR)/Makefile),$(kbuild) clean)
	rm -rf build

demo:
	@scripts/guest/packages.sh demo
	@scripts/guest/run-demo.sh

shell:
	@scripts/guest/packages.sh demo
	@scripts/guest/run-demo.sh --shell

test:
	@scripts/guest/packages.sh test
	@tests/run.sh $(ONLY)

soak:
	@scripts/guest/packages.sh test
	@tests/run.sh --soak $(ONLY)

bench:
	@scripts/guest/packages.sh test
	@tests/bench/run.sh $(ONLY)

help:
	@echo 'make [KDIR=dir]      build the modules for that kernel'
	@echo 'make hfi1            rebuild the hfi1 driver to use hfi1_exp_rcv.ko'
	@echo 'make tools           build the programs and libraries, under build/'
	@echo 'make demo            show NFS, 9P and expected receive in QEMU guests'
	@echo 'make shell           a prompt in a guest, with NFS and 9P mounted'
	@echo 'make test            every check and test'
	@echo 'make test ONLY=name  some of them; ONLY=list shows the names'
	@echo 'make soak            the scenarios that are too long for CI'
	@echo 'make bench           ours beside the baseline; ONLY=suite, PROFILE=1'
	@echo 'make clean           remove what was built here'
	@echo
	@echo 'demo, shell and test install the Debian packages that they need,'
	@echo 'and keep kernels in $$RDMAXX_CACHE (default: ~/.cache/rdmaxx).'
