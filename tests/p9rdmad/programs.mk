# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

p9rdmad := $(patsubst %,tools/p9rdmad/%.cpp,address policy relay stream \
	transfer) tests/host/fake_kernel.cpp

host-tests += build/host/p9rdmad-test
build/host/p9rdmad-test: $(call objects,host,$(p9rdmad) \
	tools/p9rdmad/options.cpp $(wildcard tests/p9rdmad/*_test.cpp) \
	tests/host/main.cpp)

fuzzers += build/fuzz/p9rdmad-fuzz
build/fuzz/p9rdmad-fuzz: $(call objects,fuzz,$(p9rdmad) \
	tests/p9rdmad/relay_fuzz.cpp)
run-p9rdmad-fuzz: fuzz-options := -runs=60000 -max_len=200
