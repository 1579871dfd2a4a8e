# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

tools += build/bin/rdmaxx-stat
installed += $(PREFIX)/bin/rdmaxx-stat \
	$(PREFIX)/share/man/man8/rdmaxx-stat.8 $(PREFIX)/share/rdmaxx \
	$(addprefix $(PREFIX)/lib/systemd/system/rdmaxx-stat.,service timer)

build/bin/rdmaxx-stat: $(call tool-objects,rdmaxx-stat)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $^ -lfmt -lkmod

.PHONY: install-rdmaxx-stat
install-rdmaxx-stat: build/bin/rdmaxx-stat
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $<
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" \
		Documentation/man/rdmaxx-stat.8
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/rdmaxx" \
		$(addprefix tools/rdmaxx-stat/monitoring/,alerts.yml dashboard.json)
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/lib/systemd/system" \
		tools/rdmaxx-stat/monitoring/rdmaxx-stat.timer
	sed 's|/usr/bin|$(PREFIX)/bin|' tools/rdmaxx-stat/monitoring/rdmaxx-stat.service \
		>"$(DESTDIR)$(PREFIX)/lib/systemd/system/rdmaxx-stat.service"
