# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

# A suite's own programs go in benchmarks, which only "make bench" builds.
benchmarks += build/bench/counter.so build/peer/measure build/peer/calibrate

build/bench/counter.so: tests/bench/counter.cpp $(wildcard tests/bench/*.hpp)
	@mkdir -p $(@D)
	$(CXX) $(flags) -shared -fPIC -o $@ $<

build/peer/measure build/peer/calibrate: build/peer/%: build/peer/tests/bench/%.o
	$(CXX) -o $@ $^

pair-programs := $(addprefix build/peer/,file-operations bare-verbs nfs-crowd)
pair-benchmarks := build/bench/counter.so $(pair-programs)
build/peer/file-operations: build/peer/tests/bench/pair/file_operations.o
build/peer/bare-verbs: build/peer/tests/bench/pair/bare_verbs.o
build/peer/nfs-crowd: build/peer/tests/bench/pair/nfs_crowd.o
$(pair-programs):
	$(CXX) -o $@ $^ -Wl,--as-needed -lrdmacm -libverbs
