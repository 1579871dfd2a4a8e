# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

rpma := $(wildcard tools/librpma/*.cpp)
rpma-guest := $(call objects,peer,$(addprefix tests/librpma/guest/, \
	main.cpp side.cpp) $(wildcard tests/librpma/guest/*_test.cpp))

.PHONY: rpma-shipped
rpma-shipped:
	$(MAKE) -f tools/Makefile CXX='$(CXX)' build/lib/librpma.so

# The library on a fake provider, which can fail its allocations too.
host-tests += build/host/rpma-host-test
build/host/rpma-host-test: $(fake-provider) $(call objects,host,$(rpma) \
	$(wildcard tests/librpma/*_test.cpp)) | rpma-shipped
build/host/rpma-host-test: LDLIBS = -lgtest_main -lgtest $(fake-libc)

fuzzers += build/fuzz/rpma-fuzz
build/fuzz/rpma-fuzz: $(call objects,fuzz,tests/librpma/descriptor_fuzz.cpp \
	$(addprefix tools/librpma/,config.cpp descriptor.cpp log.cpp))

peers += $(addprefix build/peer/rpma-,pair test test-asan test-tsan \
	example-client example-server)
benchmarks += build/peer/rpma-pair build/peer/rpma-bench

build/peer/rpma-pair: build/peer/tests/librpma/guest/pair.o
	$(CXX) -o $@ $^

# These two are built against Debian's library. Lazy binding lets a scenario
# see which functions were called.
build/peer/rpma-test: $(rpma-guest)
	$(CXX) -o $@ $^ -Wl,-z,lazy -lgtest -lrpma -libverbs

build/peer/rpma-bench: $(call objects,peer,$(addprefix tests/librpma/guest/, \
		bench.cpp side.cpp))
	$(CXX) -o $@ $^ -lrpma -libverbs

# The same tests, with our library built in under a sanitizer.
build/peer/rpma-test-asan: $(rpma-guest) $(call objects,host,$(rpma))
	$(CLANG) $(sanitize) -o $@ $^ -lgtest -lrdmacm -libverbs

build/peer/rpma-test-tsan: $(rpma-guest) $(call objects,peer/tsan,$(rpma))
	$(CXX) -fsanitize=thread -o $@ $^ -lgtest -lrdmacm -libverbs

build/peer/tsan/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(CXX) $(flags) -fsanitize=thread -c -o $@ $<

build/peer/rpma-example-%: tools/librpma/example/%.c \
		tools/librpma/example/common.h tools/librpma/librpma.h | rpma-shipped
	@mkdir -p $(@D)
	$(CXX) -x c -std=gnu99 -O2 -Wall -Wextra -Werror -o $@ $< \
		-Itools/librpma -Lbuild/lib -lrpma -libverbs
