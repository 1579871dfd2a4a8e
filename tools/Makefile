# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# The userspace that we ship. Run from the top: make tools
# Each tools/NAME/tool.mk adds what it builds to $(tools), has a target
# install-NAME, and adds the files that that installs to $(installed).

PREFIX ?= /usr/local
CXXFLAGS ?= -O2 -g
tool-flags = -std=gnu++20 -Wall -Wextra -I. -Iinclude -MMD -MP \
	-ffile-prefix-map="$(CURDIR)"=. $(CPPFLAGS) $(CXXFLAGS)

tool-objects = $(patsubst %.cpp,build/%.o,$(wildcard tools/$1/*.cpp))

.PHONY: all install uninstall
all:

include $(wildcard tools/*/tool.mk)

all: $(tools)

install: $(patsubst tools/%/tool.mk,install-%,$(wildcard tools/*/tool.mk))

uninstall:
	rm -rf $(installed:%="$(DESTDIR)%")

build/tools/%.o: tools/%.cpp tools/Makefile
	@mkdir -p $(@D)
	$(CXX) $(tool-flags) -c -o $@ $<

-include $(wildcard build/tools/*/*.d build/tools/*/*/*.d)
