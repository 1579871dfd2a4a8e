# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

host-tests += build/host/rdmaxx-stat-test
build/host/rdmaxx-stat-test: LDLIBS += -lgtest_main -lgtest -lfmt -lkmod
build/host/rdmaxx-stat-test: build/host/tests/rdmaxx-stat/stat_test.o

fuzzers += build/fuzz/rdmaxx-stat-fuzz
build/fuzz/tests/rdmaxx-stat/stat_fuzz.o: flags += -O0
build/fuzz/rdmaxx-stat-fuzz: build/fuzz/tests/rdmaxx-stat/stat_fuzz.o
build/fuzz/rdmaxx-stat-fuzz: LDLIBS += -lfmt
run-rdmaxx-stat-fuzz: fuzz-options := -runs=1000 -max_len=600 -len_control=0
