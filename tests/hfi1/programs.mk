# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

hfi1-chip := tests/hfi1/model/bus.cpp tests/hfi1/model/chip.cpp
hfi1-guest = $(call objects,peer,$(patsubst %,tests/hfi1/guest/%.cpp,buffer wire $1))

# Runs on the host, around QEMU: see scripts/guest/machines/hfi1.sh.
build/model/hfi1-model: $(call objects,peer,$(hfi1-chip) \
		tests/hfi1/model/main.cpp tests/hfi1/model/proxy.cpp)
	@mkdir -p $(@D)
	$(CXX) -o $@ $^

peers += build/peer/hfi1-psm2
build/peer/tests/hfi1/guest/psm2.o: flags += -isystem /usr/include/hfi1diag \
	-isystem /usr/include/hfi1diag/linux-x86_64
build/peer/hfi1-psm2: $(call hfi1-guest,psm2)
	$(CXX) -o $@ $^ -lpsm2

peers += build/peer/hfi1-test build/peer/hfi1-transcript
build/peer/hfi1-test: $(call hfi1-guest,file calls_test race_test sweep_test)
	$(CXX) -o $@ $^ -lgtest_main -lgtest

benchmarks += build/peer/hfi1-bench build/peer/hfi1-transcript
build/peer/hfi1-bench: $(call hfi1-guest,file bench)
build/peer/hfi1-transcript: $(call hfi1-guest,file transcript)
build/peer/hfi1-bench build/peer/hfi1-transcript:
	$(CXX) -o $@ $^

host-tests += build/host/hfi1-model-test
build/host/hfi1-model-test: LDLIBS += -lgtest_main -lgtest
build/host/hfi1-model-test: $(call objects,host,$(hfi1-chip) \
	tests/hfi1/model/chip_test.cpp)
