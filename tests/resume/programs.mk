# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

resume-server = $(p9rdmad) $(patsubst %,tools/p9rdmad/process/%.cpp,fd_messages stable_storage)

host-tests += build/host/resume-test
fuzzers += build/fuzz/resume-fuzz
build/host/resume-test: $(p9rdma-fakes) $(call objects,host,$(p9rdma) \
	$(filter-out tests/fakes/%,$(resume-server)) \
	$(filter-out %_fuzz.cpp,$(wildcard tests/resume/*.cpp)) tests/host/main.cpp)
build/fuzz/resume-fuzz: $(call objects,fuzz,$(resume-server) tests/resume/resume_fuzz.cpp)
run-resume-fuzz: fuzz-options := -runs=6000 -max_len=100
build/host/resume-test: LDLIBS += -Wl,--wrap=fsync,--wrap=fdatasync,--wrap=syncfs
build/host/resume-test build/fuzz/resume-fuzz: LDLIBS += -lnettle

# For 9p-upgrade: the last release.
ifdef SOAK
commit-released := 9a52f2a62aafd09ebb37e4f933fd4e922e8db500
peers += $(call from-history,released)
endif
