# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

tools += build/bin/p9rdmad-generator

build/bin/p9rdmad-generator: $(call tool-objects,p9rdmad-generator) \
	$(patsubst %,build/tools/p9rdmad/%.o,base/log \
		$(addprefix exports/,address entry_options exports exports_file) \
		$(addprefix process/,load_exports mount_points options resolver))
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -o $@ $^

installed += $(PREFIX)/lib/systemd/system-generators/p9rdmad-generator

.PHONY: install-p9rdmad-generator
install-p9rdmad-generator: build/bin/p9rdmad-generator
	install -D -t "$(DESTDIR)$(PREFIX)/lib/systemd/system-generators" $<
