# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

p9rdmad := $(wildcard $(patsubst %,tools/p9rdmad/%/*.cpp,protocol exports files session)) \
	tools/p9rdmad/backend/proxy.cpp tools/mount.p9rdma/plan.cpp \
	tests/p9rdmad/scratch.cpp tests/fakes/kernel.cpp

host-tests += build/host/p9rdmad-test
build/host/p9rdmad-test: $(call objects,host,$(p9rdmad) \
	$(patsubst %,tools/p9rdmad/process/%.cpp,confinement export_path fd_messages \
		load_exports mount_points options resolver system_calls upcalls) \
	$(wildcard tests/p9rdmad/*_test.cpp) tests/p9rdmad/fs_client.cpp tests/host/main.cpp)
build/host/p9rdmad-test: LDLIBS += -Wl,--wrap=fsync -lseccomp

build/host/p9rdmad-test: | build/host/p9rdmad-folders
build/host/p9rdmad-folders: tests/folders.sh $(wildcard tools/p9rdmad/*/*)
	$< tools/p9rdmad base protocol exports files backend session rdma process
	@mkdir -p $(@D)
	@touch $@

host-tests += build/host/p9rdmad-verbs-test
build/host/p9rdmad-verbs-test: $(fake-provider) $(call objects,host,\
	$(wildcard tools/p9rdmad/protocol/*.cpp tests/p9rdmad/verbs/*_test.cpp) \
	tools/p9rdmad/rdma/queue_pair.cpp tools/p9rdmad/base/log.cpp)
build/host/p9rdmad-verbs-test: LDLIBS = -lgtest_main -lgtest $(fake-libc)

# The loopback replaces all that it calls of RDMA's libraries.
host-tests += build/host/p9rdmad-threads-test
build/host/p9rdmad-threads-test: sanitize := -fsanitize=thread
build/host/p9rdmad-threads-test: LDLIBS := -lgtest_main -lnettle -lrdmacm -libverbs
build/host/p9rdmad-threads-test: $(call objects,threads,\
	$(filter-out tools/mount.p9rdma/%,$(p9rdmad)) tests/p9rdmad/proxy_test.cpp \
	tests/p9rdmad/fs_client.cpp \
	$(wildcard tools/p9rdmad/rdma/*.cpp tests/p9rdmad/threads/*.cpp))

# For tests/coverage.sh.
build/host/tools/p9rdmad/%.o: counted := $(counting)
build/threads/tools/p9rdmad/%.o: flags += $(counting)

p9rdmad-fuzzers := $(patsubst %,build/fuzz/p9rdmad-%-fuzz,files backend text)
fuzzers += $(p9rdmad-fuzzers)
build/host/p9rdmad-test $(p9rdmad-fuzzers): LDLIBS += -lnettle
$(p9rdmad-fuzzers): build/fuzz/p9rdmad-%-fuzz: $(call objects,fuzz,$(p9rdmad)) \
	build/fuzz/tests/p9rdmad/%_fuzz.o
# Their inputs are built from fields, so tracing comparisons would only slow them.
$(foreach dir,tools tests,build/fuzz/$(dir)/p9rdmad/%.o): guidance += \
	-fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls -O2
run-p9rdmad-files-fuzz: export ASAN_OPTIONS := malloc_context_size=2:quarantine_size_mb=16
# It runs as nobody, who cannot look for leaks, so that is left until its exit.
run-p9rdmad-files-fuzz: fuzz-options := -runs=40000 -max_len=100 -len_control=0 -entropic=0 \
	-detect_leaks=0
run-p9rdmad-backend-fuzz: fuzz-options := -runs=10000 -max_len=200
run-p9rdmad-text-fuzz: fuzz-options := -runs=30000 -max_len=60

peers += build/peer/service-manager
build/peer/service-manager: $(call objects,peer,tests/p9rdmad/peers/service_manager.cpp)
	$(CXX) -o $@ $^
