# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

tools += build/bin/mount.p9rdma

build/bin/mount.p9rdma: $(call tool-objects,mount.p9rdma)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $^ -lmount

# mount(8) looks for its helpers in /sbin alone.
HELPERDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/sbin

installed += $(HELPERDIR)/mount.p9rdma $(PREFIX)/share/man/man8/mount.p9rdma.8

.PHONY: install-mount.p9rdma
install-mount.p9rdma: build/bin/mount.p9rdma
	install -D -t "$(DESTDIR)$(HELPERDIR)" $<
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" \
		Documentation/man/mount.p9rdma.8
