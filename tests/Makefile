# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Programs for tests/run.sh. Run from the top: make -f tests/Makefile
#
# Each tests/PART/programs.mk gives its programs' objects, and adds to:
#   host-tests  build/host/NAME, GoogleTest programs under ASan and UBSan
#   fuzzers     build/fuzz/NAME, libFuzzer programs; see fuzz-options
#   peers       build/peer/NAME, which guests find in /rdmaxx/bin

# For the peers, some of which "make demo" and "make bench" need.
CXX := g++-12
CLANG := clang++-14

# Nothing that is built names the checkout, so any other gets the same bytes, and
# gets them from ccache. Where a path must be absolute, it starts with this.
here := /proc/self/cwd
flags := -std=gnu++20 -g1 -O1 -funsigned-char -Wall -Wextra -Werror \
	-Wno-sign-compare -I. -Iinclude -DRDMAXX_PAGE_SHIFT=12 -MMD -MP \
	-ffile-prefix-map=$(CURDIR)=.
sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all
counting := -fprofile-instr-generate=$(here)/default.profraw -fcoverage-mapping
guidance := -fsanitize=fuzzer-no-link
fuzz-options := -runs=300000 -max_len=600 -use_value_profile=1

objects = $(patsubst %.cpp,build/$1/%.o,$2)

fakes := $(call objects,host,$(wildcard tests/fakes/*.cpp))
fake-provider := $(call objects,host,$(wildcard tests/fakes/provider/*.cpp))
fake-libc := -Wl,--wrap=malloc,--wrap=free,--wrap=mmap,--wrap=munmap

# from-history NAME: build/peer/p9rdmad-NAME, if git has the commit in commit-NAME.
from-history = $(shell git cat-file -e $(commit-$1) 2>/dev/null && \
	echo build/peer/p9rdmad-$1)

host-tests := build/host/unit-test
build/host/unit-test: $(call objects,host,$(wildcard kunit/*.cpp) \
	tests/fakes/kernel.cpp tests/host/main.cpp)

include $(wildcard tests/*/programs.mk)

build/host/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(CLANG) $(flags) $(sanitize) $(counted) -c -o $@ $<

# Optimising GoogleTest's templates would take longer than running the cases.
build/host/%_test.o: %_test.cpp build/host/common.pch
	@mkdir -p $(@D)
	$(CLANG) $(flags) -O0 $(sanitize) $(counted) \
		-include-pch build/host/common.pch -c -o $@ $<

# This and its users' .d files name its source by an absolute path.
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime
build/host/common.pch: tests/host/common.hpp tests/Makefile
	@mkdir -p $(@D)
	$(CLANG) $(flags) -O0 $(sanitize) -fpch-instantiate-templates \
		-Xclang -fno-pch-timestamp -o $@ $(here)/$<

# For tests/coverage.sh. The suites in kunit/ include the engines' sources.
$(foreach dir,common svcrdma p9rdma kunit,build/host/$(dir)/%.o): counted := $(counting)

build/fuzz/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(CLANG) $(flags) $(sanitize) $(guidance) -c -o $@ $<

build/peer/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(CXX) $(flags) -c -o $@ $<

build/peer/p9rdmad-%:
	rm -rf build/release/$*
	mkdir -p build/release/$* $(@D)
	git archive $(commit-$*) include p9rdma tools | tar -x -C build/release/$*
	$(MAKE) -C build/release/$* -f tools/Makefile build/bin/p9rdmad \
		CXX='$(CXX) -ffile-prefix-map=$(CURDIR)=.'
	cp build/release/$*/build/bin/p9rdmad $@

$(host-tests):
	$(CLANG) $(sanitize) $(counting) -o $@ $^ -lgtest $(LDLIBS)

$(fuzzers):
	$(CLANG) $(sanitize) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

.PHONY: peers
peers: $(peers)

# run-NAME: a short seeded pass of that fuzzer, or one of RUNS inputs.
run-%: build/fuzz/%
	ASAN_OPTIONS='$(ASAN_OPTIONS)' $< -seed=1 -artifact_prefix=build/fuzz/ \
		$(fuzz-options) $(RUNS:%=-runs=%)

# list-VARIABLE: the names in it.
list-%:
	@printf '%s\n' $(notdir $($*))

-include $(shell find build/card build/host build/fuzz build/peer build/threads \
	-name '*.d' 2>/dev/null)
