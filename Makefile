# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
MODPROBEDIR ?= $(PREFIX)/lib/modprobe.d
DEPMODDIR ?= $(dir $(MODPROBEDIR:/=))depmod.d

kbuild = $(MAKE) -C $(KDIR) M=$(CURDIR)

release = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	$(KDIR)/include/generated/utsrelease.h)
module-dir = $(DESTDIR)/lib/modules/$(release)/updates
transports := svcrdma p9rdma
version := $(shell $(dir $(MAKEFILE_LIST))scripts/version.sh)
DKMS_NAME := rdmaxx
kernel-hooks := $(patsubst %,/etc/kernel/%.d/dkms-$(DKMS_NAME),postinst header_postinst)
module-pages := $(wildcard Documentation/man/*.4)

# on-this-machine COMMAND: not for a staged tree, nor for a user's own prefix.
on-this-machine = $(if $(DESTDIR),,$(if $(filter 0,$(shell id -u)),$1))

.PHONY: modules hfi1 tools clean demo shell test coverage soak bench check-hosts help kernel-headers \
	deb rpm prebuilt-deb prebuilt-rpm reference install-dkms install-hfi1-dkms \
	install install-modules install-config install-tools install-hooks \
	uninstall uninstall-modules uninstall-config uninstall-tools uninstall-hooks

modules: kernel-headers
	+$(kbuild) modules

hfi1: modules
	+scripts/hfi1.sh $(KDIR) '$(KSOURCE)' Module.symvers build/hfi1

kernel-headers:
	@test -e $(KDIR)/Makefile || { echo "error: no kernel headers in" \
		"$(KDIR). Install them, set KDIR, or try 'make demo'." >&2; false; }

tools:
	+$(MAKE) -f tools/Makefile

deb:
	+scripts/deb.sh

rpm:
	+scripts/rpm.sh

prebuilt-deb prebuilt-rpm: prebuilt-%: modules
	scripts/prebuilt.sh $* $(KDIR) '$(SIGN_KEY)' '$(SIGN_CERT)'

reference:
	scripts/reference.sh >Documentation/reference/interfaces.md

install: install-modules install-config install-tools

# A kernel that is too old for the file system gets no p9rdma.ko.
install-modules: modules
	install -Dm644 -t "$(module-dir)" \
		$$(sed -n 's,^\(.*/\)\?\(.*rdma\)\.k\?o$$,\2/\2.ko,p' modules.order)
	$(call on-this-machine,depmod $(release))

install-config:
	install -Dm644 -t "$(DESTDIR)$(MODPROBEDIR)" \
		$(foreach name,$(transports),$(name)/$(name).conf)
	install -Dm644 scripts/depmod.conf "$(DESTDIR)$(DEPMODDIR)/zzz-rdmaxx.conf"
	$(if $(module-pages),install -Dm644 \
		-t "$(DESTDIR)$(PREFIX)/share/man/man4" $(module-pages))

# dkms-source NAME DKMS.CONF FILE...: for the packages. dh_dkms reads the
# configuration without running it, so that copy has the version spelt out.
define dkms-source
	mkdir -p build/dkms
	sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(version)"/' $2 >build/dkms/$1.conf
	install -Dm644 build/dkms/$1.conf "$(DESTDIR)/usr/src/$1-$(version)/dkms.conf"
	tar -c --exclude-from=.gitignore --exclude='*.conf' common include \
		scripts/Kbuild.* scripts/cxx* $3 | \
		tar -x --no-same-owner -C "$(DESTDIR)/usr/src/$1-$(version)"
endef

install-dkms:
	$(call dkms-source,rdmaxx,dkms.conf,Kbuild $(transports) scripts/probe* \
		scripts/require*.sh scripts/dkms-link.sh)

install-hfi1-dkms:
	$(call dkms-source,rdmaxx-hfi1,hfi1_exp_rcv/dkms.conf,hfi1_exp_rcv scripts/hfi1.sh)
	install -Dm644 hfi1_exp_rcv/hfi1.conf "$(DESTDIR)$(MODPROBEDIR)/rdmaxx-hfi1.conf"

# For DKMS alone, so "make install" leaves them out.
install-hooks:
	for hook in $(kernel-hooks); do \
		install -D scripts/kernel-hook.sh "$(DESTDIR)$$hook" || exit; done

install-tools:
	+$(MAKE) -f tools/Makefile install
	$(call on-this-machine,ldconfig)

uninstall: uninstall-modules uninstall-config uninstall-tools

uninstall-modules: kernel-headers
	rm -f $(transports:%="$(module-dir)/%.ko")
	$(call on-this-machine,depmod $(release))

uninstall-config:
	rm -f $(transports:%="$(DESTDIR)$(MODPROBEDIR)/%.conf") \
		"$(DESTDIR)$(DEPMODDIR)/zzz-rdmaxx.conf" \
		$(module-pages:Documentation/man/%="$(DESTDIR)$(PREFIX)/share/man/man4/%")

uninstall-hooks:
	rm -f $(kernel-hooks:%="$(DESTDIR)%")

uninstall-tools:
	+$(MAKE) -f tools/Makefile uninstall
	$(call on-this-machine,ldconfig)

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

coverage:
	@scripts/guest/packages.sh test
	@tests/run.sh coverage && cat build/logs/coverage.log

soak:
	@scripts/guest/packages.sh soak
	@tests/run.sh --soak $(ONLY)

bench:
	@scripts/guest/packages.sh test
	@tests/bench/run.sh $(ONLY)

check-hosts:
	@$(if $(and $(SERVER),$(CLIENT)),,$(error give SERVER= and CLIENT=, \
		the IPv4 addresses of the hosts' RDMA interfaces))
	@scripts/guest/packages.sh test
	@BENCH_SERVER='$(SERVER)' BENCH_CLIENT='$(CLIENT)' tests/bench/run.sh

help:
	@echo 'make [KDIR=dir]      build the modules for that kernel'
	@echo 'make hfi1            rebuild the hfi1 driver to use hfi1_exp_rcv.ko'
	@echo 'make tools           build the programs and libraries, under build/'
	@echo 'make deb             build the Debian packages, in build/deb/'
	@echo 'make rpm             build the RPM packages, in build/rpm/'
	@echo 'make prebuilt-deb    or prebuilt-rpm: modules for one kernel; SIGN_KEY, SIGN_CERT'
	@echo 'make install         or uninstall; takes PREFIX, DESTDIR and KDIR'
	@echo 'make demo            show NFS, 9P and expected receive in QEMU guests'
	@echo 'make shell           a prompt in a guest, with NFS and 9P mounted'
	@echo 'make test            every check and test; RDMAXX_REUSE=0 takes none as cached'
	@echo 'make test ONLY=name  some of them; ONLY=list shows the names'
	@echo 'make coverage        the branches of the engines that host tests take'
	@echo 'make soak            goes on with the scenarios too long for CI; MINUTES='
	@echo 'make bench           ours beside the baseline; ONLY=suite, PROFILE=1'
	@echo 'make check-hosts     check and measure two real hosts; SERVER=, CLIENT='
	@echo 'make reference       update Documentation/reference/interfaces.md'
	@echo 'make clean           remove what was built here'
	@echo
	@echo 'demo, shell and test install the Debian packages that they need,'
	@echo 'and keep kernels and results in $$RDMAXX_CACHE (default: ~/.cache/rdmaxx).'
