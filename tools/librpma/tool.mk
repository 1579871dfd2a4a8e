# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

LIBDIR ?= $(PREFIX)/lib

rpma-objects := $(call tool-objects,librpma)

tools += build/lib/librpma.so.0 build/lib/librpma.so

# As C programs load it, it throws nothing and needs no C++ runtime.
$(rpma-objects): tool-flags += -fPIC -fno-exceptions -fno-rtti -fno-plt \
	-fno-semantic-interposition
$(rpma-objects): tools/librpma/tool.mk

build/lib/librpma.so.0: $(rpma-objects) tools/librpma/librpma.map
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -shared -o $@ $(rpma-objects) \
		-Wl,-soname,$(@F),--version-script=tools/librpma/librpma.map \
		-Wl,--as-needed,-z,defs,-z,relro,-z,now -lrdmacm -libverbs

build/lib/librpma.so: build/lib/librpma.so.0
	ln -sf $(<F) $@

installed += $(addprefix $(LIBDIR)/,librpma.so.0 librpma.so pkgconfig/librpma.pc) \
	$(addprefix $(PREFIX)/,include/librpma.h share/man/man3/librpma.3 \
		share/doc/librpma/example)

.PHONY: install-librpma
install-librpma: build/lib/librpma.so.0
	install -Dm644 -t "$(DESTDIR)$(LIBDIR)" $<
	ln -sf $(<F) "$(DESTDIR)$(LIBDIR)/librpma.so"
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/include" tools/librpma/librpma.h
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man3" \
		Documentation/man/librpma.3
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/doc/librpma/example" \
		tools/librpma/example/*
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|' \
		tools/librpma/librpma.pc.in >build/tools/librpma/librpma.pc
	install -Dm644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" \
		build/tools/librpma/librpma.pc
