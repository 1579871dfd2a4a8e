# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

peers += build/peer/faulty-9p-server build/peer/rogue-9p-client
build/peer/faulty-9p-server: $(call objects,peer,\
	tests/p9rdma/peers/faulty_server.cpp tests/p9rdma/peers/session.cpp)
build/peer/rogue-9p-client: $(call objects,peer,\
	tests/p9rdma/peers/rogue_client.cpp)
build/peer/faulty-9p-server build/peer/rogue-9p-client:
	$(CXX) -o $@ $^ -lrdmacm -libverbs

peers += build/peer/9p-fault-sweep
build/peer/9p-fault-sweep: $(call objects,peer,tests/p9rdma/peers/fault_sweep.cpp)
	$(CXX) -o $@ $^

p9rdma-fakes := $(fakes) $(call objects,host,$(wildcard tests/p9rdma/fake_*.cpp))
p9rdma := $(wildcard common/client/*.cpp p9rdma/*/*.cpp p9rdma/*/engine/*.cpp)
p9rdma-fs-script := $(call objects,host,tests/p9rdma/fs_entries.cpp tests/p9rdma/fs_server.cpp)

host-tests += build/host/p9rdma-test
build/host/p9rdma-test: $(p9rdma-fakes) $(p9rdma-fs-script) $(call objects,host,$(p9rdma) \
	$(wildcard tests/p9rdma/*_test.cpp) tests/host/main.cpp)

build/host/p9rdma-test: | build/host/p9rdma-folders
build/host/p9rdma-folders: tests/folders.sh $(wildcard p9rdma/*/* p9rdma/*/*/*)
	$< p9rdma link session kernel fs v9fs
	@mkdir -p $(@D)
	@touch $@

fuzzers += build/fuzz/p9rdma-fuzz
build/fuzz/p9rdma-fuzz: $(p9rdma-fakes) $(call objects,fuzz,$(p9rdma) \
	tests/p9rdma/reply_fuzz.cpp)
run-p9rdma-fuzz: fuzz-options := -runs=40000 -max_len=200

fuzzers += build/fuzz/p9rdma-fs-fuzz
build/fuzz/p9rdma-fs-fuzz: $(p9rdma-fakes) $(p9rdma-fs-script) \
	$(call objects,fuzz,$(p9rdma) tests/p9rdma/fs_fuzz.cpp)
run-p9rdma-fs-fuzz: fuzz-options := -runs=8000 -max_len=100 -len_control=0
