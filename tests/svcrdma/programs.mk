# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

svcrdma := $(wildcard svcrdma/*.cpp tests/svcrdma/fake_*.cpp) \
	tests/host/fake_kernel.cpp

host-tests += build/host/svcrdma-test
build/host/svcrdma-test: $(call objects,host,$(svcrdma) \
	$(wildcard tests/svcrdma/*_test.cpp) tests/host/main.cpp)

fuzzers += build/fuzz/svcrdma-fuzz
build/fuzz/svcrdma-fuzz: $(call objects,fuzz,$(svcrdma) \
	tests/svcrdma/connection_fuzz.cpp)
