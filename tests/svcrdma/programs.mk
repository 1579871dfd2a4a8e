# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

svcrdma := $(wildcard svcrdma/*.cpp tests/svcrdma/fake_*.cpp) \
	tests/host/fake_kernel.cpp

host-tests += build/host/svcrdma-test
build/host/svcrdma-test: $(call objects,host,$(svcrdma) \
	$(wildcard tests/svcrdma/*_test.cpp) tests/host/main.cpp)

fuzzers += $(addprefix build/fuzz/svcrdma-,fuzz header-fuzz events-fuzz)
build/fuzz/svcrdma-header-fuzz: $(call objects,fuzz,tests/host/fake_kernel.cpp \
	$(addprefix svcrdma/,call_plan.cpp header.cpp reply_plan.cpp) \
	tests/svcrdma/header_fuzz.cpp)
build/fuzz/svcrdma-events-fuzz: $(call objects,fuzz/events,$(svcrdma) \
	tests/svcrdma/events_fuzz.cpp)
build/fuzz/svcrdma-fuzz: $(call objects,fuzz,$(svcrdma) \
	tests/svcrdma/connection_fuzz.cpp)

# Guidance from the models would only slow the fuzzers down.
build/fuzz/tests/svcrdma/fake_%.o: guidance := -O2

# Events have no magic numbers to find. Tracing comparisons, or UBSan in the
# models, would halve the speed.
build/fuzz/events/svcrdma/%.o: checks := $(sanitize) $(guidance) \
	-fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
build/fuzz/events/tests/%.o: checks := -fsanitize=address
build/fuzz/events/%.o: %.cpp tests/Makefile
	@mkdir -p $(@D)
	$(FUZZ_CXX) $(flags) -O2 $(checks) -c -o $@ $<

run-svcrdma-fuzz: fuzz-options += -runs=100000
run-svcrdma-events-fuzz: fuzz-options := -runs=30000 -max_len=40 -len_control=0 \
	-entropic=0 -purge_allocator_interval=-1
# An input frees far less than this, and a larger quarantine halves the speed.
run-svcrdma-events-fuzz: export ASAN_OPTIONS ?= quarantine_size_mb=1

peers += build/peer/nfs-fault-sweep
build/peer/nfs-fault-sweep: $(call objects,peer,tests/svcrdma/peers/fault_sweep.cpp \
	tests/svcrdma/wire/nfs.cpp tests/svcrdma/wire/peer.cpp)
	$(CXX) -o $@ $^ -lrdmacm -libverbs
