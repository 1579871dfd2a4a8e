# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

# The fuzzers share these: guidance from the models would only slow them down.
svcrdma-fakes := $(fakes) $(call objects,host,tests/svcrdma/fake_nfsd.cpp)
svcrdma := $(wildcard svcrdma/engine/*.cpp svcrdma/engine/*/*.cpp \
	common/rpcrdma/*.cpp)

host-tests += build/host/svcrdma-test
build/host/svcrdma-test: $(svcrdma-fakes) $(call objects,host,$(svcrdma) \
	$(wildcard tests/svcrdma/*_test.cpp) tests/host/main.cpp)

fuzzers += $(addprefix build/fuzz/svcrdma-,fuzz header-fuzz events-fuzz)
build/fuzz/svcrdma-header-fuzz: build/host/tests/fakes/kernel.o \
	$(call objects,fuzz,tests/svcrdma/header_fuzz.cpp common/rpcrdma/chunks.cpp \
	$(addprefix svcrdma/engine/protocol/,call_plan.cpp header.cpp reply_plan.cpp))
build/fuzz/svcrdma-events-fuzz: $(svcrdma-fakes) $(call objects,fuzz,$(svcrdma)) \
	build/host/tests/svcrdma/events_fuzz.o
build/fuzz/svcrdma-fuzz: $(svcrdma-fakes) $(call objects,fuzz,$(svcrdma) \
	tests/svcrdma/connection_fuzz.cpp)

run-svcrdma-fuzz: fuzz-options += -runs=100000
run-svcrdma-events-fuzz: fuzz-options := -runs=30000 -max_len=40 -len_control=0 \
	-entropic=0 -purge_allocator_interval=-1
# An input frees far less than this, and a larger quarantine halves the speed.
run-svcrdma-events-fuzz: export ASAN_OPTIONS ?= quarantine_size_mb=1

peers += build/peer/nfs-fault-sweep
build/peer/nfs-fault-sweep: $(call objects,peer,tests/svcrdma/peers/fault_sweep.cpp \
	tests/svcrdma/wire/nfs.cpp tests/svcrdma/wire/peer.cpp)
	$(CXX) -o $@ $^ -lrdmacm -libverbs

# It links only what it uses of the engine.
host-tests += build/host/svcrdma-threads-test
build/host/svcrdma-threads-test: sanitize := -fsanitize=thread -ffunction-sections
build/host/svcrdma-threads-test: counting :=
build/host/svcrdma-threads-test: LDLIBS := -lgtest_main -Wl,--gc-sections
build/host/svcrdma-threads-test: $(call objects,threads,svcrdma/engine/receiver.cpp \
	svcrdma/engine/timing.cpp tests/svcrdma/threads/handoff_test.cpp)

build/threads/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(CLANG) $(flags) $(sanitize) -c -o $@ $<
