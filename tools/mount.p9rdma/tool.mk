# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

tools += build/bin/mount.p9rdma build/bin/mount.9p

build/bin/mount.p9rdma: $(call tool-objects,mount.p9rdma)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $^ -lmount

build/bin/mount.9p: tools/mount.p9rdma/mount.9p.sh
	install -D $< $@

# mount(8) looks for its helpers in /sbin alone.
HELPERDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/sbin

installed += $(foreach name,mount.p9rdma mount.9p,$(HELPERDIR)/$(name) \
	$(PREFIX)/share/man/man8/$(name).8)

.PHONY: install-mount.p9rdma
install-mount.p9rdma: build/bin/mount.p9rdma build/bin/mount.9p
	install -D -t "$(DESTDIR)$(HELPERDIR)" $^
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" \
		Documentation/man/mount.p9rdma.8 Documentation/man/mount.9p.8
