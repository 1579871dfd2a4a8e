# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

# A suite's own programs go in benchmarks, which only "make bench" builds.
benchmarks += build/bench/counter.so build/peer/measure build/peer/calibrate

build/bench/counter.so: tests/bench/counter.cpp $(wildcard tests/bench/*.hpp)
	@mkdir -p $(@D)
	$(CXX) $(flags) -shared -fPIC -o $@ $<

build/peer/measure build/peer/calibrate: build/peer/%: build/peer/tests/bench/%.o
	$(CXX) -o $@ $^

benchmarks += build/peer/file-operations
build/peer/file-operations: build/peer/tests/bench/file_operations.o
	$(CXX) -o $@ $^
