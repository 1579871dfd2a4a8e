# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

tools += build/bin/p9rdmad

build/tools/p9rdmad/%.o: tool-flags += -D_FILE_OFFSET_BITS=64

build/bin/p9rdmad: $(call tool-objects,p9rdmad) $(call tool-objects,p9rdmad/*)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -pthread -o $@ $^ -lrdmacm -libverbs -lseccomp -lnettle -lsystemd

installed += $(addprefix $(PREFIX)/,sbin/p9rdmad share/man/man8/p9rdmad.8 \
	share/man/man5/p9rdmad.exports.5 lib/systemd/system/p9rdmad.service)

.PHONY: install-p9rdmad
install-p9rdmad: build/bin/p9rdmad
	install -D -t "$(DESTDIR)$(PREFIX)/sbin" $<
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" \
		Documentation/man/p9rdmad.8
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man5" \
		Documentation/man/p9rdmad.exports.5
	install -d "$(DESTDIR)$(PREFIX)/lib/systemd/system"
	sed 's|/usr/sbin|$(PREFIX)/sbin|' tools/p9rdmad/p9rdmad.service \
		>"$(DESTDIR)$(PREFIX)/lib/systemd/system/p9rdmad.service"
