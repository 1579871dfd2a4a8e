# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

host-tests += build/host/9p-test
build/host/9p-test: $(call objects,host,$(wildcard tests/9p/*_test.cpp) \
	tests/fakes/kernel.cpp tests/host/main.cpp)

fuzzers += build/fuzz/9p-codec-fuzz
build/fuzz/9p-codec-fuzz: build/host/tests/fakes/kernel.o \
	build/fuzz/tests/9p/codec_fuzz.o
run-9p-codec-fuzz: fuzz-options := -runs=200000 -max_len=200 -len_control=0
