# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

# The kernel's mlx5_ifc.h has flexible arrays that only clang takes in C++.
card-flags = -fPIC -O2 -isystem $(shell scripts/guest/mlx5-headers.sh)
card := $(call objects,card,$(wildcard tests/card/*.cpp))

build/card/card.so: $(card) build/card/qemu.o
	$(CLANG) -shared -o $@ $^ -lfmt -lz

build/card/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(CLANG) $(flags) $(card-flags) -c -o $@ $<

# Again whenever QEMU has changed.
build/card/qemu.o: tests/card/qemu.c tests/card/qemu.h /usr/bin/qemu-system-x86_64
	@mkdir -p $(@D)
	headers=$$(scripts/guest/qemu-headers.sh) && \
		gcc-12 -O2 -fPIC -Wall -Werror -D_GNU_SOURCE -isystem $$headers \
		$$(pkg-config --cflags glib-2.0 pixman-1) -c -o $@ $<

peers += build/peer/card-verbs
build/peer/card-verbs: $(call objects,peer,tests/card/guest/verbs.cpp)
	$(CXX) -o $@ $^ -libverbs
