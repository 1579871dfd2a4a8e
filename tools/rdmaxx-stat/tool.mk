# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

tools += build/bin/rdmaxx-stat
installed += $(PREFIX)/bin/rdmaxx-stat \
	$(PREFIX)/share/man/man8/rdmaxx-stat.8

build/bin/rdmaxx-stat: $(call tool-objects,rdmaxx-stat)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $^ -lfmt -lkmod

.PHONY: install-rdmaxx-stat
install-rdmaxx-stat: build/bin/rdmaxx-stat
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $<
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" \
		Documentation/man/rdmaxx-stat.8
